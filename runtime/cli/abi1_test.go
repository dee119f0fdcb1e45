package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestModulesBuiltForABI1StillRun(t *testing.T) {
	const kept = "../../testdata/modules/abi1/"
	for _, language := range []string{"go", "rust", "c", "assemblyscript"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			compressed, moduleErr := os.ReadFile(kept + language + ".wasm.zst")
			wasm, decodeErr := zstd.DecodeTo(nil, compressed)
			playbook, playbookErr := os.ReadFile(kept + "playbook.yml")
			dir := t.TempDir()
			if err := errors.Join(moduleErr, decodeErr, playbookErr,
				os.WriteFile(filepath.Join(dir, "suite.wasm"), wasm, 0o644),
				os.WriteFile(filepath.Join(dir, "playbook.yml"), playbook, 0o644)); err != nil {
				t.Fatal(err)
			}
			output := shell(t, dir, `troupe plugin add suite.wasm --grant all --grant controller.read=. --grant controller.write=. --grant controller.exec=/bin/sh
				troupe playbook playbook.yml`)
			if !strings.Contains(output, "All assertions passed") {
				t.Errorf("the playbook asserted nothing:\n%s", output)
			}
		})
	}
}

// shell runs a script in a folder, with the test binary as troupe, and returns its output.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	command := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	command.Dir, command.Env = dir, append(os.Environ(), "ANSIBLE_ASYNC_DIR="+t.TempDir())
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}
