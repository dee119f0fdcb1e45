package tests

import (
	"cmp"
	"math"

	troupe "github.com/troupe/troupe/sdk/go"
)

var convertBool = []troupe.Option{parameter("convert_bool", "Read words such as no and off as booleans first.")}

var truthTests = []troupe.Plugin{
	{Name: "truthy", Options: convertBool, AcceptsUndefined: true, Test: truthy,
		Doc: troupe.Doc{Summary: "Whether Python counts a value as true", Examples: "when: packages is truthy"}},
	{Name: "falsy", Options: convertBool, AcceptsUndefined: true, Test: negated(truthy),
		Doc: troupe.Doc{Summary: "Whether Python counts a value as false", Examples: "when: answer is falsy(convert_bool=true)"}},
	{Name: "nan", Aliases: []string{"isnan"}, Test: notANumber,
		Doc: troupe.Doc{Summary: "Whether a value is the float NaN", Examples: "when: ratio is nan"}},
}

func truthy(r *troupe.Request) (bool, error) {
	if truth, ok := troupe.ParseBool(r.Input); ok && troupe.Truthy(r.Args.At("convert_bool")) {
		return truth, nil
	}
	return troupe.Truthy(r.Input), cmp.Or(undefinedError(r.Input), undefinedError(r.Args.At("convert_bool")))
}

func notANumber(r *troupe.Request) (bool, error) {
	number, _ := r.Input.(float64)
	return math.IsNaN(number), nil
}
