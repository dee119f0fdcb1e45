package hostcall

import (
	"testing"

	"github.com/troupe/troupe/runtime/internal/value"
)

func TestEncodingsByPythonsNames(t *testing.T) {
	convert := func(call func(*invocation, *message) (any, error), name, data string) (string, error) {
		response, err := call(nil, &message{fields: value.MapOf("encoding", name), data: []byte(data)})
		converted, _ := response.(withData)
		return string(converted.data), err
	}
	for _, c := range [][3]string{
		{"UTF-8", "a\xff", "a\xff"}, {"utf-8-sig", "a", "\xef\xbb\xbfa"}, {"latin-1", "é", "\xe9"}, {"iso8859_15", "€", "\xa4"},
		{"cp1252", "€", "\x80"}, {"utf-16", "a", "\xff\xfea\x00"}, {"utf_16_be", "a", "\x00a"}, {"ascii", "a", "a"},
		{"koi8_r", "я", "\xd1"}, {"euc_jp", "あ", "\xa4\xa2"}, {"cp437", "é", "\x82"},
	} {
		if got, err := convert(encodeText, c[0], c[1]); err != nil || got != c[2] {
			t.Errorf("%q in %s is %q, %v", c[1], c[0], got, err)
		}
		if got, err := convert(decodeText, c[0], c[2]); err != nil || got != c[1] {
			t.Errorf("%q from %s is %q, %v", c[2], c[0], got, err)
		}
	}
	if _, err := convert(encodeText, "ascii", "é"); err == nil {
		t.Error("é was encoded in ASCII")
	}
	if _, err := convert(decodeText, "ascii", "\xe9"); err == nil {
		t.Error("a high byte was decoded as ASCII")
	}
	if _, err := convert(decodeText, "klingon", ""); err == nil {
		t.Error("an unknown encoding was accepted")
	}
}
