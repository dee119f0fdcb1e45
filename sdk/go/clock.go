package troupe

// Now returns the controller's clock, in seconds since 1970.
func (r *Request) Now() (float64, error) { return callAs[float64](r, "time.now", nil) }

// Sleep waits, which only an action can. The task's timeout ends it.
func (r *Request) Sleep(seconds float64) error {
	_, err := r.Call("time.sleep", MapOf("seconds", seconds))
	return err
}

// FormatTime is Python's strftime of a time in seconds since 1970, in UTC or the controller's zone.
func (r *Request) FormatTime(format string, seconds float64, utc bool) (string, error) {
	return callAs[string](r, "time.format", MapOf("format", format, "seconds", seconds, "utc", utc))
}
