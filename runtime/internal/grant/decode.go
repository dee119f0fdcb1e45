package grant

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

var unknownField = regexp.MustCompile(`field (\S+) not found in type .*`)

// Decode reads a YAML file of the given format version into a struct. A key that the struct lacks is
// an error, since a misspelt restriction must not pass for none.
func Decode(data []byte, version int, into any) error {
	var head struct{ Version *int }
	if err := yaml.Unmarshal(data, &head); err != nil {
		return readable(err)
	}
	if head.Version == nil {
		return fmt.Errorf("the line \"version: %d\" is missing", version)
	} else if *head.Version != version {
		return fmt.Errorf("it has format version %d, and this troupe reads version %d", *head.Version, version)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		return readable(err)
	}
	if decoder.Decode(new(yaml.Node)) != io.EOF {
		return errors.New("it holds more than one YAML document")
	}
	return nil
}

func readable(err error) error {
	if faults, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(unknownField.ReplaceAllString(strings.Join(faults.Errors, "\n"), `unknown key "$1"`))
	}
	return err
}
