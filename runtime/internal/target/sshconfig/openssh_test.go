//go:build integration

package sshconfig

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Generated configurations give what `ssh -G` says.
func TestAgreesWithOpenSSH(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	lines := rapid.SampledFrom([]string{
		"Host a", "Host b c", "Host * !a", "Host ?.lan", "Match all", "Match host a.lan,c", "Match user u1", "Match !originalhost b",
		"Match final host c", "Match exec \"test %r = u2\"", "HostName %h.lan", "HostName c", "User u1", "user=u2", "Port 1", "Port = 2",
		"ProxyJump j", "ProxyCommand nc %h", "HostKeyAlias 'k' # note",
	})
	file := t.TempDir() + "/config"
	rapid.Check(t, func(t *rapid.T) {
		config := strings.Join(rapid.SliceOfN(lines, 4, 12).Draw(t, "lines"), "\n") + "\nMatch all\nUser u0\n"
		host := rapid.SampledFrom([]string{"a", "b", "c", "u2@a"}).Draw(t, "host")
		if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		want, err := exec.Command("ssh", "-G", "-F", file, host).Output()
		if err != nil {
			t.Fatal(err)
		}
		o, err := new(Client).Resolve(t.Context(), []string{"-F", file}, host)
		if err != nil {
			t.Fatal(err)
		}
		for keyword, got := range map[string]string{
			"user": o.User(), "hostname": o.HostName(), "port": fmt.Sprint(o.Port()), "proxyjump": o.Text("proxyjump", ""),
			"proxycommand": o.Option("proxycommand").Rest, "hostkeyalias": o.Text("hostkeyalias", ""),
		} {
			_, rest, _ := strings.Cut("\n"+string(want), "\n"+keyword+" ")
			if theirs, _, _ := strings.Cut(rest, "\n"); got != theirs {
				t.Errorf("%s: got %q, and ssh has %q", keyword, got, theirs)
			}
		}
	})
}
