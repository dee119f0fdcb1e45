package runtime_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/troupe/troupe/runtime"
)

func ExampleRun() {
	result, err := runtime.Run(context.Background(), runtime.Options{
		Playbooks: []string{"testdata/greet.yml"},
		Events: func(e runtime.Event) {
			if e.Name == "runner_on_ok" {
				fmt.Println(e.Host, "did", e.Task)
			}
		},
	})
	fmt.Println(result.Status, result.Hosts["localhost"].Changed, err)
	// Output:
	// localhost did think
	// localhost did greet
	// 0 1 <nil>
}

func ExampleRun_cancellation() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	result, err := runtime.Run(ctx, runtime.Options{
		Playbooks: []string{"testdata/greet.yml"},
		Events: func(e runtime.Event) {
			if e.Task == "greet" {
				cancel()
			}
		},
	})
	fmt.Println(result.Status, errors.Is(err, context.Canceled))
	// Output: 99 true
}

// A sandboxed playbook cannot run a program on this machine.
func ExampleRun_policy() {
	result, err := runtime.Run(context.Background(), runtime.Options{Playbooks: []string{"testdata/greet.yml"}, Policy: runtime.Sandbox})
	fmt.Printf("%d %+v %v\n", result.Status, result.Hosts["localhost"], err)
	// Output: 2 {OK:1 Changed:0 Unreachable:0 Failed:1 Skipped:0 Rescued:0 Ignored:0} <nil>
}
