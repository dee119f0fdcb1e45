//go:build integration

package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// fileModulesSetup makes a small disk, and a user 0 named boxed whose whole machine is BusyBox.
const fileModulesSetup = `set -e
apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends busybox-static
rm /usr/bin/python3*
mkdir /small && mount -t tmpfs -o size=1m none /small
mkdir -p /box/bin /box/etc /box/dev /box/proc /box/root /box/tmp && cd /box
cp /bin/busybox bin/ && chroot . /bin/busybox --install -s /bin
mount --rbind /dev dev && mount --rbind /proc proc
printf 'root:x:0:0::/root:/bin/sh\napp:x:70:71::/tmp:/bin/sh\n' >etc/passwd
printf 'root:x:0:\nstaff:x:71:\n' >etc/group
useradd -o -u 0 -g 0 -d /root -s /bin/sh boxed
printf 'Match User boxed\n\tChrootDirectory /box\n' >>/etc/ssh/sshd_config
systemctl restart ssh`

// TestFileModules runs against a testhost without Python, whose inventory is $INVENTORY.
func TestFileModules(t *testing.T) {
	const testhost = "../../testdata/testhost"
	name, port := "file-modules-"+strconv.Itoa(os.Getpid()), testhostPort(t)
	t.Cleanup(func() { outputOf(t, testhost, "down", name) })
	inventory := outputOf(t, testhost, "up", name, port)
	folder := filepath.Dir(inventory)
	ssh := func(t *testing.T, script string) string {
		return outputOf(t, "ssh", "-F", "none", "-i", folder+"/../../key", "-p", port, "-o", "UserKnownHostsFile="+folder+"/known_hosts", "root@127.0.0.1", script)
	}
	ssh(t, fileModulesSetup)
	dir := t.TempDir()
	play := func(t *testing.T, task string, arguments ...string) (*os.ProcessState, string) {
		if err := os.WriteFile(dir+"/site.yml", []byte("- {hosts: all, gather_facts: false, tasks: [{"+task+"}]}"), 0o600); err != nil {
			t.Fatal(err)
		}
		command := exec.Command("troupe", append([]string{"playbook", "-i", inventory, dir + "/site.yml"}, arguments...)...)
		output, err := command.CombinedOutput()
		if command.ProcessState == nil {
			t.Fatal(err)
		}
		return command.ProcessState, string(output)
	}
	if err := errors.Join(os.WriteFile(dir+"/large", []byte("start"), 0o600), os.Truncate(dir+"/large", 1<<30)); err != nil {
		t.Fatal(err)
	}

	t.Run("Scripts", func(t *testing.T) { runScripts(t, "integration/files", "INVENTORY="+inventory) })

	t.Run("CutConnection", func(t *testing.T) {
		ssh(t, "mkdir /srv/cut && echo old >/srv/cut/file")
		state, output := play(t, "copy: {src: large, dest: /srv/cut/file}", "-e", fmt.Sprintf(
			`{ansible_port: %d, ansible_ssh_extra_args: "-o HostKeyAlias=[127.0.0.1]:%s"}`, cuttingRelay(t, port, 8<<20), port))
		if state.ExitCode() != 4 {
			t.Errorf("the host was not reported unreachable:\n%s", output)
		}
		// The host cleans up by itself, once it notices.
		const settled = `cd /srv/cut; for try in $(seq 300); do [ "$(ls -A)" = file ] && break; sleep 0.1; done; ls -A; cat file; [ . -nt file ] && echo begun`
		if left := ssh(t, settled); left != "file\nold\nbegun" {
			t.Errorf("the folder holds %q", left)
		}
	})

	t.Run("Gigabyte", func(t *testing.T) {
		// Compiling the plugins takes memory of its own, once.
		play(t, "slurp: {src: /etc/hostname}")
		for _, task := range []string{"copy: {src: large, dest: /srv/large}", "fetch: {src: /srv/large, dest: back, flat: true}"} {
			state, output := play(t, task)
			megabytes := state.SysUsage().(*syscall.Rusage).Maxrss >> 10
			if t.Logf("%s: %d MB", task, megabytes); !state.Success() || !strings.Contains(output, "changed=1") || megabytes >= 150 {
				t.Errorf("it took %d MB:\n%s", megabytes, output)
			}
		}
		outputOf(t, "cmp", dir+"/large", dir+"/back")
	})
}

// cuttingRelay returns a port that leads to another, until a connection has sent a number of bytes.
func cuttingRelay(t *testing.T, port string, limit int64) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", "127.0.0.1:"+port)
			if err != nil {
				t.Error(err)
				return
			}
			go func() { _, _ = io.Copy(near, far) }()
			go func() {
				_, _ = io.CopyN(far, near, limit)
				_, _ = near.Close(), far.Close()
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}
