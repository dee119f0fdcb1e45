package network

import (
	"strings"

	"github.com/troupe/troupe/builtin/internal/managed"
	"github.com/troupe/troupe/builtin/internal/web"
	troupe "github.com/troupe/troupe/sdk/go"
)

// httpOptions returns a module's own options with those that uri and get_url share.
func httpOptions(own ...troupe.Option) []troupe.Option {
	return managed.Options(append(own, []troupe.Option{
		{Name: "url", Required: true, Description: "An http, https, ftp or file URL."},
		{Name: "url_password", Aliases: []string{"password"}, NoLog: true, Description: "The password for basic or digest authentication."},
		{Name: "force_basic_auth", Type: "bool", Default: false, Description: "Send the password without waiting for a challenge."},
		{Name: "use_netrc", Type: "bool", Default: true, Description: "Without a user name, take the account from ~/.netrc or $NETRC."},
		{Name: "use_gssapi", Type: "bool", Default: false, Description: "Kerberos is not supported: true fails the task."},
		{Name: "http_agent", Default: "ansible-httpget", Description: "The User-Agent header."},
		{Name: "unredirected_headers", Type: "list", Elements: "str", Default: []any{}, Description: "Headers to send to the first URL only."},
		{Name: "decompress", Type: "bool", Default: true, Description: "Undo a Content-Encoding of gzip."},
		{Name: "use_proxy", Type: "bool", Default: true, Description: "Heed the proxy that the environment names."},
		{Name: "validate_certs", Type: "bool", Default: true, Description: "Refuse a certificate that the host does not trust."},
		{Name: "client_cert", Type: "path", Description: "A PEM file on the host with the client's certificate, and perhaps its key."},
		{Name: "client_key", Type: "path", Description: "A PEM file on the host with the client's key."},
		{Name: "ciphers", Type: "list", Elements: "str", Description: "The TLS ciphers to offer, by OpenSSL's names. It takes curl or wget."},
	}...)...)
}

// requestOf reads the options of a request. Unless force is set, the server is asked for the content
// only if it is newer than the file known, which may be nil.
func requestOf(r *troupe.Request, force bool, known *troupe.File) (q web.Request, err error) {
	args := r.Args
	if args.Bool("use_gssapi") {
		return q, troupe.Fail("the option use_gssapi is not supported")
	}
	headers := troupe.MapOf("User-Agent", args.String("http_agent"))
	if force {
		headers.Set("Cache-Control", "no-cache")
	} else if known != nil {
		var since string
		since, err = r.FormatTime("%a, %d %b %Y %H:%M:%S GMT", known.Modified, true)
		headers.Set("If-Modified-Since", since)
	}
	for name, value := range args.Map("headers").All() {
		web.SetHeader(headers, troupe.Str(name), troupe.Str(value))
	}
	return web.Request{
		HTTPRequest: troupe.HTTPRequest{
			URL: args.String("url"), Headers: headers, Decompress: args.Bool("decompress"), Timeout: args.Float("timeout"),
			Insecure: !args.Bool("validate_certs"), CAPath: args.String("ca_path"), ClientCert: args.String("client_cert"),
			ClientKey: args.String("client_key"), Ciphers: strings.Join(args.Strings("ciphers"), ":"),
			UnixSocket: args.String("unix_socket"), NoProxy: !args.Bool("use_proxy"),
		},
		Username: args.String("url_username"), Password: args.String("url_password"), ForceBasicAuth: args.Bool("force_basic_auth"),
		NoNetrc: !args.Bool("use_netrc"), Redirects: args.String("follow_redirects"), Unredirected: args.Strings("unredirected_headers"),
	}, err
}

func isFolder(file *troupe.File) bool { return file != nil && file.Type == "directory" }

func inFolder(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }
