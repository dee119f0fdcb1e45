package jinja

import (
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/troupe/troupe/runtime/internal/value"
)

func stringMethods() methods[string] {
	return methods[string]{
		"upper":      simple(upper),
		"lower":      simple(lower),
		"casefold":   simple(func(s string) string { return cases.Fold().String(s) }),
		"capitalize": simple(capitalize),
		"title":      simple(title),
		"swapcase":   simple(swapCase),

		"strip":  trimming(strings.Trim, strings.TrimFunc),
		"lstrip": trimming(strings.TrimLeft, strings.TrimLeftFunc),
		"rstrip": trimming(strings.TrimRight, strings.TrimRightFunc),

		"removeprefix": func(s string, c *Call) any { return strings.TrimPrefix(s, text(c.bind(Required("prefix"))[0])) },
		"removesuffix": func(s string, c *Call) any { return strings.TrimSuffix(s, text(c.bind(Required("suffix"))[0])) },
		"startswith":   affix(strings.HasPrefix),
		"endswith":     affix(strings.HasSuffix),
		"find":         searching(strings.Index, false),
		"rfind":        searching(strings.LastIndex, false),
		"index":        searching(strings.Index, true),
		"rindex":       searching(strings.LastIndex, true),
		"count": func(s string, c *Call) any {
			if wanted, part, _, ok := searchArguments(s, c); ok {
				return strings.Count(part, text(wanted))
			}
			return 0
		},

		"split":  func(s string, c *Call) any { return split(s, c, false) },
		"rsplit": func(s string, c *Call) any { return split(s, c, true) },
		"splitlines": func(s string, c *Call) any {
			return stringList(splitLines(s, c.r.truthy(c.bind(Optional("keepends", false))[0])))
		},
		"partition":  partition(strings.Index, 0),
		"rpartition": partition(strings.LastIndex, 2),
		"format":     func(s string, c *Call) any { return c.r.format(s, c.Args, newDict(c.Kwargs)) },
		"format_map": func(s string, c *Call) any { return c.r.format(s, nil, c.bind(Required("mapping"))[0]) },
		"join":       joinStrings,
		"replace": func(s string, c *Call) any {
			a := c.bind(Required("old"), Required("new"), Optional("count", -1))
			return c.r.replace(s, text(a[0]), text(a[1]), index(a[2]))
		},

		"ljust":      justify('<'),
		"rjust":      justify('>'),
		"center":     justify('c'),
		"zfill":      zeroFill,
		"expandtabs": expandTabs,
		"translate":  translate,
		"maketrans":  makeTranslation,
		"encode": func(s string, c *Call) any {
			return value.Bytes(transcode(s, c, true))
		},

		"isdigit":     every(func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune("²³¹⁰⁴⁵⁶⁷⁸⁹", r) }),
		"isdecimal":   every(unicode.IsDigit),
		"isnumeric":   every(unicode.IsNumber),
		"isalpha":     every(unicode.IsLetter),
		"isalnum":     every(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
		"isspace":     every(isSpace),
		"isascii":     func(s string, _ *Call) any { return isASCII(s) },
		"isprintable": func(s string, _ *Call) any { return all(s, unicode.IsPrint) },
		"islower":     func(s string, _ *Call) any { return isLower(s) },
		"isupper":     func(s string, _ *Call) any { return isUpper(s) },
		"istitle":     func(s string, _ *Call) any { return strings.ContainsFunc(s, isCased) && s == title(s) },
		"isidentifier": func(s string, _ *Call) any {
			first, _ := utf8.DecodeRuneInString(s)
			return s != "" && !unicode.IsDigit(first) && all(s, isWord)
		},
	}
}

var bytesMethods = methods[value.Bytes]{
	"decode": func(b value.Bytes, c *Call) any { return transcode(string(b), c, false) },
	"hex":    func(b value.Bytes, _ *Call) any { return hex.EncodeToString([]byte(b)) },
}

func simple(change func(string) string) func(string, *Call) any {
	return func(s string, c *Call) any {
		c.bind()
		c.r.spend(len(s) / 256)
		return change(s)
	}
}

func all(s string, holds func(rune) bool) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !holds(r) })
}

func every(holds func(rune) bool) func(string, *Call) any {
	return func(s string, _ *Call) any { return s != "" && all(s, holds) }
}

