package setup

import (
	"cmp"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// mountsScript asks each file system that may hang in a process of its own, so that they all share
// one time limit and spare the others.
const mountsScript = `table=/etc/mtab; [ -e $table ] || table=/proc/mounts
table=$(cat $table); key mounts; printf '%s\n' "$table"
! has findmnt || large /proc/self/mountinfo
patiently uuids lsblk --list --noheadings --paths --output NAME,UUID --exclude 2
key sizes
printf '%s\n' "$table" | {
	measure() { bounded stat -f -c '%S %s %b %a %c %d %n' "$@"; [ $? -le 1 ] || printf 'late %s\n' "$@"; }
	set --
	while read -r device point kind rest; do
		case $device in /* | \\* | *:/*) ;; *) continue ;; esac
		case $point in *\\*) point=$(printf "$(printf %s "$point" | sed 's/%/%%/g')") ;; esac
		case $kind in nfs* | cifs | smb* | fuse* | ceph | glusterfs | 9p) measure "$point" & ;; *) set -- "$@" "$point" ;; esac
	done
	[ $# = 0 ] || measure "$@"
	wait
}
`

func readMounts(s *survey, facts *troupe.Map) {
	uuids, bound := map[string]string{}, map[string]bool{}
	for _, row := range s.rows("uuids", 2) {
		uuids[row[0]] = row[1]
	}
	for _, row := range s.rows("/proc/self/mountinfo", 5) {
		bound[row[4]] = bound[row[4]] || row[3] != "/"
	}
	sizes := mountSizes(s)
	mounts := troupe.MapOf() // by mount point, where a later mount hides an earlier one
	for _, row := range s.rows("mounts", 6) {
		device, point, options := unescape(row[0]), unescape(row[1]), unescape(row[3])
		if !strings.ContainsAny(device[:1], `/\`) && !strings.Contains(device, ":/") || row[2] == "none" {
			continue
		}
		if bound[row[1]] && !strings.Contains(options, "bind") {
			options += ",bind"
		}
		mount := troupe.MapOf("mount", point, "device", device, "fstype", row[2], "options", options, "dump", number(row[4]), "passno", number(row[5]))
		mounts.Set(point, mount.Update(sizes[point]).Set("uuid", cmp.Or(uuids[device], "N/A")))
	}
	visible := []any{}
	for _, mount := range mounts.All() {
		visible = append(visible, mount)
	}
	facts.Set("mounts", visible)
}

func mountSizes(s *survey) map[string]*troupe.Map {
	sizes := map[string]*troupe.Map{}
	for _, line := range s.lines("sizes") {
		if point, late := strings.CutPrefix(line, "late "); late && sizes[point] == nil {
			s.r.Warn("Timeout exceeded when getting mount info for " + point)
			sizes[point] = troupe.MapOf("note", "Could not get extra information due to timeout")
		} else if f := strings.SplitN(line, " ", 7); !late && len(f) == 7 {
			unit, blocks, available, inodes, spare := number(f[0]), number(f[2]), number(f[3]), number(f[4]), number(f[5])
			sizes[f[6]] = troupe.MapOf("size_total", unit*blocks, "size_available", unit*available,
				"block_size", number(f[1]), "block_total", blocks, "block_available", available, "block_used", blocks-available,
				"inode_total", inodes, "inode_available", spare, "inode_used", inodes-spare)
		}
	}
	return sizes
}

// unescape reads the octal escapes with which the kernel writes spaces and backslashes.
func unescape(field string) string {
	var plain []byte
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+3 < len(field) {
			if code, err := strconv.ParseUint(field[i+1:i+4], 8, 8); err == nil {
				plain, i = append(plain, byte(code)), i+3
				continue
			}
		}
		plain = append(plain, field[i])
	}
	return string(plain)
}
