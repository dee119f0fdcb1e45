package jinja

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/troupe/troupe/runtime/internal/value"
)

// layout is how one value is formatted, by % or by str.format.
type layout struct {
	fill, sign, grouping string
	align                rune
	alternate            bool
	// precision is negative where none is given.
	width, precision int
	kind             byte
}

var (
	percentPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(\.(?:\*|\d*))?[hlL]?(.)`)
	})
	layoutPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(?:(.)?([<>=^]))?([-+ ]?)(#?)(0?)(\d*)([,_]?)(\.\d+)?([a-zA-Z%]?)$`)
	})
)

// percent is Python's format % operand.
func (r *Renderer) percent(format string, operand any) string {
	args, several := operand.(Tuple)
	if !several {
		args = Tuple{operand}
	}
	next := func() any {
		if len(args) == 0 {
			raisef("not enough arguments for format string")
		}
		arg := args[0]
		args = args[1:]
		return use(arg)
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		if out.WriteString(before); !found {
			break
		}
		m := percentPattern().FindStringSubmatch(after)
		if m == nil {
			raisef("incomplete format")
		}
		if format = after[len(m[0]):]; m[0] == "%" {
			out.WriteByte('%')
			continue
		}
		if after[0] == '(' {
			args = Tuple{r.field(operand, m[1])}
		}
		l := percentLayout(m[2], m[3], m[4], m[5][0], next)
		out.WriteString(r.percentValue(next(), l))
		r.needBytes(out.Len(), 1)
	}
	switch operand.(type) {
	case *dict, *list:
	default:
		if len(args) > 0 {
			raisef("not all arguments converted during string formatting")
		}
	}
	return out.String()
}

func (r *Renderer) field(mapping any, name string) any {
	fields, ok := mapping.(*dict)
	if !ok {
		raisef("format requires a mapping")
	}
	element, ok := fields.element(name)
	if !ok {
		raisef("the format's key '%s' is missing", name)
	}
	return r.force(element)
}

func digits(text string) int {
	n, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil {
		raisef("Too many decimal digits in format string")
	}
	return n
}

func percentLayout(flags, width, precision string, kind byte, next func() any) layout {
	amount := func(text string) int {
		if text == "*" {
			return index(next())
		}
		return digits(text)
	}
	l := layout{fill: " ", align: '>', alternate: strings.Contains(flags, "#"), width: amount(width), precision: -1, kind: kind}
	if precision != "" {
		l.precision = max(amount(precision[1:]), 0)
	}
	if strings.Contains(flags, "+") {
		l.sign = "+"
	} else if strings.Contains(flags, " ") {
		l.sign = " "
	}
	if strings.Contains(flags, "-") || l.width < 0 {
		l.align, l.width = '<', max(l.width, -l.width)
	} else if strings.Contains(flags, "0") && !strings.ContainsRune("srac", rune(kind)) {
		l.align, l.fill = '=', "0"
	}
	return l
}

func (r *Renderer) percentValue(v any, l layout) string {
	switch l.kind {
	case 's', 'r', 'a':
		return r.layText(r.convertText(v, l.kind), l)
	case 'c':
		if code, ok := v.(int); ok {
			v = string(rune(code))
		}
		return r.layText(text(v), l)
	case 'd', 'i', 'u', 'x', 'X', 'o':
		if f, ok := v.(float64); ok && strings.ContainsRune("diu", rune(l.kind)) {
			v = truncate(f)
		}
		n, ok := integer(v)
		if !ok {
			raisef("%%%c format: a real number is required, not %s", l.kind, TypeName(v))
		}
		return r.layInteger(n, l)
	case 'e', 'E', 'f', 'F', 'g', 'G':
		return r.layFloat(number(v), l)
	}
	raisef("unsupported format character '%c'", l.kind)
	return ""
}

