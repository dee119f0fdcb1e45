package lookups

import (
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var subelements = troupe.Plugin{
	Name: "subelements",
	Doc: troupe.Doc{Summary: "Pairs of a mapping and each item of a list inside it",
		Description: "The terms are the mappings, the list's key with dots between levels, and optionally {skip_missing: true}.",
		Examples:    `with_subelements: ["{{ users }}", keys]`},
	Lookup: lookUpSubelements,
}

func lookUpSubelements(r *troupe.Request) (pairs []any, _ error) {
	const usage = "subelements lookup expects a list of two or three items, "
	if len(r.Terms) < 2 || len(r.Terms) > 3 {
		return nil, troupe.Fail(usage)
	}
	owners, isList := r.Terms[0].([]any)
	byName, isMap := r.Terms[0].(*troupe.Map)
	path, isText := r.Terms[1].(string)
	if !isList && !isMap || !isText {
		return nil, troupe.Fail(usage, "first a dict or a list, second a string pointing to the subkey")
	}
	if isSkipped(byName) {
		return nil, nil
	}
	for _, owner := range byName.All() {
		owners = append(owners, owner)
	}
	skipMissing := false
	if len(r.Terms) == 3 {
		flags, ok := r.Terms[2].(*troupe.Map)
		if !ok {
			return nil, troupe.Fail(usage, "the optional third item must be a dict with flags ('skip_missing',)")
		}
		skipMissing, _ = troupe.ParseBool(flags.At("skip_missing"))
	}
	for _, item := range owners {
		owner, ok := item.(*troupe.Map)
		if !ok {
			return nil, troupe.Fail("subelements lookup expects a dictionary, got '", item, "'")
		}
		if isSkipped(owner) {
			continue
		}
		list, err := takeList(owner, strings.Split(path, "."), skipMissing)
		if err != nil {
			return nil, err
		}
		for _, element := range list {
			pairs = append(pairs, []any{owner, element})
		}
	}
	return pairs, nil
}

// isSkipped recognises the registered result of a task that did not run.
func isSkipped(m *troupe.Map) bool { return m.Has("skipped") && m.At("skipped") != false }

// takeList removes the list at keys from m, and returns it.
func takeList(m *troupe.Map, keys []string, skipMissing bool) ([]any, error) {
	v, found := m.Get(keys[0])
	inner, isMap := v.(*troupe.Map)
	list, isList := v.([]any)
	switch last := len(keys) == 1; {
	case last && isList:
		m.Delete(keys[0])
		return list, nil
	case last && found:
		return nil, troupe.Fail("the key ", keys[0], " should point to a list, got '", v, "'")
	case isMap:
		return takeList(inner, keys[1:], skipMissing)
	case skipMissing:
		return nil, nil
	case found:
		return nil, troupe.Fail("the key ", keys[0], " should point to a dictionary, got '", v, "'")
	}
	return nil, troupe.Fail("could not find '", keys[0], "' key in iterated item '", m, "'")
}
