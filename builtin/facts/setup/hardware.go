package setup

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var hardware = &collector{
	name: "hardware", aliases: "processor processor_cores processor_count mounts devices", requires: []*collector{platform},
	script: "large /proc/cpuinfo /proc/meminfo /proc/sysinfo; small /proc/uptime; ask nproc env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc\n" +
		firmwareScript + devicesScript + mountsScript,
	read: func(s *survey, facts *troupe.Map) {
		readProcessors(s, facts)
		readMemory(s, facts)
		readFirmware(s, facts)
		readDevices(s, facts)
		if s.has("/proc/uptime") {
			facts.Set("uptime_seconds", number(before(s.text("/proc/uptime"), ".")))
		}
		readVolumes(s, facts)
		readMounts(s, facts)
	},
}

func readProcessors(s *survey, facts *troupe.Map) {
	if !s.has("/proc/cpuinfo") {
		return
	}
	described, sockets := []any{}, map[string]bool{}
	threads, cores, siblings := 0, 1, 0
	for _, line := range s.lines("/proc/cpuinfo") {
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if slices.Contains([]string{"processor", "Processor", "vendor_id", "Vendor", "model name", "cpu"}, key) {
			described = append(described, value)
		}
		switch key {
		case "processor":
			threads++
		case "# processors":
			cores, threads = max(1, number(value)), 1
		case "physical id":
			sockets[value] = true
		case "cpu cores":
			cores = max(1, number(value))
		case "siblings":
			siblings = number(value)
		case "flags":
			if !facts.Has("flags") {
				facts.Set("flags", strings.Fields(value))
			}
		}
	}
	// Where the kernel names no sockets, as on ARM, each processor counts as one.
	count, perCore := cmp.Or(len(sockets), threads), max(1, siblings/cores)
	facts.Set("processor", described).Set("processor_count", count).Set("processor_cores", cores)
	facts.Set("processor_threads_per_core", perCore).Set("processor_vcpus", count*cores*perCore)
	facts.Set("processor_nproc", cmp.Or(number(s.text("nproc")), threads))
}

func readMemory(s *survey, facts *troupe.Map) {
	if !s.has("/proc/meminfo") {
		return
	}
	info := s.settings("/proc/meminfo", ":")
	megabytes := func(name string) int { return number(before(info[name], " ")) / 1024 }
	total, free, swap, swapFree := megabytes("MemTotal"), megabytes("MemFree"), megabytes("SwapTotal"), megabytes("SwapFree")
	reclaimable := free + megabytes("Cached") + megabytes("Buffers")
	facts.Set("memtotal_mb", total).Set("memfree_mb", free).Set("swaptotal_mb", swap).Set("swapfree_mb", swapFree)
	facts.Set("memory_mb", troupe.MapOf(
		"real", troupe.MapOf("total", total, "used", total-free, "free", free),
		"nocache", troupe.MapOf("free", reclaimable, "used", total-reclaimable),
		"swap", troupe.MapOf("total", swap, "free", swapFree, "used", swap-swapFree, "cached", megabytes("SwapCached"))))
}

const dmi = "/sys/devices/virtual/dmi/id/"

// firmwareFacts has each fact with its file in sysfs and its keyword for dmidecode.
var firmwareFacts = [][3]string{
	{"bios_date", "bios_date", "bios-release-date"},
	{"bios_vendor", "bios_vendor", "bios-vendor"},
	{"bios_version", "bios_version", "bios-version"},
	{"board_asset_tag", "board_asset_tag", "baseboard-asset-tag"},
	{"board_name", "board_name", "baseboard-product-name"},
	{"board_serial", "board_serial", "baseboard-serial-number"},
	{"board_vendor", "board_vendor", "baseboard-manufacturer"},
	{"board_version", "board_version", "baseboard-version"},
	{"chassis_asset_tag", "chassis_asset_tag", "chassis-asset-tag"},
	{"chassis_serial", "chassis_serial", "chassis-serial-number"},
	{"chassis_vendor", "chassis_vendor", "chassis-manufacturer"},
	{"chassis_version", "chassis_version", "chassis-version"},
	{"form_factor", "chassis_type", "chassis-type"},
	{"product_name", "product_name", "system-product-name"},
	{"product_serial", "product_serial", "system-serial-number"},
	{"product_uuid", "product_uuid", "system-uuid"},
	{"product_version", "product_version", "system-version"},
	{"system_vendor", "sys_vendor", "system-manufacturer"},
}

var firmwareScript = func() string {
	var files, keywords string
	for _, fact := range firmwareFacts {
		files, keywords = files+" "+dmi+fact[1], keywords+" "+fact[2]
	}
	return "if [ -e " + dmi + "product_name ]; then small" + files + "\nelif has dmidecode; then for f in" + keywords +
		`; do value=$(dmidecode -s $f) && key "dmidecode $f" && echo "$value"; done; fi` + "\n"
}()

// chassisTypes are those of SMBIOS, by number.
const chassisTypes = "Unknown,Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook," +
	"Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,Expansion Chassis," +
	"Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,Sealed-case PC,Multi-system," +
	"CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,IoT Gateway,Embedded PC,Mini PC,Stick PC"

func readFirmware(s *survey, facts *troupe.Map) {
	for _, fact := range firmwareFacts {
		decoded := slices.DeleteFunc(s.lines("dmidecode "+fact[2]), func(line string) bool { return strings.HasPrefix(line, "#") })
		facts.Set(fact[0], cmp.Or(s.text(dmi+fact[1]), strings.Join(decoded, ""), "NA"))
	}
	if kind, err := strconv.Atoi(s.text(dmi + "chassis_type")); err == nil {
		facts.Set("form_factor", "unknown ("+strconv.Itoa(kind)+")")
		if names := strings.Split(chassisTypes, ","); kind >= 0 && kind < len(names) {
			facts.Set("form_factor", names[kind])
		}
	}
	if mainframe := s.settings("/proc/sysinfo", ":"); len(mainframe) > 0 {
		facts.Set("system_vendor", mainframe["Manufacturer"]).Set("product_name", mainframe["Type"])
		facts.Set("product_serial", strings.TrimLeft(mainframe["Sequence Code"], "0"))
	}
}
