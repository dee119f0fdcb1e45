package tests

import (
	"cmp"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var version = troupe.Plugin{
	Name:    "version",
	Aliases: []string{"version_compare"},
	Doc:     troupe.Doc{Summary: "Compare two versions", Examples: "when: ansible_facts.distribution_version is version('22.04', '>=')"},
	Options: []troupe.Option{
		parameter("version", "The version to compare with."),
		parameter("operator", "One of == = eq (the default), != <> ne, < lt, <= le, > gt, >= ge."),
		parameter("strict", "The same as version_type='strict'."),
		parameter("version_type", "loose (the default), strict, semver, semantic or pep440."),
	},
	Test: testVersion,
}

func testVersion(r *troupe.Request) (bool, error) {
	parse, err := versionScheme(r.Args)
	if err != nil {
		return false, err
	}
	if !troupe.Truthy(r.Input) {
		return false, troupe.Fail("Input version value cannot be empty")
	}
	if !troupe.Truthy(r.Args.At("version")) {
		return false, troupe.Fail("Version parameter to compare against cannot be empty")
	}
	a, errA := parse(r, troupe.Str(r.Input))
	b, errB := parse(r, troupe.Str(r.Args.At("version")))
	order, err := a.compare(b)
	if err = cmp.Or(errA, errB, err); err != nil {
		return false, troupe.Fail("Version comparison failed: ", err)
	}
	switch operator := r.Args.At("operator"); operator {
	case nil, "==", "=", "eq":
		return order == 0, nil
	case "!=", "<>", "ne":
		return order != 0, nil
	case "<", "lt":
		return order < 0, nil
	case "<=", "le":
		return order <= 0, nil
	case ">", "gt":
		return order > 0, nil
	case ">=", "ge":
		return order >= 0, nil
	default:
		return false, troupe.Fail("Invalid operator type (", operator, "). Must be one of ==, =, eq, <, lt, <=, le, >, gt, >=, ge, !=, <>, ne")
	}
}

func versionScheme(args *troupe.Map) (func(*troupe.Request, string) (versionKey, error), error) {
	kind := args.At("version_type")
	switch {
	case args.Given("strict") && kind != nil:
		return nil, troupe.Fail("Cannot specify both 'strict' and 'version_type'")
	case troupe.Truthy(args.At("strict")) || kind == "strict":
		return strictVersion, nil
	case !troupe.Truthy(kind) || kind == "loose":
		return looseVersion, nil
	case kind == "semver" || kind == "semantic":
		return semanticVersion, nil
	case kind == "pep440":
		return pythonVersion, nil
	}
	return nil, troupe.Fail("Invalid version type (", kind, "). Must be one of loose, strict, semver, semantic, pep440")
}

// versionKey orders versions part by part. One that runs out first is the lower.
type versionKey []versionPart

type versionPart struct {
	// rank orders parts before anything else does.
	rank    int
	text    string
	numeric bool
}

func number(digits string) versionPart {
	return versionPart{text: strings.TrimLeft(digits, "0"), numeric: true}
}

func (k versionKey) compare(other versionKey) (int, error) {
	for i := range min(len(k), len(other)) {
		a, b := k[i], other[i]
		switch {
		case a.rank != b.rank:
			return cmp.Compare(a.rank, b.rank), nil
		case a.numeric != b.numeric:
			return 0, troupe.Fail("'<' not supported between instances of 'str' and 'int'")
		case a.numeric && len(a.text) != len(b.text):
			return cmp.Compare(len(a.text), len(b.text)), nil
		case a.text != b.text:
			return cmp.Compare(a.text, b.text), nil
		}
	}
	return cmp.Compare(len(k), len(other)), nil
}
