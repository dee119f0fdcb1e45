package setup

import (
	"path"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// packageTools pairs a program with its manager. The last one that is installed wins.
const packageTools = `/usr/bin/rpm-ostree atomic_container /usr/bin/yum yum /usr/bin/dnf-3 dnf /usr/bin/dnf5 dnf5
/usr/bin/apt-get apt /usr/bin/zypper zypper /usr/sbin/urpmi urpmi /usr/bin/pacman pacman /bin/opkg opkg /sbin/apk apk
/usr/bin/emerge portage /usr/bin/xbps-install xbps /usr/bin/swupd swupd /usr/sbin/sorcery sorcery`

var packageManager = &collector{
	name: "pkg_mgr", minimal: true, requires: []*collector{distribution},
	script: `tools='` + packageTools + `'
for f in $tools; do case $f in /*) exists $f ;; esac; done
exists /run/ostree-booted /usr/bin/dnf /usr/bin/microdnf /usr/bin/rpm
for f in /usr/bin/dnf /usr/bin/microdnf; do [ ! $f -ef /usr/bin/dnf5 ] || key "dnf5 $f"; done`,
	read: func(s *survey, facts *troupe.Map) { facts.Set("pkg_mgr", findPackageManager(s, facts)) },
}

func findPackageManager(s *survey, facts *troupe.Map) string {
	manager, tools := "unknown", strings.Fields(packageTools)
	for i := 0; i < len(tools); i += 2 {
		if s.exists(tools[i]) {
			manager = tools[i+1]
		}
	}
	switch family := facts.String("os_family"); {
	case family == "Debian":
		return "apt"
	case family == "Altlinux" && manager == "apt":
		return "apt_rpm"
	case family != "RedHat":
		return manager
	case s.exists("/run/ostree-booted"):
		return "atomic_container"
	}
	for _, program := range []string{"/usr/bin/dnf", "/usr/bin/microdnf"} {
		if s.has("dnf5 " + program) {
			return "dnf5"
		} else if s.exists(program) {
			return "dnf"
		}
	}
	if s.exists("/usr/bin/yum") {
		return "yum"
	}
	return "unknown"
}

const systemdScript = `if has systemctl; then
	key systemctl
	for f in /run/systemd/system/ /dev/.run/systemd/ /dev/.systemd/; do [ ! -e $f ] || key "systemd booted"; done
fi`

var serviceManager = &collector{
	name: "service_mgr", minimal: true, requires: []*collector{platform, distribution},
	script: systemdScript + `
small /proc/1/comm
exists /etc/init/ /sbin/openrc /etc/init.d/ /etc/dinit.d/
! has initctl || key initctl
[ ! -L /sbin/init ] || [ -e /run/systemd/system ] || ask "init link" readlink /sbin/init`,
	read: func(s *survey, facts *troupe.Map) { facts.Set("service_mgr", findServiceManager(s)) },
}

func findServiceManager(s *survey) string {
	// A first process that is called init, or is a shell, says nothing about services.
	switch first := s.text("/proc/1/comm"); {
	case first == "procd":
		return "openwrt_init"
	case first == "runit-init" || first == "svscan" || first == "openrc-init":
		return strings.TrimSuffix(strings.Replace(first, "svscan", "svc", 1), "-init")
	case first != "" && first != "init" && !strings.HasSuffix(first, "sh"):
		return first
	case s.has("systemd booted"):
		return "systemd"
	case s.has("initctl") && s.exists("/etc/init/"):
		return "upstart"
	case s.exists("/sbin/openrc"):
		return "openrc"
	case s.has("systemctl") && path.Base(s.text("init link")) == "systemd":
		return "systemd"
	case s.exists("/etc/init.d/"):
		return "sysvinit"
	case s.exists("/etc/dinit.d/"):
		return "dinit"
	}
	return "service"
}

var systemd = &collector{
	name: "systemd", script: systemdScript + "\nask systemd systemctl --version",
	read: func(s *survey, facts *troupe.Map) {
		if rows := s.rows("systemd", 2); s.has("systemd booted") && len(rows) > 1 {
			facts.Set("systemd", troupe.MapOf("features", strings.Join(rows[1], " "), "version", number(rows[0][1])))
		}
	},
}
