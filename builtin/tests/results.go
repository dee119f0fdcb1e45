package tests

import troupe "github.com/troupe/troupe/sdk/go"

var resultTests = []troupe.Plugin{
	{Name: "failed", Aliases: []string{"failure"}, InputKeys: []string{"failed"}, Test: flagged("failed"),
		Doc: troupe.Doc{Summary: "Whether a task's result is a failure", Examples: "when: result is failed"}},
	{Name: "success", Aliases: []string{"succeeded", "successful"}, InputKeys: []string{"failed"}, Test: negated(flagged("failed")),
		Doc: troupe.Doc{Summary: "Whether a task's result is no failure", Examples: "until: result is succeeded"}},
	{Name: "skipped", Aliases: []string{"skip"}, InputKeys: []string{"skipped"}, Test: flagged("skipped"),
		Doc: troupe.Doc{Summary: "Whether a task was skipped", Examples: "when: result is not skipped"}},
	{Name: "unreachable", InputKeys: []string{"unreachable"}, Test: flagged("unreachable"),
		Doc: troupe.Doc{Summary: "Whether a task could not reach its host", Examples: "when: result is unreachable"}},
	{Name: "reachable", InputKeys: []string{"unreachable"}, Test: negated(flagged("unreachable")),
		Doc: troupe.Doc{Summary: "Whether a task reached its host", Examples: "when: result is reachable"}},
	{Name: "changed", Aliases: []string{"change"}, InputKeys: []string{"changed", "results.changed"}, Test: onResult(changed),
		Doc: troupe.Doc{Summary: "Whether a task, or any item of its loop, changed something", Examples: "when: result is changed"}},
	{Name: "timedout", InputKeys: []string{"timedout"}, Test: onResult(timedOut),
		Doc: troupe.Doc{Summary: "Whether a task ran into its timeout", Examples: "when: result is timedout"}},
	{Name: "started", InputKeys: []string{"started"}, Test: jobState("started"),
		Doc: troupe.Doc{Summary: "Whether an async job has started", Examples: "when: job is started",
			Description: "A result that is not a job's counts as started, with a warning."}},
	{Name: "finished", InputKeys: []string{"finished"}, Test: jobState("finished"),
		Doc: troupe.Doc{Summary: "Whether an async job has ended", Examples: "until: job is finished",
			Description: "A result that is not a job's counts as finished, with a warning."}},
}

func onResult(test func(r *troupe.Request, result *troupe.Map) (bool, error)) func(*troupe.Request) (bool, error) {
	return func(r *troupe.Request) (bool, error) {
		result, ok := r.Input.(*troupe.Map)
		if !ok {
			return false, troupe.Fail("The '", r.Name, "' test expects a dictionary")
		}
		return test(r, result)
	}
}

func flagged(key string) func(*troupe.Request) (bool, error) {
	return onResult(func(_ *troupe.Request, result *troupe.Map) (bool, error) { return troupe.Truthy(result.At(key)), nil })
}

func jobState(key string) func(*troupe.Request) (bool, error) {
	return onResult(func(r *troupe.Request, result *troupe.Map) (bool, error) {
		state, isJob := result.Get(key)
		if !isJob {
			r.Warn("The '" + key + "' test expects an async task, but a non-async task was tested")
		}
		return !isJob || troupe.Truthy(state), nil
	})
}

func changed(_ *troupe.Request, result *troupe.Map) (bool, error) {
	items, isLoop := result.At("results").([]any)
	if result.Has("changed") || !isLoop {
		return troupe.Truthy(result.At("changed")), nil
	}
	if len(items) == 0 {
		return false, troupe.Fail("the result has neither 'changed' nor any item in 'results'")
	}
	for i, item := range items {
		outcome, ok := item.(*troupe.Map)
		switch {
		case !ok && i == 0:
			return false, nil
		case !ok:
			return false, troupe.Fail("an item of 'results' is a ", troupe.TypeName(item), ", not a dictionary")
		case troupe.Truthy(outcome.At("changed")):
			return true, nil
		}
	}
	return false, nil
}

func timedOut(_ *troupe.Request, result *troupe.Map) (bool, error) {
	if troupe.Truthy(result.At("timedout")) && result.Map("timedout") == nil {
		return false, troupe.Fail("'timedout' must be a dictionary")
	}
	return troupe.Truthy(result.Map("timedout").At("period")), nil
}
