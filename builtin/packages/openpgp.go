package packages

import (
	"encoding/base64"
	"slices"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

const armorStart = "-----BEGIN PGP PUBLIC KEY BLOCK-----"

func isArmored(key []byte) bool { return strings.Contains(string(key), armorStart) }

// dearmor returns the packets of all blocks in a key's text.
func dearmor(key []byte) (packets []byte, err error) {
	if !isArmored(key) {
		return key, nil
	}
	for _, block := range strings.Split(string(key), armorStart)[1:] {
		block, _, _ = strings.Cut(block, "-----END")
		var encoded []byte
		for line := range strings.Lines(block) {
			// Headers have a colon, and the line of the checksum is =XXXX.
			if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != 5 || line[0] != '=') {
				encoded = append(encoded, line...)
			}
		}
		if packets, err = base64.StdEncoding.AppendDecode(packets, encoded); err != nil {
			return nil, errNoKey
		}
	}
	return packets, nil
}

var errNoKey = troupe.Fail("it is not an OpenPGP public key")

// nextPacket follows RFC 9580, section 4.2.
func nextPacket(data []byte) (tag byte, body, rest []byte, err error) {
	if len(data) < 2 || data[0]&0x80 == 0 {
		return 0, nil, nil, errNoKey
	}
	tag, rest = data[0]&0x3f, data[1:]
	width, size := 1, 0
	switch {
	case data[0]&0x40 == 0:
		tag, width = tag>>2, 1<<(tag&3)
	case rest[0] == 255:
		width, rest = 4, rest[1:]
	case rest[0] >= 192:
		width, size = 2, 192-192<<8
	}
	if width > 4 || width > len(rest) {
		return 0, nil, nil, errNoKey
	}
	for i, c := range rest[:width] {
		size += int(c) << (8 * (width - 1 - i))
	}
	if rest = rest[width:]; size > len(rest) {
		return 0, nil, nil, errNoKey
	}
	return tag, rest[:size], rest[size:], nil
}

// A publicKey is named in upper-case hex.
type publicKey struct {
	fingerprint, id string
	subkey          bool
}

// publicKeys lists the keys and subkeys in a file, armored or not. The first is a primary key.
func publicKeys(r *troupe.Request, file []byte) (keys []publicKey, err error) {
	const primaryTag, subkeyTag = 6, 14
	data, err := dearmor(file)
	for err == nil && len(data) > 0 {
		var tag byte
		var body []byte
		if tag, body, data, err = nextPacket(data); tag != primaryTag && tag != subkeyTag || len(body) == 0 {
			continue
		}
		size, key := len(body), publicKey{subkey: tag == subkeyTag}
		switch body[0] {
		case 4:
			key.fingerprint, err = r.Hash("sha1", slices.Concat([]byte{0x99, byte(size >> 8), byte(size)}, body))
			key.id = key.fingerprint[max(0, len(key.fingerprint)-16):]
		case 6:
			key.fingerprint, err = r.Hash("sha256", slices.Concat([]byte{0x9b, byte(size >> 24), byte(size >> 16), byte(size >> 8), byte(size)}, body))
			key.id = key.fingerprint[:min(16, len(key.fingerprint))]
		default:
			return nil, troupe.Fail("OpenPGP keys of version ", int(body[0]), " are not supported")
		}
		keys = append(keys, publicKey{strings.ToUpper(key.fingerprint), strings.ToUpper(key.id), key.subkey})
	}
	if err == nil && (len(keys) == 0 || keys[0].subkey) {
		err = errNoKey
	}
	return keys, err
}

// keyID returns an id or fingerprint in upper case without 0x, or "" if text is none.
func keyID(text string) string {
	id := strings.TrimPrefix(strings.ToUpper(text), "0X")
	if len(id) != 8 && len(id) < 16 || strings.Trim(id, digits+"ABCDEF") != "" {
		return ""
	}
	return id
}
