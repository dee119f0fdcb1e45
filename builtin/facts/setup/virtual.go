package setup

import (
	"slices"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var virtual = &collector{
	name: "virtual", aliases: "virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host",
	script: `small /proc/1/cgroup /run/systemd/container /proc/xen/capabilities
small ` + dmi + `product_name ` + dmi + `product_family ` + dmi + `sys_vendor ` + dmi + `bios_vendor
large /proc/1/environ /proc/cpuinfo /proc/modules /proc/sysinfo
exists /.dockerenv /.dockerinit /proc/vz /proc/lve /proc/bc /proc/xen /rhev/ /dev/kvm`,
	read: readVirtual,
}

// signs collects what points to virtualisation. The first sign gives the type and the role.
type signs struct {
	kind, role string
	techniques map[string][]string
}

func (v *signs) note(seen bool, kind, role string, more ...string) {
	if !seen {
		return
	}
	if v.kind == "" {
		v.kind, v.role = kind, role
	}
	for _, technique := range append(more, kind) {
		if !slices.Contains(v.techniques[role], technique) {
			v.techniques[role] = append(v.techniques[role], technique)
		}
	}
}

func readVirtual(s *survey, facts *troupe.Map) {
	v := &signs{techniques: map[string][]string{}}
	v.noteContainers(s)
	if strings.Contains(s.text("/proc/xen/capabilities"), "control_d") {
		v.note(true, "xen", "host")
	} else {
		v.note(s.exists("/proc/xen"), "xen", "guest")
	}
	v.noteFirmware(s)
	processor := s.settings("/proc/cpuinfo", ":")
	v.note(strings.Contains(processor["model name"], "QEMU Virtual CPU"), "kvm", "guest")
	v.note(strings.Contains(processor["vendor_id"], "User Mode Linux") || strings.Contains(processor["model name"], "UML"), "uml", "guest")
	v.note(strings.Contains(processor["machine"], "CHRP IBM pSeries (emulated by qemu)"), "kvm", "guest")
	v.note(strings.Contains(processor["vendor_id"], "IBM/S390"), "PR/SM", "guest")
	for _, module := range s.rows("/proc/modules", 1) {
		v.note(module[0] == "kvm" && s.exists("/rhev/"), "RHEV", "host")
		v.note(module[0] == "kvm", "kvm", "host")
		v.note(module[0] == "vboxdrv", "virtualbox", "host")
		v.note(module[0] == "virtio", "kvm", "guest", "virtio")
	}
	v.note(s.exists("/dev/kvm"), "kvm", "host")
	if v.kind == "" {
		v.kind, v.role = "NA", "NA"
	}
	facts.Set("virtualization_type", v.kind).Set("virtualization_role", v.role)
	for _, role := range []string{"guest", "host"} {
		facts.Set("virtualization_tech_"+role, slices.Sorted(slices.Values(v.techniques[role])))
	}
}

func (v *signs) noteContainers(s *survey) {
	inside := func(seen bool, kind string) { v.note(seen, kind, "guest", "container") }
	groups := s.text("/proc/1/cgroup")
	inside(strings.Contains(groups, "/docker/") || strings.Contains(groups, "/docker-") && strings.Contains(groups, ".scope"), "docker")
	inside(strings.Contains(groups, "/lxc/") || strings.Contains(groups, "/machine.slice/machine-lxc"), "lxc")
	inside(strings.Contains(groups, "/system.slice/containerd.service"), "containerd")
	for entry := range strings.SplitSeq(s.evidence["/proc/1/environ"], "\x00") {
		if manager, ok := strings.CutPrefix(entry, "container="); ok {
			inside(strings.HasPrefix(manager, "lxc"), "lxc")
			inside(strings.HasPrefix(manager, "podman"), "podman")
			inside(manager != "", "container")
		}
	}
	if s.exists("/proc/vz") && !s.exists("/proc/lve") {
		v.note(s.exists("/proc/bc"), "openvz", "host")
		inside(!s.exists("/proc/bc"), "openvz")
	}
	inside(s.text("/run/systemd/container") != "", s.text("/run/systemd/container"))
	inside(s.exists("/.dockerenv") || s.exists("/.dockerinit"), "docker")
}

func (v *signs) noteFirmware(s *survey) {
	guest := func(seen bool, kind string) { v.note(seen, kind, "guest") }
	oneOf := func(text string, names ...string) bool { return slices.Contains(names, text) }
	product, vendor, bios := s.text(dmi+"product_name"), s.text(dmi+"sys_vendor"), s.text(dmi+"bios_vendor")
	guest(vendor == "oVirt", "oVirt")
	guest(vendor == "Red Hat" && s.text(dmi+"product_family") == "RHV", "RHV")
	guest(oneOf(product, "KVM", "KVM Server", "Bochs", "AHV", "CloudStack KVM Hypervisor"), "kvm")
	guest(product == "RHEV Hypervisor", "RHEV")
	guest(strings.HasPrefix(product, "VMware"), "VMware")
	guest(oneOf(product, "OpenStack Compute", "OpenStack Nova"), "openstack")
	guest(bios == "Xen", "xen")
	guest(bios == "innotek GmbH", "virtualbox")
	guest(oneOf(bios, "Amazon EC2", "DigitalOcean", "Hetzner"), "kvm")
	guest(oneOf(vendor, "QEMU", "Amazon EC2", "DigitalOcean", "Google", "Scaleway", "Nutanix"), "kvm")
	guest(vendor == "KubeVirt", "KubeVirt")
	guest(vendor == "Microsoft Corporation", "VirtualPC")
	guest(vendor == "Parallels Software International Inc.", "parallels")
	guest(vendor == "OpenStack Foundation", "openstack")
	guest(product == "BHYVE", "bhyve")
}
