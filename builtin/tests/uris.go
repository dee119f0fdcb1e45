package tests

import (
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var schemes = []troupe.Option{parameter("schemes", "The schemes to accept; by default any.")}

var uriTests = []troupe.Plugin{
	{Name: "uri", Options: schemes, Test: onURI(func(string, string) bool { return true }),
		Doc: troupe.Doc{Summary: "Whether text can be split as a URI", Examples: "when: source is uri(['https', 'ftp'])"}},
	{Name: "url", Options: schemes, Test: onURI(func(scheme, authority string) bool { return authority != "" || scheme == "file" }),
		Doc: troupe.Doc{Summary: "Whether text is a URI that names a host or a file", Examples: "when: source is url"}},
	{Name: "urn", Test: onURI(func(scheme, _ string) bool { return scheme == "urn" }),
		Doc: troupe.Doc{Summary: "Whether text is a URI of the scheme urn", Examples: "when: id is urn"}},
}

func onURI(test func(scheme, authority string) bool) func(*troupe.Request) (bool, error) {
	return func(r *troupe.Request) (bool, error) {
		// Python splits whatever is false as it does empty text.
		text, isText := r.Input.(string)
		if !isText && troupe.Truthy(r.Input) {
			return false, nil
		}
		match, err := r.Search(troupe.Regex{Pattern: `[\x00- ]*(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/?#]*))?`, Anchor: troupe.AtStart}, text)
		if match == nil {
			return false, err
		}
		scheme, authority := strings.ToLower(match.Group(1)), match.Group(2)
		return strings.Contains(authority, "[") == strings.Contains(authority, "]") &&
			allows(r.Args.At("schemes"), scheme) && test(scheme, authority), nil
	}
}

func allows(schemes any, scheme string) bool {
	if text, ok := schemes.(string); ok && text != "" {
		return strings.Contains(text, scheme)
	}
	list, _ := iterate(schemes)
	return !troupe.Truthy(schemes) || holds(list, scheme)
}
