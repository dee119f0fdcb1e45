package session

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/troupe/troupe/plugins"
	"github.com/troupe/troupe/runtime/internal/value"
)

// ErrNotRun is in the errors and warnings about what an inert session has left out.
var ErrNotRun = errors.New("is not run by a check")

// admitInert lets through the built-ins that read no more than variables and the environment.
func admitInert(plugin *plugins.Plugin) error {
	harmless := plugin.Builtin()
	for _, need := range plugin.Spec().Needs {
		harmless = harmless && (need == plugins.VariablesGet || need == plugins.ControllerEnvironment)
	}
	if harmless {
		return nil
	}
	return fmt.Errorf("%s %w", plugin.FullName(), ErrNotRun)
}

// skipScript answers for an inventory script as if it had no hosts.
func (s *Session) skipScript(path string) (stdout, stderr []byte, err error) {
	data, err := s.operatorFiles.ReadRaw(path)
	if err != nil || !bytes.HasPrefix(data, []byte("#!")) && bytes.IndexByte(data, 0) < 0 {
		return nil, nil, errors.Join(err, errors.New("it is not a program"))
	}
	s.Warn(value.Origin{File: path, Line: 1, Column: 1}.Errorf("this inventory script %w", ErrNotRun))
	return []byte(`{"_meta": {"hostvars": {}}}`), nil, nil
}
