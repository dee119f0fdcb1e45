package tests

import (
	"cmp"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// looseVersion cuts text into runs of digits, of small letters, and of anything else but dots.
func looseVersion(_ *troupe.Request, text string) (key versionKey, _ error) {
	class := func(b byte) byte {
		switch {
		case '0' <= b && b <= '9':
			return '0'
		case 'a' <= b && b <= 'z':
			return 'a'
		}
		return '-'
	}
	for piece := range strings.SplitSeq(text, ".") {
		for piece != "" {
			end := 1
			for end < len(piece) && class(piece[end]) == class(piece[0]) {
				end++
			}
			part := versionPart{text: piece[:end]}
			if isDigits(part.text) {
				part = number(part.text)
			}
			key, piece = append(key, part), piece[end:]
		}
	}
	return key, nil
}

func matchVersion(r *troupe.Request, kind, pattern, text string) (*troupe.Match, error) {
	match, err := r.Search(troupe.Regex{Pattern: pattern + "$", Anchor: troupe.AtStart}, text)
	if match == nil {
		return nil, cmp.Or(err, troupe.Fail("invalid ", kind, " ", troupe.Repr(text)))
	}
	return match, nil
}

func strictVersion(r *troupe.Request, text string) (versionKey, error) {
	m, err := matchVersion(r, "version number", `(?a)(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?`, text)
	if err != nil {
		return nil, err
	}
	const final = "z"
	return versionKey{number(m.Group(1)), number(m.Group(2)), number(m.Group(3)), {text: cmp.Or(m.Group(4), final)}, number(m.Group(5))}, nil
}

// appendLabels adds names and numbers, where a name ranks above or below any number.
func appendLabels(key versionKey, labels, separators string, nameRank int) versionKey {
	for label := range strings.FieldsFuncSeq(labels, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if isDigits(label) {
			key = append(key, number(label))
		} else {
			key = append(key, versionPart{rank: nameRank, text: label})
		}
	}
	return key
}

func semanticVersion(r *troupe.Request, text string) (versionKey, error) {
	const count, label, build = `(0|[1-9][0-9]*)`, `(?:0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)`, `[0-9A-Za-z-]+`
	m, err := matchVersion(r, "semantic version", count+`\.`+count+`\.`+count+
		`(?:-(`+label+`(?:\.`+label+`)*))?(?:\+`+build+`(?:\.`+build+`)*)?`, text)
	if err != nil {
		return nil, err
	}
	key := versionKey{number(m.Group(1)), number(m.Group(2)), number(m.Group(3))}
	if m.Group(4) == "" {
		return append(key, versionPart{rank: 2}), nil
	}
	return appendLabels(key, m.Group(4), ".", 1), nil
}

// pythonVersion reads a version of PEP 440.
func pythonVersion(r *troupe.Request, text string) (versionKey, error) {
	m, err := matchVersion(r, "version", `(?a)v?(?:(\d+)!)?(\d+(?:\.\d+)*)`+
		`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?`+
		`(-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?`+
		`([-_.]?dev[-_.]?(\d*))?`+
		`(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?`, strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		return nil, err
	}
	key := appendLabels(versionKey{number(m.Group(1))}, m.Group(2), ".", 0)
	for len(key) > 1 && key[len(key)-1].text == "" {
		key = key[:len(key)-1]
	}
	lowest, highest := versionPart{rank: -1}, versionPart{rank: 1}
	stage, post, development := highest, lowest, highest
	if m.Group(5) != "" {
		post = number(m.Group(6) + m.Group(7))
	}
	if m.Group(8) != "" {
		if development = number(m.Group(9)); post == lowest {
			stage = lowest
		}
	}
	if name := m.Group(3); name != "" {
		// Every name after beta stands for a release candidate.
		stage = versionPart{text: min(name[:1], "c")}
	}
	return appendLabels(append(key, lowest, stage, number(m.Group(4)), post, development), m.Group(10), "-_.", -1), nil
}
