package troupe

// Async reports whether the action runs under the async keyword.
//
// An attended action need not care. A detached one does its quick work and ends with
// [Target.StartJob]; if it returns without, its own result is that of a finished job.
func (r *Request) Async() bool { return r.all.Bool("async") }

// Job is a command that goes on by itself on the target, until it ends or the task's limit does.
type Job struct {
	Command Command
	// Result is the job's result, to which the target adds rc, stdout, stderr, start, end and delta.
	// Failure is added too where rc is not 0.
	Result, Failure *Map
	// TrimOutput drops the newlines at the end of both outputs.
	TrimOutput bool
}

// StartJob starts the task's job, whose result then replaces what the action returns. Its errors are
// those of Exec. It needs TargetExec, as do the other calls on jobs.
func (t Target) StartJob(job Job) error {
	message := job.Command.message().Update(fields("result", job.Result, "failure", job.Failure, "trim_output", job.TrimOutput))
	_, _, err := t.r.CallData("job.start", message, job.Command.Stdin)
	return err
}

// JobStatus returns the path of a job's file and what that says: started and finished, and once
// finished the job's result. The status is nil if there is no such job.
func (t Target) JobStatus(id string) (path string, status *Map, err error) {
	m, err := callAs[*Map](t.r, "job.status", MapOf("id", id))
	return m.String("path"), m.Map("status"), err
}

// StopJob kills a running job with its process group, after which it reads as finished and failed.
// It reports whether there was one to kill, and is denied in check mode.
func (t Target) StopJob(id string) (stopped bool, err error) {
	return callAs[bool](t.r, "job.stop", MapOf("id", id))
}

// RemoveJob removes a job's file, and leaves the job running if it is.
func (t Target) RemoveJob(id string) (path string, found bool, err error) {
	m, err := callAs[*Map](t.r, "job.remove", MapOf("id", id))
	return m.String("path"), m.Bool("found"), err
}
