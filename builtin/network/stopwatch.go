package network

import troupe "github.com/troupe/troupe/sdk/go"

// A stopwatch tells the seconds since it was started.
type stopwatch struct {
	r     *troupe.Request
	start float64
}

// The clock's call has no arguments and needs no grant, so it cannot fail.
func startStopwatch(r *troupe.Request) stopwatch {
	now, _ := r.Now()
	return stopwatch{r, now}
}

func (s stopwatch) seconds() float64 { return startStopwatch(s.r).start - s.start }

// elapsed is the result's key of that name.
func (s stopwatch) elapsed() int { return int(s.seconds()) }

// retry calls try, with the seconds that remain, until it holds or the stopwatch reaches timeout. It
// pauses as the option sleep says.
func (s stopwatch) retry(timeout float64, try func(remaining float64) (bool, error)) (bool, error) {
	for s.seconds() < timeout {
		if done, err := try(timeout - s.seconds()); done || err != nil {
			return done, err
		}
		if err := s.r.Sleep(max(0, min(s.r.Args.Float("sleep"), timeout-s.seconds()))); err != nil {
			return false, err
		}
	}
	return false, nil
}
