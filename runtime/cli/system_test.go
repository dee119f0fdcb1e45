//go:build integration

package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// The account bare is root in a folder that holds only BusyBox.
const systemSetup = `set -e
apt-get update -qq && apt-get install -y -qq --no-install-recommends busybox-static dbus-user-session
mkdir /srv/bare && cd /srv/bare
mkdir -p bin etc/init.d proc sys dev tmp root
cp /bin/busybox bin && chroot . /bin/busybox --install -s /bin
for folder in proc sys dev; do mount --rbind /$folder $folder; done
echo bare:x:0:0:Bare:/root:/bin/sh | tee etc/passwd >>/etc/passwd
echo root:x:0: >etc/group
printf 'ID=alpine\nNAME="Alpine Linux"\nVERSION_ID=3.20.3\n' >etc/os-release && echo 3.20.3 >etc/alpine-release
echo 'bare:*:1::::::' >>/etc/shadow
printf 'Match User bare\n\tChrootDirectory /srv/bare\n' >>/etc/ssh/sshd_config
systemctl restart ssh`

// TestSystemModules runs what the reference cannot vouch for against a testhost, which is in $INVENTORY.
func TestSystemModules(t *testing.T) {
	const testhost = "../../testdata/testhost"
	name, port := "system-"+strconv.Itoa(os.Getpid()), testhostPort(t)
	t.Cleanup(func() { outputOf(t, testhost, "down", name) })
	inventory := outputOf(t, testhost, "up", name, port)
	folder := filepath.Dir(inventory)
	outputOf(t, "ssh", "-F", "none", "-i", folder+"/../../key", "-p", port, "-o", "UserKnownHostsFile="+folder+"/known_hosts", "root@127.0.0.1", systemSetup)
	runScripts(t, "integration/system", "INVENTORY="+inventory)
}
