package troupe

// Regex is a regular expression in Python's syntax.
type Regex struct {
	Pattern                       string
	IgnoreCase, Multiline, DotAll bool
	// Anchor limits Search and Select to matches at the start of the text, or of the whole text.
	Anchor Anchor
}

// Anchor is where a match must lie.
type Anchor string

// The anchors, with Python's function for each.
const (
	Anywhere Anchor = ""      // re.search
	AtStart  Anchor = "start" // re.match
	Whole    Anchor = "whole" // re.fullmatch
)

// Match is one match of a Regex.
type Match struct {
	// Start and End are offsets in bytes.
	Start, End int
	// Groups holds the whole match, then each group: a string, or nil if it took no part.
	Groups []any
	// Named holds the named groups, and Starts the offset of each that took part.
	Named, Starts *Map
}

// Group returns the text of a group, or "".
func (m *Match) Group(n int) string {
	if n >= len(m.Groups) {
		return ""
	}
	text, _ := m.Groups[n].(string)
	return text
}

func (re Regex) message() *Map {
	return fields("ignore_case", re.IgnoreCase, "multiline", re.Multiline, "dot_all", re.DotAll,
		"anchor", string(re.Anchor)).Set("pattern", re.Pattern)
}

func matchOf(v any) *Match {
	m, ok := v.(*Map)
	if !ok {
		return nil
	}
	return &Match{m.Int("start"), m.Int("end"), m.List("groups"), m.Map("named"), m.Map("starts")}
}

// Search returns the first match in text, or nil.
func (r *Request) Search(re Regex, text string) (*Match, error) {
	response, _, err := r.CallData("regex.search", re.message(), []byte(text))
	return matchOf(response), err
}

// SearchAll returns all matches that do not overlap.
func (r *Request) SearchAll(re Regex, text string) ([]*Match, error) {
	response, _, err := r.CallData("regex.search_all", re.message(), []byte(text))
	list, _ := response.([]any)
	matches := make([]*Match, len(list))
	for i, item := range list {
		matches[i] = matchOf(item)
	}
	return matches, err
}

// Select returns the indices of the texts that have a match, in one call.
func (r *Request) Select(re Regex, texts []string) ([]int, error) {
	list, err := callAs[[]any](r, "regex.select", re.message().Set("texts", texts))
	return integers(list), err
}

// Replace is Python's re.subn: it replaces the first limit matches, or all with 0, and counts them.
func (r *Request) Replace(re Regex, text, replacement string, limit int) (string, int, error) {
	response, data, err := r.CallData("regex.replace", re.message().Set("replacement", replacement).Set("limit", limit), []byte(text))
	count, _ := response.(int)
	return string(data), count, err
}

// Expand returns template with its references, such as \1, filled in from the first match in text.
// Without a match the error has CodeNotFound.
func (r *Request) Expand(re Regex, text, template string) (string, error) {
	_, data, err := r.CallData("regex.expand", re.message().Set("template", template), []byte(text))
	return string(data), err
}
