package hostcall

import (
	"context"
	"errors"

	"github.com/troupe/troupe/runtime/internal/value"
)

// Action runs a task's action. A failure that the action reports, bad arguments among them, is an
// Outcome. An error is an *target.Unreachable, a *plugins.Fault or the end of the context.
func (r *Runner) Action(ctx context.Context, task *Task) (*Outcome, error) {
	c := &invocation{ctx: ctx, runner: r, task: task, plugin: task.Plugin, renderer: task.Renderer,
		name: task.Name, args: task.Args, outcome: &Outcome{}}
	c.request = value.MapOf("kind", "action", "name", c.plugin.Name(), "args", c.args, "host", task.Host)
	act := c.act
	if task.Async > 0 {
		act = c.runJob
	}
	var err error
	c.outcome.Result, err = act()
	return c.outcome, err
}

// act calls the plugin and returns its result as a module would print it: a failure is a result,
// and the values of no_log options are gone.
func (c *invocation) act() (*value.Map, error) {
	reply, err := c.run()
	if refusal, ok := errors.AsType[*replyError](err); ok {
		return value.MapOf("failed", true, "msg", refusal.message), nil
	}
	result, _ := reply.(*value.Map)
	return result, err
}

// background returns a copy of an action that has not run yet, for another goroutine to call act on.
func (c *invocation) background(ctx context.Context) *invocation {
	task := *c.task
	task.Renderer = c.runner.options.Jinja.Renderer(ctx, c.renderer.Scope(), c.runner.Templates(&task))
	job := *c
	job.ctx, job.task, job.renderer, job.request = ctx, &task, task.Renderer, c.request.Clone()
	job.outcome = &Outcome{NoLogValues: c.outcome.NoLogValues, Invocation: c.outcome.Invocation}
	return &job
}
