package tests

import troupe "github.com/troupe/troupe/sdk/go"

var regexOptions = []troupe.Option{
	parameter("pattern", "A regular expression in Python's syntax."),
	parameter("ignorecase", "Match letters of either case."),
	parameter("multiline", "Let ^ and $ match at each line."),
	parameter("match_type", "search (the default), match or fullmatch."),
}

var textTests = []troupe.Plugin{
	{Name: "match", Options: regexOptions[:3], Test: func(r *troupe.Request) (bool, error) { return matches(r, troupe.AtStart) },
		Doc: troupe.Doc{Summary: "Whether text starts with a match of a regular expression", Examples: "when: name is match('web')"}},
	{Name: "search", Options: regexOptions[:3], Test: func(r *troupe.Request) (bool, error) { return matches(r, troupe.Anywhere) },
		Doc: troupe.Doc{Summary: "Whether text holds a match of a regular expression", Examples: "when: result.stdout is search('[0-9]+ errors')"}},
	{Name: "regex", Options: regexOptions, Test: regex,
		Doc: troupe.Doc{Summary: "Whether text matches a regular expression", Examples: "when: port is regex('[0-9]+', match_type='fullmatch')"}},
	{Name: "vault_encrypted", AcceptsUndefined: true, Test: vaultEncrypted,
		Doc: troupe.Doc{Summary: "Whether a value was written as an inline vault", Examples: "that: password is vault_encrypted"}},
}

func regex(r *troupe.Request) (bool, error) {
	switch r.Args.At("match_type") {
	case nil, "search":
		return matches(r, troupe.Anywhere)
	case "match":
		return matches(r, troupe.AtStart)
	case "fullmatch":
		return matches(r, troupe.Whole)
	default:
		return false, troupe.Fail("Invalid match_type specified. Expected one of: search, match, fullmatch.")
	}
}

func matches(r *troupe.Request, anchor troupe.Anchor) (_ bool, err error) {
	re := troupe.Regex{Anchor: anchor, IgnoreCase: troupe.Truthy(r.Args.At("ignorecase")), Multiline: troupe.Truthy(r.Args.At("multiline"))}
	if r.Args.Given("pattern") || len(r.Terms) > 0 {
		if re.Pattern, err = asText("the pattern", r.Args.At("pattern")); err != nil {
			return false, err
		}
	}
	text := troupe.Str(r.Input)
	if data, binary := r.Input.(troupe.Bytes); binary {
		text = string(data)
	}
	match, err := r.Search(re, text)
	return match != nil, err
}

func vaultEncrypted(r *troupe.Request) (bool, error) {
	if r.InputVaulted {
		return true, nil
	}
	return false, undefinedError(r.Input)
}
