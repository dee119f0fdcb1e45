package managed

import (
	"os/exec"
	"strings"
	"testing"
)

// The tools of SELinux are played by shell functions, since a test machine has it off.
func TestContextScript(t *testing.T) {
	const tools = `stat() { echo u:r:old_t:s0:c1; }; matchpathcon() { echo sys:obj:etc_t:s0; }; chcon() { echo "chcon $*"; }` + "\n"
	script := tools + strings.Replace(contextScript, "/sys/fs/selinux/enforce", "/", 1)
	for _, c := range []struct {
		arguments []string
		want      string
	}{
		{[]string{"yes", "-L", "", "", "new_t", "", "a b"}, "chcon -- u:r:new_t:s0:c1 a b\nu:r:old_t:s0:c1\nu:r:new_t:s0:c1\n"},
		{[]string{"yes", "", "_default", "", "_default", "_default", "l"}, "chcon -h -- sys:r:etc_t:s0 l\nu:r:old_t:s0:c1\nsys:r:etc_t:s0\n"},
		{[]string{"yes", "-L", "u", "", "old_t", "s0:c1", "f"}, "u:r:old_t:s0:c1\nu:r:old_t:s0:c1\n"},
		{[]string{"", "-L", "", "", "", "s1:c2,c3", "f"}, "u:r:old_t:s0:c1\nu:r:old_t:s1:c2,c3\n"},
	} {
		got, err := exec.Command("sh", append([]string{"-c", script, "sh"}, c.arguments...)...).CombinedOutput()
		if err != nil || string(got) != c.want {
			t.Errorf("%q gives %q, %v; want %q", c.arguments, got, err, c.want)
		}
	}
}
