# Makes one request with curl or GNU wget. The input is the tool's configuration, an empty line and
# the body. The response's body goes to stdout or $save, and its head to stderr.
tool=$1 from=$2 save=$3 sends=$4
command -v "$tool" >/dev/null || exit 127
[ "$tool" = curl ] || wget --version 2>/dev/null | grep -q '^GNU Wget 1' || exit 127
folder=$(mktemp -d) || exit 126
trap 'rm -rf "$folder"' EXIT
trap '[ ! -f "$save" ] || rm -f -- "$save"; exit 126' HUP INT TERM PIPE
config=
while IFS= read -r line && [ -n "$line" ]; do
	config="$config$line
"
done
if [ -n "$sends" ] && [ -z "$from" ]; then
	from=$folder/body
	cat >"$from" || exit 126
fi
[ -z "$save" ] || exec >"$save"
if [ "$tool" = curl ]; then
	printf %s "$config" | curl -q --config - --dump-header "$folder/head" ${from:+--data-binary "@$from"} || exit
	cat "$folder/head" >&2
else
	# The URL is the configuration's first line, as a comment.
	printf %s "$config" >"$folder/config" && sed -n '1s/^#//p' "$folder/config" |
		wget --config="$folder/config" --input-file=- --output-document=- ${from:+"--body-file=$from"}
fi
