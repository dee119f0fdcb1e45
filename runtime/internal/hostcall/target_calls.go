package hostcall

// targetState is what the target calls of one invocation keep between them.
type targetState struct{}

// targetCalls are the calls that act on the task's host.
func targetCalls() map[string]hostCall { return map[string]hostCall{} }
