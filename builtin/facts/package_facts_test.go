package facts

import (
	"testing"

	troupe "github.com/troupe/troupe/sdk/go"
)

func TestPackageListings(t *testing.T) {
	for name, c := range map[string]struct {
		parse        func(string) []*troupe.Map
		output, want string
	}{
		"rpm": {parseRPM, "bash 5.1.8 9.el9 (none) x86_64\ngpg-pubkey 350d275d 6279464b 2 (none)\n",
			`[{"name":"bash","version":"5.1.8","release":"9.el9","epoch":null,"arch":"x86_64"},` +
				`{"name":"gpg-pubkey","version":"350d275d","release":"6279464b","epoch":2,"arch":null}]`},
		"apk": {parseAPK, "ca-certificates-20240705-r0\n", `[{"name":"ca-certificates","version":"20240705","release":"r0"}]`},
		"pacman": {parsePacman, "Name            : acl\nVersion         : 2.3.2-1\nArchitecture    : x86_64\nProvides        : xfsacl\n                  libacl.so=1-64\n\n",
			`[{"name":"acl","version":"2.3.2-1","arch":"x86_64","provides":["xfsacl","libacl.so"]}]`},
		"apt": {parseAPT, "amd64\n\x00installed\tlibc6\ti386\t2.36\tlibs\nconfig-files\tgone\tall\t1\tmisc\n\x00" +
			"Package files:\n 500 file:/debs stable/main i386 Packages\n     release v=12,o=Debian,a=stable\n\x00" +
			"libc6:i386:\n  Version table:\n *** 2.36 500\n        500 file:/debs stable/main i386 Packages\n        100 /var/lib/dpkg/status\n",
			`[{"name":"libc6:i386","version":"2.36","arch":"i386","category":"libs","origin":"Debian"}]`},
	} {
		if got, err := troupe.FormatJSON(c.parse(c.output)); err != nil || got != c.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, c.want)
		}
	}
}
