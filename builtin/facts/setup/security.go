package setup

import (
	"cmp"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var selinux = &collector{
	name: "selinux", minimal: true,
	script: `small /sys/fs/selinux/enforce /sys/fs/selinux/policyvers /etc/selinux/config
for f in /lib*/libselinux.so.1 /lib/*-linux-*/libselinux.so.1 /usr/lib*/libselinux.so.1; do [ ! -e "$f" ] || key libselinux; done`,
	read: func(s *survey, facts *troupe.Map) {
		state := troupe.MapOf("status", "disabled")
		switch {
		case s.has("/sys/fs/selinux/enforce") && s.has("/etc/selinux/config"):
			config, mode := s.settings("/etc/selinux/config", "="), "permissive"
			if s.text("/sys/fs/selinux/enforce") == "1" {
				mode = "enforcing"
			}
			state = troupe.MapOf("status", "enabled", "policyvers", number(s.text("/sys/fs/selinux/policyvers")),
				"config_mode", cmp.Or(strings.ToLower(config["SELINUX"]), "unknown"), "mode", mode, "type", cmp.Or(config["SELINUXTYPE"], "targeted"))
		case !s.has("libselinux"):
			state.Set("status", "Missing selinux Python library")
		}
		facts.Set("selinux_python_present", s.has("libselinux")).Set("selinux", state)
	},
}

var apparmor = &collector{name: "apparmor", minimal: true, script: "exists /sys/kernel/security/apparmor", read: func(s *survey, facts *troupe.Map) {
	status := "disabled"
	if s.exists("/sys/kernel/security/apparmor") {
		status = "enabled"
	}
	facts.Set("apparmor", troupe.MapOf("status", status))
}}

var fips = &collector{name: "fips", minimal: true, script: "small /proc/sys/crypto/fips_enabled", read: func(s *survey, facts *troupe.Map) {
	facts.Set("fips", s.text("/proc/sys/crypto/fips_enabled") == "1")
}}

var capabilities = &collector{
	name: "caps", aliases: "system_capabilities system_capabilities_enforced", minimal: true, script: "ask capsh capsh --print",
	read: func(s *survey, facts *troupe.Map) {
		var held any = "N/A"
		enforced := "N/A"
		if current, known := s.settings("capsh", ":")["Current"]; current == "=ep" {
			held, enforced = []any{}, "False"
		} else if _, list, _ := strings.Cut(current, "="); known {
			held, enforced = strings.Split(before(list, "="), ","), "True"
		}
		facts.Set("system_capabilities_enforced", enforced).Set("system_capabilities", held)
	},
}

var hostKeys = &collector{
	name: "ssh_pub_keys", minimal: true,
	aliases: "ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public ssh_host_key_ecdsa_public ssh_host_key_ed25519_public",
	script:  "small /etc/ssh/ssh_host_*_key.pub /etc/openssh/ssh_host_*_key.pub /etc/ssh_host_*_key.pub",
	read: func(s *survey, facts *troupe.Map) {
		for _, algorithm := range []string{"dsa", "rsa", "ecdsa", "ed25519"} {
			for _, folder := range []string{"/etc/ssh", "/etc/openssh", "/etc"} {
				if rows := s.rows(folder+"/ssh_host_"+algorithm+"_key.pub", 2); len(rows) > 0 {
					name := "ssh_host_key_" + algorithm + "_public"
					facts.Set(name, rows[0][1]).Set(name+"_keytype", rows[0][0])
					break
				}
			}
		}
	},
}