func isASCII(s string) bool { return all(s, func(r rune) bool { return r < utf8.RuneSelf }) }
func isSpace(r rune) bool   { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
func isWord(r rune) bool    { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }
func isCased(r rune) bool   { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }
func isLower(s string) bool {
	return strings.ContainsFunc(s, isCased) && !strings.ContainsFunc(s, unicode.IsUpper)
}
func isUpper(s string) bool {
	return strings.ContainsFunc(s, isCased) && !strings.ContainsFunc(s, unicode.IsLower)
}

func upper(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

func capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return cases.Title(language.Und).String(s[:size]) + lower(s[size:])
}

// mapRuns changes each longest run of the characters that belong.
func mapRuns(s string, belongs func(rune) bool, change func(string) string) string {
	var out strings.Builder
	for s != "" {
		run := strings.TrimLeftFunc(s, func(r rune) bool { return !belongs(r) })
		rest := strings.TrimLeftFunc(run, belongs)
		out.WriteString(s[:len(s)-len(run)])
		out.WriteString(change(run[:len(run)-len(rest)]))
		s = rest
	}
	return out.String()
}

func title(s string) string { return mapRuns(s, isCased, capitalize) }

func swapCase(s string) string {
	var out strings.Builder
	for _, character := range characters(s) {
		if isUpper(character) {
			out.WriteString(lower(character))
		} else {
			out.WriteString(upper(character))
		}
	}
	return out.String()
}

func trimming(bySet func(s, set string) string, byFunc func(string, func(rune) bool) string) func(string, *Call) any {
	return func(s string, c *Call) any {
		if set := c.bind(Optional("chars", nil))[0]; set != nil {
			return bySet(s, text(set))
		}
		return byFunc(s, isSpace)
	}
}

// searchArguments reads (wanted, start, end), and returns the part of s to look in and its position.
func searchArguments(s string, c *Call) (wanted any, part string, start int, ok bool) {
	a := c.bind(Required("sub"), Optional("start", nil), Optional("end", nil))
	c.r.spend(len(s) / 256)
	if a[1] == nil && a[2] == nil {
		return a[0], s, 0, true
	}
	positions := sliceSpan(length(s), a[1], a[2], nil)
	ok = positions.start <= positions.stop && sliceIndex(a[1], 0) <= length(s)
	return a[0], substring(s, positions.start, positions.stop), positions.start, ok
}

func affix(has func(s, affix string) bool) func(string, *Call) any {
	return func(s string, c *Call) any {
		wanted, part, _, ok := searchArguments(s, c)
		choices, several := wanted.(Tuple)
		if _, isText := textOf(wanted); isText {
			choices = Tuple{wanted}
		} else if !several {
			raisef("%s first arg must be str or a tuple of str, not %s", c.Name, TypeName(wanted))
		}
		for _, choice := range choices {
			if ok && has(part, text(choice)) {
				return true
			}
		}
		return false
	}
}

func searching(search func(s, part string) int, insist bool) func(string, *Call) any {
	return func(s string, c *Call) any {
		wanted, part, start, ok := searchArguments(s, c)
		if at := search(part, text(wanted)); ok && at >= 0 {
			return start + length(part[:at])
		} else if insist {
			raisef("substring not found")
		}
		return -1
	}
}

func split(s string, c *Call, fromRight bool) any {
	a := c.bind(Optional("sep", nil), Optional("maxsplit", -1))
	if a[0] == "" {
		raisef("empty separator")
	}
	trim, findSpace, find := strings.TrimLeftFunc, strings.IndexFunc, strings.Index
	if fromRight {
		trim, findSpace, find = strings.TrimRightFunc, strings.LastIndexFunc, strings.LastIndex
	}
	var parts []string
	for left := index(a[1]); ; left-- {
		var at, size int
		if a[0] != nil {
			at, size = find(s, text(a[0])), len(text(a[0]))
		} else if s = trim(s, isSpace); s == "" {
			break
		} else if at = findSpace(s, isSpace); at >= 0 {
			_, size = utf8.DecodeRuneInString(s[at:])
		}
		if at < 0 || left == 0 {
			parts = append(parts, s)
			break
		}
		if fromRight {
			parts, s = append(parts, s[at+size:]), s[:at]
		} else {
			parts, s = append(parts, s[:at]), s[at+size:]
		}
		if c.r.spend(1); len(parts) > c.Limits().Items {
			c.r.needItems(len(parts), 1)
		}
	}
	if fromRight {
		parts = reversed(parts)
	}
	return stringList(parts)
}

func splitLines(s string, keepEnds bool) (lines []string) {
	for s != "" {
		at := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if at < 0 {
			return append(lines, s)
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		if strings.HasPrefix(s[at:], "\r\n") {
			size = 2
		}
		line := s[:at]
		if keepEnds {
			line = s[:at+size]
		}
		lines, s = append(lines, line), s[at+size:]
	}
	return lines
}

// partition puts all of s at the position whole where the separator is missing.
func partition(search func(s, part string) int, whole int) func(string, *Call) any {
	return func(s string, c *Call) any {
		separator := text(c.bind(Required("sep"))[0])
		if separator == "" {
			raisef("empty separator")
		}
		if at := search(s, separator); at >= 0 {
			return Tuple{s[:at], separator, s[at+len(separator):]}
		}
		parts := Tuple{"", "", ""}
		parts[whole] = s
		return parts
	}
}

func joinStrings(separator string, c *Call) any {
	items := c.r.values(c.bind(Required("iterable"))[0])
	for i, item := range items {
		if _, ok := textOf(use(item)); !ok {
			raisef("sequence item %d: expected str instance, %s found", i, TypeName(item))
		}
	}
	return c.r.concat(items, separator)
}

func (r *Renderer) replace(s, old, replacement string, count int) string {
	found := strings.Count(s, old)
	if count >= 0 {
		found = min(found, count)
	}
	r.needBytes(found, len(replacement))
	r.needBytes(len(s)+found*(len(replacement)-len(old)), 1)
	return strings.Replace(s, old, replacement, count)
}

// pad fills s to a width. The alignment is one of format's <, > and ^, or c for the method center.
func (r *Renderer) pad(s string, width int, align rune, fill string) string {
	spare, left := max(width, length(s))-length(s), 0
	switch align {
	case '>':
		left = spare
	case '^':
		left = spare / 2
	case 'c':
		left = spare/2 + spare&width&1
	}
	r.needBytes(spare, len(fill))
	return strings.Repeat(fill, left) + s + strings.Repeat(fill, spare-left)
}

func justify(align rune) func(string, *Call) any {
	return func(s string, c *Call) any {
		a := c.bind(Required("width"), Optional("fillchar", " "))
		if length(text(a[1])) != 1 {
			raisef("The fill character must be exactly one character long")
		}
		return c.r.pad(s, index(a[0]), align, text(a[1]))
	}
}

func zeroFill(s string, c *Call) any {
	sign := 0
	if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
		sign = 1
	}
	return s[:sign] + c.r.pad(s[sign:], max(index(c.bind(Required("width"))[0]), 0)-sign, '>', "0")
}

func expandTabs(s string, c *Call) any {
	size := max(index(c.bind(Optional("tabsize", 8))[0]), 0)
	c.r.needBytes(strings.Count(s, "\t"), size)
	var out strings.Builder
	column := 0
	for _, r := range s {
		if r != '\t' {
			if out.WriteRune(r); r == '\n' || r == '\r' {
				column = -1
			}
			column++
		} else if size > 0 {
			out.WriteString(strings.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return out.String()
}

func translate(s string, c *Call) any {
	table := c.bind(Required("table"))[0]
	var pieces []any
	for _, r := range s {
		switch v := c.r.item(table, int(r)).(type) {
		case nil:
		case *value.Undefined:
			pieces = append(pieces, string(r))
		case int:
			pieces = append(pieces, string(rune(v)))
		default:
			pieces = append(pieces, text(v))
		}
	}
	return c.r.concat(pieces, "")
}

func makeTranslation(_ string, c *Call) any {
	a, table := c.bind(Required("x"), Optional("y", nil), Optional("z", "")), value.NewMap(0)
	if mapping, ok := a[0].(*dict); ok {
		for key, element := range mapping.open().All() {
			if character, ok := key.(string); ok && length(character) == 1 {
				key = int([]rune(character)[0])
			}
			table.Set(index(key), element)
		}
		return newDict(table)
	}
	from, to := []rune(text(a[0])), []rune(text(a[1]))
	if len(from) != len(to) {
		raisef("the first two maketrans arguments must have equal length")
	}
	for i, r := range from {
		table.Set(int(r), int(to[i]))
	}
	for _, r := range text(a[2]) {
		table.Set(int(r), nil)
	}
	return newDict(table)
}