// convertText is str, repr or ascii, by its first letter.
func (r *Renderer) convertText(v any, conversion byte) string {
	if conversion == 's' {
		return r.str(v)
	}
	shown := r.str(newList([]any{v}))
	if shown = shown[1 : len(shown)-1]; conversion == 'r' {
		return shown
	}
	var out strings.Builder
	for _, character := range shown {
		switch {
		case character < 0x80:
			out.WriteRune(character)
		case character <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, character)
		case character <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, character)
		default:
			fmt.Fprintf(&out, `\U%08x`, character)
		}
	}
	return out.String()
}

// formatter is one call of str.format.
type formatter struct {
	*Renderer
	args     []any
	keywords any
	// next is the argument that {} takes.
	next   int
	manual bool
}

func (r *Renderer) format(format string, args []any, keywords any) string {
	f := formatter{Renderer: r, args: args, keywords: keywords}
	return f.expand(format)
}

func (f *formatter) expand(format string) string {
	f.enter()
	var out strings.Builder
	for {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			f.leave()
			return out.String() + format
		}
		out.WriteString(format[:at])
		if format = format[at:]; len(format) > 1 && format[1] == format[0] {
			out.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := closingBrace(format)
		out.WriteString(f.replacement(format[1:end]))
		f.needBytes(out.Len(), 1)
		format = format[end+1:]
	}
}

func closingBrace(format string) int {
	open := 0
	for at := 0; at < len(format) && format[0] == '{'; at++ {
		switch format[at] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return at
			}
		}
	}
	raisef("Single '%c' encountered in format string", format[0])
	return 0
}

func (f *formatter) replacement(field string) string {
	field, spec, _ := strings.Cut(field, ":")
	field, conversion, converts := strings.Cut(field, "!")
	steps := strings.Split(strings.NewReplacer("[", ".[", "]", "").Replace(field), ".")
	v := f.argument(steps[0])
	for _, step := range steps[1:] {
		if key, isItem := strings.CutPrefix(step, "["); isItem {
			v = f.item(v, indexOrName(key))
		} else if field, ok := f.ownAttribute(v, step); ok {
			v = field
		} else {
			raisef("'%s' object has no attribute '%s'", TypeName(v), step)
		}
	}
	if converts {
		if len(conversion) != 1 || !strings.Contains("sra", conversion) {
			raisef("Unknown conversion specifier %s", conversion)
		}
		v = f.convertText(v, conversion[0])
	}
	return f.formatValue(use(v), f.expand(spec))
}

func indexOrName(step string) any {
	if n, err := strconv.ParseUint(step, 10, 31); err == nil {
		return int(n)
	}
	return step
}

func (f *formatter) argument(name string) any {
	at, numbered := indexOrName(name).(int)
	if !numbered && name != "" {
		return f.field(f.keywords, name)
	}
	if f.manual = f.manual || numbered; !numbered {
		at, f.next = f.next, f.next+1
	}
	if f.manual && f.next > 0 {
		raisef("cannot switch between manual field specification and automatic field numbering")
	}
	if at >= len(f.args) {
		raisef("Replacement index %d out of range for positional args tuple", at)
	}
	return f.args[at]
}

// formatValue is Python's format(v, spec).
func (r *Renderer) formatValue(v any, spec string) string {
	if spec == "" {
		return r.str(v)
	}
	switch v.(type) {
	case value.Date, value.DateTime:
		return strftime(dateTimeOf(v), spec)
	}
	s, isText := textOf(v)
	l := parseLayout(spec, isText)
	n, isInteger := integer(v)
	f, isNumber := value.Float(v)
	switch kind := strings.Trim(string(l.kind), "\x00"); {
	case isText && strings.Contains("s", kind) && l.align != '=' && l.sign+l.grouping == "":
		return r.layText(s, l)
	case isInteger && kind == "c":
		return r.layText(string(rune(index(v))), l)
	case isInteger && strings.Contains("bdoxXn", kind) && l.precision < 0:
		return r.layInteger(n, l)
	case isNumber && strings.Contains("eEfFgGn%", kind) && (kind != "" || !isInteger):
		return r.layFloat(f, l)
	}
	raisef("Invalid format specifier '%s' for object of type '%s'", spec, TypeName(v))
	return ""
}

