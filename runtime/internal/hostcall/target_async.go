package hostcall

import (
	"errors"

	"github.com/troupe/troupe/runtime/internal/value"
)

// jobTable is what a run knows of its jobs.
type jobTable struct{}

// runJob runs an action under the async keyword, in place of act, and returns the task's result.
// The arguments have been checked, and the action supports async.
func (c *invocation) runJob() (*value.Map, error) {
	return nil, errors.New("async is not supported yet")
}
