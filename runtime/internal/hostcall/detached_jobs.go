package hostcall

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/troupe/troupe/runtime/internal/target"
	"github.com/troupe/troupe/runtime/internal/value"
)

// DetachedJob is a job that the run has handed to a target.
type DetachedJob struct {
	*target.Job
	Host   string
	Target *target.Target
	// Unconfirmed says that the target could not be asked whether the job still runs.
	Unconfirmed bool
}

// DetachedJobs asks the targets which of the run's detached jobs go on, and returns those by host.
func (r *Runner) DetachedJobs(ctx context.Context) []DetachedJob {
	byHost := map[string][]*DetachedJob{}
	for _, entry := range r.jobs.detached.Range {
		job := entry.(DetachedJob)
		byHost[job.Host] = append(byHost[job.Host], &job)
	}
	var left []DetachedJob
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, jobs := range byHost {
		asking.Go(func() {
			for _, job := range jobs {
				state, err := job.State(ctx)
				if job.Unconfirmed = err != nil; job.Unconfirmed || state.Running() {
					mu.Lock()
					left = append(left, *job)
					mu.Unlock()
				}
			}
		})
	}
	asking.Wait()
	slices.SortFunc(left, func(a, b DetachedJob) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID)) })
	return left
}

// JobResult returns a job's status as async_status shows it: a Python module's output becomes its result.
func JobResult(status *value.Map) *value.Map { return withModuleResult(status) }
