package secret

import (
	"errors"

	"github.com/hashicorp/go-multierror"

	"github.com/troupe/troupe/runtime/internal/event"
	"github.com/troupe/troupe/runtime/internal/report"
	"github.com/troupe/troupe/runtime/internal/value"
)

// Event returns an event with the secrets in it hidden.
func (s *Set) Event(e event.Event) event.Event {
	if s.Empty() {
		return e
	}
	switch e := e.(type) {
	case event.PlayStart:
		e.Name, e.Pattern = s.Text(e.Name), s.Text(e.Pattern)
		return e
	case event.TaskStart:
		// A task is known by its address, and no other event has it yet.
		e.Task.Name, e.Task.Args = s.Text(e.Task.Name), s.entries(e.Task.Args)
	case event.Result:
		e.Place, e.Values, e.Shown = s.place(e.Place), s.entries(e.Values), s.entries(e.Shown)
		e.Cause, e.Label, e.Diff = s.fault(e.Cause), s.Value(e.Label), s.Value(e.Diff)
		return e
	case event.Retry:
		e.Place, e.Values = s.place(e.Place), s.entries(e.Values)
		return e
	case event.Output:
		e.Place, e.Text = s.place(e.Place), s.Text(e.Text)
		return e
	case event.Transfer:
		e.Path = s.Text(e.Path)
		return e
	case event.Included:
		e.Name, e.Label = s.Text(e.Name), s.Value(e.Label)
		return e
	case event.Warning:
		e.Err = s.fault(e.Err)
		return e
	case event.Error:
		return event.Error{Err: s.fault(e.Err)}
	case event.Message:
		e.Text = s.Text(e.Text)
		return e
	case event.Recap:
		e.Custom = s.entries(e.Custom)
		return e
	}
	return e
}

func (s *Set) entries(m *value.Map) *value.Map {
	if m == nil {
		return nil
	}
	return s.Value(m).(*value.Map)
}

func (s *Set) place(p event.Place) event.Place {
	return event.Place{Host: p.Host, Delegate: s.Text(p.Delegate), Address: s.Text(p.Address)}
}

func (s *Set) fault(err error) error {
	if err == nil {
		return nil
	}
	faults, changed := report.Faults(err), false
	for i, fault := range faults {
		origin, hint := value.PlaceOf(fault)
		if message := value.Message(fault); s.Text(message) != message || s.Text(hint) != hint {
			faults[i], changed = &value.SourceError{Origin: origin, Hint: s.Text(hint), Err: errors.New(s.Text(message))}, true
		}
	}
	switch {
	case !changed:
		return err
	case len(faults) == 1:
		return faults[0]
	}
	return &multierror.Error{Errors: faults}
}

// Sources hides the secrets in the lines that errors quote.
func (s *Set) Sources(lines report.Sources) report.Sources { return sources{s, lines} }

type sources struct {
	set   *Set
	lines report.Sources
}

func (s sources) SourceLine(origin value.Origin) (string, bool) {
	line, ok := s.lines.SourceLine(origin)
	return s.set.Text(line), ok
}
