package hostcall

import (
	"context"
	"errors"

	"github.com/troupe/troupe/runtime/internal/jinja"
)

// Templates returns the lookups, tests, filters and includes of a task's templates. It keeps task,
// whose fields may be filled in later.
func (r *Runner) Templates(task *Task) jinja.Plugins { return nil }

// Lookup returns the items of with_NAME. terms is the keyword's raw value, which task.Renderer renders.
func (r *Runner) Lookup(ctx context.Context, task *Task, name string, terms any) ([]any, error) {
	return nil, errors.New("lookups are not supported yet")
}
