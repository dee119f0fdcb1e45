package setup

import (
	"cmp"
	"slices"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

const osRelease = "/etc/os-release"

var distribution = &collector{
	name: "distribution", aliases: "distribution_version distribution_release distribution_major_version os_family", minimal: true,
	script: `small /etc/*-release /etc/openwrt_release /usr/lib/os-release /etc/debian_version /etc/slackware-version
[ ! -L /etc/products.d/baseproduct ] || ask "base product" readlink /etc/products.d/baseproduct
` + lsbScript,
	read: readDistribution,
}

// A system is what a host's release files say, as far as they have been read.
type system struct {
	*survey
	// os is os-release.
	os    map[string]string
	facts *troupe.Map
}

func (d system) set(suffix, value string) { d.facts.Set("distribution"+suffix, value) }

// A releaseFile refines the guess from os-release, if it recognises the text of its file.
type releaseFile struct {
	path, variety string
	recognise     func(d system, text string) bool
}

// releaseFiles is in order of precedence: a derivative often keeps its parent's file.
var releaseFiles = []releaseFile{
	{"/etc/altlinux-release", "Altlinux", namedBy("ALT", "Altlinux")},
	{"/etc/oracle-release", "OracleLinux", namedBy("Oracle Linux", "OracleLinux")},
	{"/etc/slackware-version", "Slackware", recogniseSlackware},
	{"/etc/centos-release", "CentOS", recogniseCentOS},
	{"/etc/redhat-release", "RedHat", namedBy("Red Hat", "RedHat")},
	{"/etc/openwrt_release", "OpenWrt", recogniseOpenWrt},
	{osRelease, "Amazon", recogniseAmazon},
	{"/etc/alpine-release", "Alpine", func(d system, text string) bool { d.set("", "Alpine"); d.set("_version", text); return true }},
	{"/etc/arch-release", "Archlinux", nil},
	{osRelease, "Archlinux", func(d system, text string) bool { return d.nameIf(text, "Arch Linux", "Archlinux") }},
	{osRelease, "SUSE", recogniseSUSE},
	{osRelease, "Debian", recogniseDebian},
	{"/etc/lsb-release", "Debian", recogniseDebian},
	{osRelease, "Flatcar", func(d system, _ string) bool { return d.os["ID"] == "flatcar" }},
	{osRelease, "NA", recogniseAny},
}

func readDistribution(s *survey, facts *troupe.Map) {
	d := system{s, s.settings(osRelease, "="), facts}
	if len(d.os) == 0 {
		d.os = s.settings("/usr/lib/os-release", "=")
	}
	d.guess()
	for _, file := range releaseFiles {
		if file.recognise == nil && s.has(file.path) {
			d.set("", file.variety)
		} else if text := s.text(file.path); text == "" || !file.recognise(d, text) {
			continue
		} else {
			facts.Set("distribution_file_parsed", true)
		}
		d.set("_file_path", file.path)
		d.set("_file_variety", file.variety)
		break
	}
	facts.Set("os_family", familyOf(facts.String("distribution")))
}

func (d system) guess() {
	lsb := d.settings("lsb", ":")
	id := strings.ToLower(cmp.Or(d.os["ID"], lsb["Distributor ID"]))
	name := "OtherLinux"
	if id != "" {
		name = cmp.Or(map[string]string{"amzn": "Amazon", "rhel": "Redhat", "ol": "Oracle", "opensuse-leap": "Opensuse"}[id], strings.ToUpper(id[:1])+id[1:])
	}
	banner := cmp.Or(d.text("/etc/centos-release"), d.text("/etc/redhat-release"))
	if d.has("/etc/oracle-release") {
		banner = d.text("/etc/oracle-release")
	}
	version := cmp.Or(d.os["VERSION_ID"], lsb["Release"], firstNumber(banner), firstNumber(d.os["PRETTY_NAME"]))
	switch point := d.text("/etc/debian_version"); {
	case id == "centos" && firstNumber(banner) != "":
		parts := strings.Split(firstNumber(banner), ".")
		version = strings.Join(parts[:min(2, len(parts))], ".")
	case id == "debian" && (version == "" || strings.Count(point, ".") > strings.Count(version, ".")):
		version = point
	}
	release, named := d.os["VERSION_CODENAME"]
	if !named {
		release = cmp.Or(d.os["UBUNTU_CODENAME"], inParentheses(d.os["VERSION"]), lsb["Codename"], inParentheses(banner), "NA")
	}
	d.set("", name)
	d.set("_version", cmp.Or(version, "NA"))
	d.set("_release", release)
	d.set("_major_version", cmp.Or(before(version, "."), "NA"))
}

// firstNumber returns the first word that starts with a digit.
func firstNumber(text string) string {
	for word := range strings.FieldsSeq(text) {
		if word[0] >= '0' && word[0] <= '9' {
			return word
		}
	}
	return ""
}

func inParentheses(text string) string {
	_, rest, _ := strings.Cut(text, "(")
	return before(rest, ")")
}

func (d system) nameIf(text, sign, name string) bool {
	found := strings.Contains(text, sign)
	if found {
		d.set("", name)
	}
	return found
}

// namedBy is for a file that rebuilds keep, with their own name as its first word.
func namedBy(sign, name string) func(system, string) bool {
	return func(d system, text string) bool {
		if d.nameIf(text, sign, name) {
			d.set("_file_search_string", sign)
		} else {
			d.set("", strings.Fields(text)[0])
		}
		return true
	}
}

func recogniseSlackware(d system, text string) bool {
	found := d.nameIf(text, "Slackware", "Slackware")
	if version := firstNumber(text); found && version != "" {
		d.set("_version", version)
	}
	return found
}

func recogniseCentOS(d system, text string) bool {
	if strings.Contains(text, "CentOS Stream") {
		d.set("", "CentOS")
		d.set("_release", "Stream")
		return true
	}
	return d.nameIf(text, "TencentOS Server", "TencentOS")
}

func recogniseOpenWrt(d system, text string) bool {
	if !d.nameIf(text, "OpenWrt", "OpenWrt") {
		return false
	}
	settings := d.settings("/etc/openwrt_release", "=")
	d.set("_version", cmp.Or(settings["DISTRIB_RELEASE"], d.facts.String("distribution_version")))
	d.set("_release", cmp.Or(settings["DISTRIB_CODENAME"], d.facts.String("distribution_release")))
	return true
}

func recogniseAmazon(d system, text string) bool {
	if !d.nameIf(text, "Amazon", "Amazon") {
		return false
	}
	_, minor, _ := strings.Cut(d.os["VERSION_ID"], ".")
	d.set("_minor_version", cmp.Or(minor, "NA"))
	return true
}

func recogniseSUSE(d system, text string) bool {
	text = strings.ToLower(text)
	if !strings.Contains(text, "suse") {
		return false
	}
	d.set("", d.os["NAME"])
	_, minor, _ := strings.Cut(d.os["VERSION_ID"], ".")
	if strings.Contains(text, "open") {
		d.set("_release", minor)
	} else if strings.Contains(text, "enterprise") {
		d.set("_release", cmp.Or(minor, "0"))
	}
	switch product := d.text("base product"); {
	case strings.HasSuffix(product, "SLES_SAP.prod") || d.os["VARIANT_ID"] == "sles-sap":
		d.set("", "SLES_SAP")
	case strings.HasSuffix(product, "SL-Micro.prod") || d.os["VARIANT_ID"] == "transactional":
		d.set("", "SL-Micro")
	}
	return true
}

func recogniseDebian(d system, text string) bool {
	if d.nameIf(text, "Debian", "Debian") || d.nameIf(text, "Raspbian", "Debian") {
		d.set("_release", cmp.Or(inParentheses(d.os["PRETTY_NAME"]), d.facts.String("distribution_release")))
		if _, minor, ok := strings.Cut(d.text("/etc/debian_version"), "."); ok {
			d.set("_minor_version", minor)
		}
		return true
	}
	for _, derivative := range [][2]string{
		{"Ubuntu", "Ubuntu"}, {"SteamOS", "SteamOS"}, {"Kali", "Kali"}, {"Parrot", "Parrot"}, {"Devuan", "Devuan"},
		{"Cumulus", "Cumulus Linux"}, {"Mint", "Linux Mint"}, {"UOS", "Uos"}, {"Uos", "Uos"}, {"Deepin", "Deepin"},
		{"deepin", "Deepin"}, {"LMDE", "Linux Mint Debian Edition"},
	} {
		if d.nameIf(text, derivative[0], derivative[1]) {
			return true
		}
	}
	return false
}

func recogniseAny(d system, _ string) bool {
	d.set("", cmp.Or(d.os["NAME"], d.facts.String("distribution")))
	if d.facts.String("distribution_version") == "NA" {
		d.set("_version", cmp.Or(d.os["VERSION"], "NA"))
	}
	return true
}

// families lists the members of each. Any other distribution is a family of its own.
var families = map[string]string{
	"RedHat": "RHEL,Fedora,CentOS,Scientific,SLC,Ascendos,CloudLinux,PSBM,OracleLinux,OVS,OEL,Amazon,Amzn,Virtuozzo,XenServer," +
		"Alibaba,EulerOS,openEuler,AlmaLinux,Rocky,TencentOS,EuroLinux,Kylin Linux Advanced Server,MIRACLE",
	"Debian": "Ubuntu,Raspbian,Neon,KDE neon,Linux Mint,SteamOS,Devuan,Kali,Cumulus Linux,Pop!_OS,Parrot,Pardus GNU/Linux," +
		"Uos,Deepin,OSMC,Linux Mint Debian Edition,Univention Corporate Server",
	"Suse":      "SuSE,SLES,SLED,openSUSE,openSUSE Tumbleweed,SLES_SAP,SUSE_LINUX,openSUSE Leap,ALP-Dolomite,SL-Micro,openSUSE MicroOS",
	"Archlinux": "Antergos,Manjaro",
	"Mandrake":  "Mandriva",
	"Gentoo":    "Funtoo",
}

func familyOf(name string) string {
	for family, members := range families {
		if slices.Contains(strings.Split(members, ","), name) {
			return family
		}
	}
	return name
}

// lsbScript asks once, however many collectors need the answer.
const lsbScript = `[ -n "$lsb_asked" ] || ask lsb lsb_release -a; lsb_asked=yes`

var lsb = &collector{name: "lsb", minimal: true, script: lsbScript + "; small /etc/lsb-release", read: func(s *survey, facts *troupe.Map) {
	settings, labels := s.settings("lsb", ":"), []string{"Distributor ID", "Description", "Release", "Codename"}
	if len(settings) == 0 {
		settings, labels = s.settings("/etc/lsb-release", "="), []string{"DISTRIB_ID", "DISTRIB_DESCRIPTION", "DISTRIB_RELEASE", "DISTRIB_CODENAME"}
	}
	described := troupe.MapOf()
	for i, name := range []string{"id", "description", "release", "codename"} {
		if value, ok := settings[labels[i]]; ok {
			described.Set(name, value)
		}
	}
	if described.Has("release") {
		described.Set("major_release", before(described.String("release"), "."))
	}
	facts.Set("lsb", described)
}}