func parseLayout(spec string, isText bool) layout {
	m := layoutPattern().FindStringSubmatch(spec)
	if m == nil {
		raisef("Invalid format specifier '%s'", spec)
	}
	fill, align := " ", ">"
	if m[5] != "" {
		fill, align = "0", "="
	}
	if isText {
		align = "<"
	}
	l := layout{fill: cmp.Or(m[1], fill), align: rune(cmp.Or(m[2], align)[0]), sign: strings.Trim(m[3], "-"),
		alternate: m[4] != "", width: digits(m[6]), grouping: m[7], precision: -1, kind: (m[9] + "\x00")[0]}
	if m[8] != "" {
		l.precision = digits(m[8][1:])
	}
	return l
}

func (r *Renderer) layText(s string, l layout) string {
	if l.precision >= 0 {
		s = substring(s, 0, l.precision)
	}
	return r.pad(s, l.width, l.align, l.fill)
}

func (r *Renderer) layInteger(n *big.Int, l layout) string {
	base, groupSize, prefix := 10, 3, ""
	if at := strings.IndexByte("boxX", l.kind); at >= 0 {
		if base, groupSize = []int{2, 8, 16, 16}[at], 4; l.alternate {
			prefix = "0" + string(l.kind)
		}
	}
	whole := r.pad(new(big.Int).Abs(n).Text(base), l.precision, '>', "0")
	if l.kind == 'X' {
		whole = strings.ToUpper(whole)
	}
	return r.layNumber(n.Sign() < 0, prefix, whole, "", groupSize, l)
}

func (r *Renderer) layFloat(f float64, l layout) string {
	r.needBytes(l.precision, 1)
	body := floatDigits(math.Abs(f), l)
	if l.kind == 'E' || l.kind == 'F' || l.kind == 'G' {
		body = strings.ToUpper(body)
	}
	rest := strings.TrimLeft(body, "0123456789")
	whole := body[:len(body)-len(rest)]
	if l.alternate && whole != "" && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	if l.kind == '%' {
		rest += "%"
	}
	return r.layNumber(math.Signbit(f) && !math.IsNaN(f), "", whole, rest, 3, l)
}

func floatDigits(f float64, l layout) string {
	precision := l.precision
	if math.IsInf(f, 0) || math.IsNaN(f) || precision < 0 && l.kind == 0 {
		return value.FormatFloat(f)
	} else if precision < 0 {
		precision = 6
	}
	switch l.kind {
	case '%':
		return strconv.FormatFloat(f*100, 'f', precision, 64)
	case 'e', 'E', 'f', 'F':
		return strconv.FormatFloat(f, l.kind|0x20, precision, 64)
	}
	precision = max(precision, 1)
	mantissa, suffix, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	exponent, fixedBelow := digits(suffix), precision
	if suffix = "e" + suffix; l.kind == 0 {
		fixedBelow--
	}
	if exponent >= -4 && exponent < fixedBelow {
		mantissa, suffix = strconv.FormatFloat(f, 'f', precision-1-exponent, 64), ""
	}
	if strings.Contains(mantissa, ".") && !l.alternate {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if l.kind == 0 && suffix == "" && !strings.Contains(mantissa, ".") {
		suffix = ".0"
	}
	return mantissa + suffix
}

func (r *Renderer) layNumber(negative bool, prefix, whole, rest string, groupSize int, l layout) string {
	if negative {
		l.sign = "-"
	}
	prefix = l.sign + prefix
	if l.grouping != "" && whole != "" {
		if room := l.width - len(prefix) - len(rest); l.align == '=' && l.fill == "0" {
			// Leading zeros are grouped too.
			whole = r.pad(whole, room-(room-1)/(groupSize+1), '>', "0")
		}
		var groups []string
		for ; len(whole) > groupSize; whole = whole[:len(whole)-groupSize] {
			groups = append(groups, whole[len(whole)-groupSize:])
		}
		whole = strings.Join(reversed(append(groups, whole)), l.grouping)
	}
	if l.align == '=' {
		return prefix + r.pad(whole+rest, l.width-len(prefix), '>', l.fill)
	}
	return r.pad(prefix+whole+rest, l.width, l.align, l.fill)
}
