package web

import (
	"strconv"
	"strings"
)

// URL is an address in its parts, each as written. net/url would bring fmt into the guest.
type URL struct {
	Scheme, Account string
	// Host has the port, if one is given, and Query its question mark.
	Host, Path, Query string
}

// ParseURL takes an address apart and drops its fragment. What has no scheme is all Path and Query.
func ParseURL(text string) URL {
	var u URL
	text, _, _ = strings.Cut(strings.TrimSpace(text), "#")
	if i := strings.IndexByte(text, '?'); i >= 0 {
		text, u.Query = text[:i], text[i:]
	}
	if scheme, rest, ok := strings.Cut(text, ":"); ok && !strings.Contains(scheme, "/") {
		u.Scheme, text = strings.ToLower(scheme), rest
	}
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		u.Host, _, _ = strings.Cut(rest, "/")
		text = rest[len(u.Host):]
		if i := strings.LastIndexByte(u.Host, '@'); i >= 0 {
			u.Account, u.Host = u.Host[:i], u.Host[i+1:]
		}
	}
	u.Path = text
	return u
}

func (u URL) String() string {
	if u.Account != "" {
		return u.Scheme + "://" + u.Account + "@" + u.Host + u.Path + u.Query
	}
	return u.Scheme + "://" + u.Host + u.Path + u.Query
}

// Hostname returns the host in lower case, without port or brackets.
func (u URL) Hostname() string {
	host := strings.ToLower(u.Host)
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		host = host[:i]
	}
	return strings.Trim(host, "[]")
}

// FileName returns the last part of the path, or index.html.
func (u URL) FileName() string {
	if name := u.Path[strings.LastIndexByte(u.Path, '/')+1:]; name != "" {
		return name
	}
	return "index.html"
}

// Resolve returns where a reference leads from u.
func (u URL) Resolve(reference string) URL {
	to := ParseURL(reference)
	if to.Scheme != "" {
		return to
	}
	if to.Scheme = u.Scheme; to.Host != "" {
		return to
	}
	to.Account, to.Host = u.Account, u.Host
	switch {
	case to.Path == "" && to.Query == "":
		return u
	case to.Path == "":
		to.Path = u.Path
	case to.Path[0] != '/':
		to.Path = "/" + strings.TrimPrefix(u.Path[:strings.LastIndexByte(u.Path, '/')+1], "/") + to.Path
	}
	var kept []string
	segments := strings.Split(strings.TrimPrefix(to.Path, "/"), "/")
	for i, segment := range segments {
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
		} else if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	to.Path = "/" + strings.Join(kept, "/")
	return to
}

// Escape writes each byte as %XX, but for letters, digits and those in safe.
func Escape(text, safe string) string {
	const hex = "0123456789ABCDEF"
	var escaped []byte
	for _, c := range []byte(text) {
		if c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || strings.IndexByte(safe, c) >= 0 {
			escaped = append(escaped, c)
		} else {
			escaped = append(escaped, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(escaped)
}

// Unescape replaces each %XX.
func Unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		plain = append(plain, c)
	}
	return string(plain)
}
