package hostcall

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// findEncoding takes Python's names as well as IANA's. It returns nil for UTF-8, in which bytes that
// are not valid pass unchanged.
func findEncoding(name string) (encoding.Encoding, error) {
	lower := strings.ToLower(name)
	switch bare := strings.NewReplacer("-", "", "_", "", " ", "").Replace(lower); bare {
	case "utf8", "u8":
		return nil, nil
	case "utf8sig":
		return unicode.UTF8BOM, nil
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), nil
	case "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), nil
	case "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), nil
	case "latin9":
		return charmap.ISO8859_15, nil
	case "cp273", "ibm273", "cp500", "ibm500":
		return ebcdic(ebcdicPages[bare[len(bare)-3:]]), nil
	default:
		spelt := strings.NewReplacer("cp125", "windows-125", "iso8859", "iso-8859-", "utf16", "utf-16", "koi8", "koi8-", "euc", "euc-",
			"ascii", "us-ascii", "sjis", "shift_jis", "cp932", "shift_jis", "cp949", "euc-kr", "gb2312", "gbk").Replace(bare)
		for _, candidate := range []string{lower, bare, spelt} {
			if found, _ := ianaindex.IANA.Encoding(candidate); found != nil {
				return found, nil
			}
		}
	}
	return nil, errorf(codeFailed, "unknown encoding: %s", name)
}

func encodeText(_ *invocation, m *message) (any, error) {
	name := m.required("encoding")
	found, err := findEncoding(name)
	if found == nil {
		return withData{data: m.data}, err
	}
	data, err := found.NewEncoder().Bytes(m.data)
	if err != nil {
		return nil, errorf(codeFailed, "'%s' codec can't encode a character of the text", name)
	}
	return withData{data: data}, nil
}

// decodeText refuses what it could not give back, where a decoder would put a replacement character.
func decodeText(_ *invocation, m *message) (any, error) {
	name := m.required("encoding")
	found, err := findEncoding(name)
	if found == nil {
		return withData{data: m.data}, err
	}
	text, err := found.NewDecoder().Bytes(m.data)
	if err == nil && strings.Contains(string(text), "\uFFFD") {
		if again, _ := found.NewEncoder().Bytes(text); string(again) != string(m.data) {
			err = encoding.ErrInvalidUTF8
		}
	}
	if err != nil {
		return nil, errorf(codeFailed, "'%s' codec can't decode a byte of the text", name)
	}
	return withData{data: text}, nil
}
