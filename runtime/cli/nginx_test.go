//go:build integration

package cli

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe/plugins"
)

// Whichever of troupe and Ansible sets a host up, neither then finds anything to change.
func TestNginxRoleAgreesWithAnsible(t *testing.T) {
	// The test binary comes first on the PATH, under the names of Ansible's commands too.
	_, outerPath, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
	troupe, ansible := []string{"troupe", "playbook"}, []string{"env", "PATH=" + outerPath, "ansible-playbook"}
	if version := runToEnd(t, append(ansible, "--version")...); !strings.Contains(version, "jinja version") {
		t.Fatalf("ansible-playbook is not Ansible's:\n%s", version)
	}
	for name, runners := range map[string][][]string{"troupe-first": {troupe, ansible, troupe}, "ansible-first": {ansible, troupe}} {
		t.Run(name, func(t *testing.T) {
			const testhost = "../../testdata/testhost"
			machine := "nginx-" + strconv.Itoa(os.Getpid())
			t.Cleanup(func() { runToEnd(t, testhost, "down", machine) })
			inventory := strings.TrimSpace(runToEnd(t, testhost, "up", machine, unusedPort(t)))
			arguments := []string{"-i", inventory, "-e", "site_port=" + unusedPort(t), "../../testdata/nginx/site.yml"}
			want := "ok=11 changed=8 unreachable=0 failed=0"
			for _, runner := range runners {
				output := runToEnd(t, append(runner, arguments...)...)
				if !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
					t.Fatalf("%s did not end with %s:\n%s", runner[len(runner)-1], want, output)
				}
				want = "ok=10 changed=0 unreachable=0 failed=0"
			}
		})
	}
}

func runToEnd(t *testing.T, argv ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(argv[0], argv[1:]...)
	command.Stderr = &stderr
	command.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_PIPELINING=1", "TROUPE_CACHE_DIR="+plugins.DefaultCacheDir())
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", argv, err, output, &stderr)
	}
	return string(output)
}

func unusedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
