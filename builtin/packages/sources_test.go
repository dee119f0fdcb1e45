package packages

import (
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"

	troupe "github.com/troupe/troupe/sdk/go"
)

func TestSourceEditsKeepOtherBytes(t *testing.T) {
	const others = "# caf\xe9\r\ndeb   http://other x  main\r\n"
	for _, test := range []struct {
		before, after string
		present       bool
	}{
		{others + "#deb  a b # why\n" + others, others + "deb a b # why\n" + others, true},
		{others + "deb  a b", others + "deb  a b", true},
		{others + "deb a b\n# deb a b\n", others + "# deb a b\n", false},
	} {
		if got, _ := editSources(test.before, "deb a b", test.present); got != test.after {
			t.Errorf("%q became %q, want %q", test.before, got, test.after)
		}
	}
}

func TestRepoFileKeepsItsBytes(t *testing.T) {
	const content = "# head\n[a]\nName=A\r\n; why\nbaseurl = x\n  y\n\n# about b\n[b]\n"
	sections, joined := parseRepoFile(content), ""
	for _, section := range sections {
		joined += section.text + section.after
	}
	if canonical := canonicalRepoFile(sections); joined != content || canonical != "[a]\nbaseurl = x\ny\nname = A\n\n[b]\n\n" {
		t.Errorf("got %q, which means %q", joined, canonical)
	}
}

// keyPacket is a primary key of version 4 in the new framing, with its fingerprint.
func keyPacket(material string) (packet, fingerprint string) {
	body := "\x04" + material
	sum := sha1.Sum([]byte("\x99\x00" + string([]byte{byte(len(body))}) + body))
	return "\xc6" + string([]byte{byte(len(body))}) + body, strings.ToUpper(hex.EncodeToString(sum[:]))
}

// launchpad stands in for the host: it answers as Launchpad and its key server, and records what is written.
func launchpad(fingerprint, key string, written *string) *troupe.Request {
	var body string
	return &troupe.Request{Handler: func(op string, m *troupe.Map, data []byte) (any, []byte, error) {
		switch op {
		case "hash":
			sum := sha1.Sum(data)
			return hex.EncodeToString(sum[:]), nil, nil
		case "target.http":
			if body = key; strings.HasSuffix(m.String("url"), "/~owner/+archive/name") {
				body = `{"signing_key_fingerprint": "` + fingerprint + `"}`
			}
			return troupe.MapOf("status", 200, "handle", 1, "size", len(body)), nil, nil
		case "blob.read":
			return nil, []byte(body), nil
		case "target.write":
			*written = string(data)
			return troupe.MapOf("file", troupe.MapOf()), nil, nil
		}
		return troupe.MapOf(), nil, nil
	}}
}

func TestPPAKeyMustBeTheOneThatLaunchpadNames(t *testing.T) {
	named, fingerprint := keyPacket("named")
	other, _ := keyPacket("other")
	for packets, accepted := range map[string]bool{named: true, other: false, named + other: false, named[:4]: false, "": false} {
		key := armorStart + "\nComment: a\n\n" + base64.StdEncoding.EncodeToString([]byte(packets)) + "\n=AAAA\n-----END PGP PUBLIC KEY BLOCK-----\n"
		var written string
		err := addPPAKey(launchpad(fingerprint, key, &written), "owner", "name", "/key.asc")
		if (err == nil) != accepted || (written == key) != accepted {
			t.Errorf("the packets %q gave %v, and %q was written", packets, err, written)
		}
	}
}
