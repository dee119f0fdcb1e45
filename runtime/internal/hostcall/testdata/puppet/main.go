// The puppet's plugins make the host calls that their arguments list, and reply as they are told.
package main

import troupe "github.com/troupe/troupe/sdk/go"

var everything = []troupe.Capability{troupe.TargetRead, troupe.TargetWrite, troupe.TargetExec, troupe.TargetNetwork,
	troupe.TargetAction, troupe.VariablesGet, troupe.VariablesRender, troupe.VariablesSet, troupe.ConnectionSet,
	troupe.ControllerRead, troupe.ControllerWrite, troupe.ControllerExec, troupe.ControllerEnvironment,
	troupe.ControllerNetwork, troupe.ControllerPrompt}

// act answers each of the calls, which are [OP, MESSAGE, DATA], with [VALUE, DATA] or the error's code.
func act(r *troupe.Request) (*troupe.Map, error) {
	if r.Args.Given("error") {
		return nil, &troupe.Error{Code: r.Args.String("error"), Message: "as told"}
	}
	if r.Args.Given("reply") {
		return r.Args.Map("reply"), nil
	}
	var answers []any
	for _, item := range r.Args.List("calls") {
		call := append(item.([]any), "", "")
		message, _ := call[1].(*troupe.Map)
		if response, data, err := r.CallData(call[0].(string), message, []byte(call[2].(string))); err != nil && r.Args.Given("verbose") {
			answers = append(answers, err.Error())
		} else if err != nil {
			answers = append(answers, troupe.Code(err))
		} else {
			answers = append(answers, []any{response, string(data)})
		}
	}
	return troupe.MapOf("answers", answers, "args", r.Args), nil
}

func look(r *troupe.Request) ([]any, error) {
	result, err := act(r)
	return result.List("answers"), err
}

func init() {
	troupe.Register("test.puppet", "",
		troupe.Plugin{Name: "modest", CheckMode: troupe.CheckFull, Action: act},
		troupe.Plugin{Name: "eager", Needs: everything, Unrendered: []string{"raw"}, CheckMode: troupe.CheckFull, Action: act},
		troupe.Plugin{Name: "strict", Needs: []troupe.Capability{troupe.TargetRead}, Action: act, Options: []troupe.Option{
			{Name: "key", NoLog: true}, {Name: "path", Type: "path"}, {Name: "count", Type: "int", Default: 1}}},
		troupe.Plugin{Name: "eager", Needs: everything, Lookup: look},
		troupe.Plugin{Name: "same", Filter: func(r *troupe.Request) (any, error) { return r.Input, nil }},
	)
}

func main() { troupe.Main() }
