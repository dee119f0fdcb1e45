package hostcall

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/plugins"
	"github.com/troupe/troupe/runtime/internal/argspec"
	"github.com/troupe/troupe/runtime/internal/filters"
	"github.com/troupe/troupe/runtime/internal/playbook"
	"github.com/troupe/troupe/runtime/internal/target"
	"github.com/troupe/troupe/runtime/internal/value"
)

// ArgumentSpec returns the spec that a plugin's arguments must meet. Without declared options any
// arguments do.
func ArgumentSpec(plugin *plugins.Plugin) (*argspec.Spec, error) {
	declared := plugin.Spec()
	spec, err := argspec.FromManifest(declared.Options, declared.Constraints)
	if err != nil {
		return nil, &plugins.Fault{Plugin: plugin.FullName(), Reason: "has invalid options: " + err.Error()}
	}
	spec.Open = len(declared.Options) == 0 || declared.OpenOptions || declared.ArbitraryKeys
	for _, name := range declared.Unrendered {
		spec.Verbatim(name)
	}
	if declared.FreeForm != "" && !spec.Declares(playbook.RawParamsKey) {
		spec.Verbatim(playbook.RawParamsKey)
	}
	return spec, nil
}

func (r *Runner) argumentSpec(plugin *plugins.Plugin) (*argspec.Spec, error) {
	if spec, ok := r.specs.Load(plugin); ok {
		return spec.(*argspec.Spec), nil
	}
	spec, err := ArgumentSpec(plugin)
	if err == nil {
		r.specs.Store(plugin, spec)
	}
	return spec, err
}

// checkArguments replaces c.args with their converted form. Bad ones give a *replyError.
func (c *invocation) checkArguments() error {
	spec, err := c.runner.argumentSpec(c.plugin)
	if err != nil {
		return err
	}
	checked := spec.Validate(c.args, func(path string) string {
		if err == nil {
			path, err = c.expandPath(path)
		}
		return path
	})
	c.args = checked.Args
	for _, warning := range checked.Warnings {
		c.warn(warning)
	}
	if c.isAction() {
		c.outcome.NoLogValues = append(c.outcome.NoLogValues, checked.NoLogValues...)
		if c.plugin.Spec().UsesTarget() && c.task.Verbosity >= 3 {
			c.outcome.Invocation = value.MapOf("module_args", argspec.Hide(value.Untrust(spec.Complete(c.args)), checked.NoLogValues))
		}
	}
	if _, unreachable := errors.AsType[*target.Unreachable](err); unreachable || c.ctx.Err() != nil {
		return cmp.Or(err, c.ctx.Err())
	}
	switch {
	case err != nil:
		return &replyError{code: codeTaskFailed, message: err.Error(), cause: err}
	case len(checked.Problems) == 1 && checked.Unsupported:
		return &replyError{code: codeInvalid, message: "Unsupported parameters for (" + c.name + ") module: " + checked.Problems[0]}
	case len(checked.Problems) > 0:
		return &replyError{code: codeInvalid, message: checked.Problems[0]}
	}
	return nil
}

var (
	environmentReference = regexp.MustCompile(`\$(\w+|\{[^}]*\})`)
	accountName          = regexp.MustCompile(`^\w[\w.-]*$`)
)

// expandPath fills in each $NAME that is set and then a leading ~, as Python does. The environment
// is the target's, with the task's, for an action that has a target, and otherwise the controller's.
func (c *invocation) expandPath(path string) (string, error) {
	return c.expandOn(c.isAction() && c.plugin.Spec().UsesTarget(), path)
}

func (c *invocation) expandOn(onTarget bool, path string) (string, error) {
	var err error
	if strings.Contains(path, "$") {
		path = environmentReference.ReplaceAllStringFunc(path, func(reference string) string {
			text, set, failure := c.getenv(onTarget, strings.Trim(reference[1:], "{}"))
			if err = cmp.Or(err, failure); !set {
				return reference
			}
			return text
		})
	}
	if err != nil || !strings.HasPrefix(path, "~") {
		return path, err
	}
	account, _, _ := strings.Cut(path[1:], "/")
	home, err := c.home(onTarget, account)
	if home == "" {
		return path, err
	}
	return cmp.Or(strings.TrimRight(home, "/")+path[1+len(account):], "/"), nil
}

func (c *invocation) getenv(onTarget bool, name string) (text string, set bool, err error) {
	local := true
	if onTarget {
		for _, entry := range slices.Backward(c.task.Environment) {
			if text, found := strings.CutPrefix(entry, name+"="); found {
				return text, true, nil
			}
		}
		t, err := c.target()
		if err != nil {
			return "", false, err
		}
		environment, err := t.Environment(c.ctx)
		if err != nil {
			return "", false, err
		}
		text, set = environment[name]
		local = t.IsLocal()
	} else {
		text, set = os.LookupEnv(name)
	}
	// A plugin can choose the text of a path, through a default or a nested action.
	if set && local && name != "HOME" {
		if err := c.ask((*plugins.Plugin).CheckGrant, plugins.ControllerEnvironment, name); err != nil {
			return "", false, err
		}
	}
	return text, set, nil
}

// home returns the home folder of an account, or for "" of the current one. An unknown one has "".
func (c *invocation) home(onTarget bool, account string) (string, error) {
	switch {
	case !onTarget:
		home, _ := filters.Local{}.Home(account)
		return home, nil
	case account == "":
		home, _, err := c.getenv(true, "HOME")
		return home, err
	case !accountName.MatchString(account):
		return "", nil
	}
	t, err := c.target()
	if err != nil {
		return "", err
	}
	result, err := t.Run(c.ctx, target.Script{Text: `eval "printf %s ~$1"`, Args: []string{account}})
	if home := string(result.Stdout); strings.HasPrefix(home, "/") {
		return home, err
	}
	return "", err
}
