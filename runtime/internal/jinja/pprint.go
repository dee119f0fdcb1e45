package jinja

import (
	"regexp"
	"strings"
	"sync"

	"github.com/troupe/troupe/runtime/internal/value"
)

const pageWidth = 80

func prettyPrint(c *Call) any {
	c.bind()
	p := printer{Renderer: c.r}
	p.write(sortKeys(c.r.plain(c.Input, forPython)), 0, 0, true)
	return p.out.String()
}

func sortKeys(plain any) any {
	switch v := plain.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = sortKeys(item)
		}
		return items
	case Tuple:
		return Tuple(sortKeys([]any(v)).([]any))
	case *value.Map:
		keys, err := value.Sorted(v.Keys())
		if err != nil {
			keys = v.Keys()
		}
		sorted := value.NewMap(len(keys))
		for _, key := range keys {
			sorted.Set(key, sortKeys(v.At(key)))
		}
		return sorted
	}
	return plain
}

// printer lays values out as Python's pprint does.
type printer struct {
	*Renderer
	out strings.Builder
}

func (p *printer) newline(column int) {
	p.needBytes(p.out.Len()+column, 1)
	p.out.WriteString("\n" + strings.Repeat(" ", column))
}

// write puts v at a column, leaving room after it for the brackets that close.
func (p *printer) write(v any, column, closing int, top bool) {
	flat := p.convertText(v, 'r')
	if length(flat) <= pageWidth-column-closing {
		p.out.WriteString(flat)
		return
	}
	switch x := v.(type) {
	case []any:
		p.items("[", "]", x, nil, column, closing)
	case Tuple:
		p.items("(", strings.Repeat(",", max(2-len(x), 0))+")", x, nil, column, closing)
	case *value.Map:
		p.items("{", "}", x.Keys(), x, column, closing)
	case string:
		p.text(x, column, closing, top)
	default:
		p.out.WriteString(flat)
	}
}

// items writes a sequence, or the keys of a mapping with their values.
func (p *printer) items(open, end string, items []any, mapping *value.Map, column, closing int) {
	p.out.WriteString(open)
	for i, item := range items {
		if i > 0 {
			p.out.WriteString(",")
			p.newline(column + 1)
		}
		label, after := "", 1
		if mapping != nil {
			label, item = value.Repr(item)+": ", mapping.At(item)
		}
		if i == len(items)-1 {
			after = closing + len(end)
		}
		p.out.WriteString(label)
		p.write(item, column+1+length(label), after, false)
	}
	p.out.WriteString(end)
}

var wordAndGap = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\S+\s*|\s+`) })

func (p *printer) text(s string, column, closing int, top bool) {
	if top {
		column, closing = column+1, closing+1
	}
	var pieces []string
	lines := splitLines(s, true)
	for i, line := range lines {
		piece, words := "", wordAndGap().FindAllString(line, -1)
		for j, word := range words {
			room := pageWidth - column
			if i == len(lines)-1 && j == len(words)-1 {
				room -= closing
			}
			if piece != "" && length(value.Repr(piece+word)) > room {
				pieces, piece = append(pieces, value.Repr(piece)), ""
			}
			piece += word
		}
		pieces = append(pieces, value.Repr(piece))
	}
	p.needBytes(len(pieces), column)
	switch joined := strings.Join(pieces, "\n"+strings.Repeat(" ", column)); {
	case s == "":
		p.out.WriteString("''")
	case top && len(pieces) > 1:
		p.out.WriteString("(" + joined + ")")
	default:
		p.out.WriteString(joined)
	}
}
