# Describes files with one stat and one checksum utility for all of them.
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
		[ -L "$file" ] && printf %sl "$mark" && readlink "$file"
		[ -e /sys/fs/selinux/enforce ] && printf %sz "$mark" && stat $follow -c %C "$file"
	else
		above=${file%/*}
		while [ -n "$above" ] && [ "$above" != . ] && [ ! -e "$above" ]; do above=${above%/*}; done
		[ -d "$above" ] && [ ! -x "$above" ] && printf %s "${mark}d$file"
	fi
done
[ -n "$found" ] || exit 0
[ -n "$sum" ] && [ -n "$plain" ] || eval "exec stat $follow -c \"\$format\" $found"
eval "stat $follow -c \"\$format\" $found"
printf %sc "$mark"
eval "exec $sum $plain"
