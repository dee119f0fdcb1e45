package rare

import troupe "github.com/troupe/troupe/sdk/go"

// makeScratch is shell code that makes a private folder, $scratch, in $place. As in Ansible that is by
// default in the user's home, since /tmp may be small or may not let a program run.
const makeScratch = `case $place in '~'|'~/'*) place=$HOME${place#?} ;; esac
for place in "$place" /var/tmp /tmp; do
	scratch=$(umask 077; mkdir -p -- "$place" 2>/dev/null && mktemp -d -- "$place/troupe-XXXXXXXX" 2>/dev/null) && break
done
[ -n "$scratch" ] || { echo "cannot make a temporary folder" >&2; exit 1; }
case $scratch in /*) ;; *) scratch=$PWD/$scratch ;; esac
`

// scratchPlace returns makeScratch's $place. It needs VariablesGet.
func scratchPlace(r *troupe.Request) string {
	if place, err := r.Variable("ansible_remote_tmp"); err == nil {
		return troupe.Str(place)
	}
	return "~/.ansible/tmp"
}
