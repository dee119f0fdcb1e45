package control

import (
	"math"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var pause = troupe.Plugin{
	Name:  "pause",
	Needs: []troupe.Capability{troupe.ControllerPrompt},
	Doc: troupe.Doc{Summary: "Wait for a time, or for the operator", Examples: "- pause: {seconds: 5}",
		Returns: []troupe.Return{{Name: "user_input", Type: "str", Description: "The line that the operator typed."}}},
	Options: []troupe.Option{
		{Name: "minutes", Type: "raw", Description: "Whole minutes to wait."},
		{Name: "seconds", Type: "raw", Description: "Whole seconds to wait; at least one."},
		{Name: "prompt", Description: "What to show."},
		{Name: "echo", Type: "bool", Default: true, Description: "Show what is typed."},
	},
	Constraints:  troupe.Constraints{MutuallyExclusive: [][]string{{"minutes", "seconds"}}},
	OncePerBatch: true,
	CheckMode:    troupe.CheckFull,
	Action:       runPause,
}

func runPause(r *troupe.Request) (*troupe.Map, error) {
	echo, hidden := r.Args.Bool("echo"), ""
	if !echo {
		hidden = " (output is hidden)"
	}
	text, seconds := "[pause]\nPress enter to continue, Ctrl+C to interrupt"+hidden+":", 0
	if r.Args.Given("minutes") || r.Args.Given("seconds") {
		total, err := durationOf(r.Args)
		if err != nil {
			return nil, err
		}
		text, seconds = "", max(total, 1)
		r.Log(0, "Pausing for "+troupe.Str(seconds)+" seconds"+hidden)
	}
	if prompt := r.Args.String("prompt"); prompt != "" {
		text = "[pause]\n" + prompt + hidden + ":"
	}
	start, _ := r.Now()
	input, err := r.Controller().Prompt(text, echo, float64(seconds))
	if troupe.Code(err) == "no_terminal" {
		r.Warn("Not waiting for response to prompt as stdin is not interactive")
	} else if err != nil {
		return nil, abort(err.Error())
	}
	stop, _ := r.Now()
	waited, unit := (stop-start)/60, " minutes"
	if r.Args.Given("seconds") {
		waited, unit = stop-start, " seconds"
	}
	return troupe.MapOf("changed", false, "rc", 0, "stderr", "", "stdout", "Paused for "+troupe.Str(math.Round(waited*100)/100)+unit,
		"start", timestamp(r, start), "stop", timestamp(r, stop), "delta", int(stop-start), "echo", echo, "user_input", input), nil
}

// durationOf returns the seconds to wait. A number loses its fraction, and text may have none.
func durationOf(args *troupe.Map) (int, error) {
	name, unit := "seconds", 1
	if args.Given("minutes") {
		name, unit = "minutes", 60
	}
	given := args.At(name)
	if number, ok := given.(float64); ok {
		return int(number) * unit, nil
	}
	count, err := strconv.Atoi(strings.TrimSpace(troupe.Str(given)))
	if err != nil {
		return 0, troupe.Fail("argument '", name, "' is of type ", troupe.TypeName(given), " and we were unable to convert to int: ",
			troupe.Repr(given), " is not a whole number")
	}
	return count * unit, nil
}

func timestamp(r *troupe.Request, seconds float64) string {
	text, _ := r.FormatTime("%Y-%m-%d %H:%M:%S.", seconds, false)
	return text + troupe.Str(1e6 + int(math.Round(seconds*1e6))%1e6)[1:]
}
