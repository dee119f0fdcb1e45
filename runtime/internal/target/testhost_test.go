//go:build integration

package target

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const projectRoot = "../../.."

// machine is the one testhost of this package. It has doas and no Python.
type machine struct {
	port int
	// key opens every account, authority signs users' and the host's keys, and root is the machine's /.
	key, authority, knownHosts, root string
}

var (
	machineName = "target-tests-" + strconv.Itoa(os.Getpid())
	scratch     string
	booted      atomic.Bool
	boot        = sync.OnceValues(bootMachine)
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "troupe-target-tests-"); err != nil {
		panic(err)
	}
	status := m.Run()
	if booted.Load() {
		if _, err := run(projectRoot+"/testdata/testhost", "down", machineName); err != nil {
			fmt.Println(err)
			status = 1
		}
	}
	_ = os.RemoveAll(scratch)
	os.Exit(status)
}

func run(program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", program, err, &stderr)
	}
	return strings.TrimSpace(string(output)), err
}

const machineSetup = `
apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends opendoas
rm /usr/bin/python3*
for user in limited terminal fancy; do useradd -m -s /bin/bash $user; cp -r /root/.ssh /home/$user; chown -R $user: /home/$user; done
echo root:rootword | chpasswd
printf 'permit nopass deploy\npermit guarded\n' >/etc/doas.conf
printf 'Defaults:terminal requiretty\nterminal ALL=(ALL) NOPASSWD: ALL\n' >/etc/sudoers.d/terminal
printf 'echo welcome; printf no-newline >&2\n' >/home/fancy/.bashrc
cd /etc/ssh
ssh-keygen -q -s authority -h -I host -n 127.0.0.1 ssh_host_ed25519_key.pub
cat >>sshd_config <<END
TrustedUserCAKeys /etc/ssh/authority.pub
HostCertificate /etc/ssh/ssh_host_ed25519_key-cert.pub
AcceptEnv GREETING
Match User limited
	MaxSessions 1
	AllowTcpForwarding no
END
systemctl restart ssh`

func bootMachine() (*machine, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &machine{port: listener.Addr().(*net.TCPAddr).Port}
	_ = listener.Close()
	booted.Store(true)
	inventory, err := run(projectRoot+"/testdata/testhost", "up", machineName, strconv.Itoa(m.port))
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(inventory)
	m.key, m.knownHosts, m.root = filepath.Join(dir, "../../key"), dir+"/known_hosts", dir+"/root"
	m.authority = m.root + "/etc/ssh/authority"
	if _, err := run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", m.authority); err != nil {
		return nil, err
	}
	_, err = run("ssh", "-F", "none", "-i", m.key, "-p", strconv.Itoa(m.port), "-o", "UserKnownHostsFile="+m.knownHosts,
		"root@127.0.0.1", "set -e"+machineSetup)
	return m, err
}

func testMachine(t testing.TB) *machine {
	t.Helper()
	m, err := boot()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *machine) settings(user string, become Become) Settings {
	become.Enabled = become != Become{}
	return Settings{Become: become, Login: Login{
		Connection: "ssh", Host: "127.0.0.1", Port: m.port, User: user, PrivateKeyFile: m.key,
		SSHCommonArgs: "-F none -o IdentityAgent=none -o UserKnownHostsFile=" + m.knownHosts,
	}}
}

// A relay stands between the controller and the machine's sshd, as a network that can fail.
type relay struct {
	port int
	// accepted counts connections, of which the first refusals are closed at once. frozen swallows data.
	accepted, refusals atomic.Int32
	frozen             atomic.Bool
	open               sync.Map
}

func (m *machine) relay(t testing.TB) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &relay{port: listener.Addr().(*net.TCPAddr).Port}
	t.Cleanup(func() {
		_ = listener.Close()
		r.cut()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(m.port))
			if err != nil {
				t.Error(err)
				return
			}
			if r.accepted.Add(1) <= r.refusals.Load() {
				_, _ = near.Close(), far.Close()
				continue
			}
			r.open.Store(near, far)
			go r.pass(near, far)
			go r.pass(far, near)
		}
	}()
	return r
}

func (r *relay) pass(from io.Reader, to io.WriteCloser) {
	defer func() { _ = to.Close() }()
	buffer := make([]byte, 32<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		if !r.frozen.Load() {
			_, _ = to.Write(buffer[:n])
		}
	}
}

func (r *relay) cut() {
	for near, far := range r.open.Range {
		_, _ = near.(net.Conn).Close(), far.(net.Conn).Close()
	}
}

// through reaches the machine by way of the relay.
func (m *machine) through(r *relay, settings Settings) Settings {
	settings.Port = r.port
	settings.SSHCommonArgs += fmt.Sprintf(" -o HostKeyAlias=[127.0.0.1]:%d", m.port)
	return settings
}
