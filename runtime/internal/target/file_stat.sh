# Describes files with one stat and one checksum utility for all of them.
local follow sum i found plain file access above
follow=$1 sum=$2
shift 2
i=0 found= plain=
for file do
	i=$((i + 1))
	if [ -e "$file" ] || { [ -z "$follow" ] && [ -L "$file" ]; }; then
		found="$found \"\${$i}\""
		access=
		[ -r "$file" ] && access=r && [ -f "$file" ] && plain="$plain \"\${$i}\""
		[ -w "$file" ] && access=${access}w
		[ -x "$file" ] && access=${access}x
		printf %s "${mark}n$file${mark}a$access"
		[ -L "$file" ] && printf %sl "$mark" && LC_ALL=C readlink "$file"
		[ -e /sys/fs/selinux/enforce ] && printf %sz "$mark" && LC_ALL=C stat $follow -c %C "$file"
	else
		above=${file%/*}
		while [ -n "$above" ] && [ "$above" != . ] && [ ! -e "$above" ]; do above=${above%/*}; done
		[ -d "$above" ] && [ ! -x "$above" ] && printf %s "${mark}d$file"
	fi
done
[ -n "$found" ] || return 0
eval "LC_ALL=C stat $follow -c \"\$format\" $found"
i=$?
[ -n "$sum" ] && [ -n "$plain" ] || return "$i"
printf %sc "$mark"
eval "LC_ALL=C $sum $plain"
