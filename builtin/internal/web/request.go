// Package web fetches URLs from a target as Ansible's modules do: with redirects, cookies,
// authentication, file URLs and its messages. It needs TargetNetwork, TargetExec and TargetRead, and
// TargetWrite to save a file.
package web

import (
	"cmp"
	"slices"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// Request is a request with what Do adds to the host's single exchange.
type Request struct {
	troupe.HTTPRequest
	// Username and Password answer a challenge of the URL's host, or with ForceBasicAuth are sent at once.
	Username, Password string
	ForceBasicAuth     bool
	NoNetrc            bool
	// Redirects is urllib2 (the default), all, safe or none.
	Redirects string
	// Unredirected names the headers that only the first URL gets.
	Unredirected []string
}

// NoAnswer is the Status of a request that no server answered.
const NoAnswer = -1

// Response is the end of a request.
type Response struct {
	// Its Status is 0 for a file or FTP URL.
	troupe.HTTPResponse
	// URL is where the content came from, or for a failure the request's.
	URL     string
	Message string
	Cookies []Cookie
}

// OK reports whether the content is what was asked for.
func (p *Response) OK() bool { return p.Status == 0 || p.Status/100 == 2 }

func (p *Response) values(name string) (values []string) {
	for _, header := range p.Headers {
		if strings.EqualFold(header[0], name) {
			values = append(values, header[1])
		}
	}
	return values
}

// Header returns the values of a header, joined.
func (p *Response) Header(name string) string { return strings.Join(p.values(name), ", ") }

// FileName returns a name for the content, which cannot lead out of a folder.
func (p *Response) FileName() string {
	name := Parameters(p.Header("Content-Disposition"), ';')["filename"]
	if name = cmp.Or(name[strings.LastIndexByte(name, '/')+1:], ParseURL(p.URL).FileName()); name == "." || name == ".." {
		return "index.html"
	}
	return name
}

// SetHeader replaces a header, whatever the case of its name. A nil value removes it.
func SetHeader(headers *troupe.Map, name string, value any) {
	headers.Delete(headerKey(headers, name))
	if value != nil {
		headers.Set(name, value)
	}
}

// HasHeader reports whether a header is set, whatever the case of its name.
func HasHeader(headers *troupe.Map, name string) bool { return headers.Has(headerKey(headers, name)) }

func headerKey(headers *troupe.Map, name string) any {
	for key := range headers.All() {
		if strings.EqualFold(troupe.Str(key), name) {
			return key
		}
	}
	return name
}

// Do makes a request. That no server answers is not an error but a Response with NoAnswer.
func Do(r *troupe.Request, q Request) (*Response, error) {
	at := ParseURL(q.URL)
	q.Method, q.Headers = cmp.Or(q.Method, "GET"), troupe.MapOf().Update(q.Headers)
	var response *Response
	var err error
	switch at.Scheme {
	case "":
		return nil, troupe.Fail("unknown url type: ", troupe.Repr(q.URL))
	case "file":
		response, err = q.readFile(r, Unescape(at.Path))
	case "http", "https", "ftp":
		response, err = q.follow(r, at)
	default:
		err = troupe.Fail("unknown url type: ", at.Scheme)
	}
	if code := troupe.Code(err); code == troupe.CodeDenied || code == troupe.CodeUnsupported {
		return nil, err
	} else if err != nil {
		response = &Response{HTTPResponse: troupe.HTTPResponse{Status: NoAnswer}, Message: failureMessage(err)}
	}
	if !response.OK() || response.URL == "" {
		response.URL = q.URL
	}
	if response.Message == "" && response.OK() {
		response.Message = "OK (" + cmp.Or(response.Header("Content-Length"), "unknown") + " bytes)"
	} else if response.Message == "" {
		response.Message = "HTTP Error " + troupe.Str(response.Status) + ": " + response.Reason
	}
	return response, nil
}

// codeMalformed marks a URL that cannot be sent.
const codeMalformed = "malformed"

// failureMessage uses Python's words, for which playbooks look.
func failureMessage(err error) string {
	reason := err.Error()
	switch troupe.Code(err) {
	case codeMalformed:
		return "An unknown error occurred: " + reason
	case troupe.CodeTimeout:
		return "Connection failure: timed out"
	case troupe.CodeRefused:
		reason = "[Errno 111] Connection refused"
	case troupe.CodeUnknownHost:
		reason = "[Errno -2] Name or service not known"
	case troupe.CodeCertificate:
		reason = "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: " + reason
	}
	return "Request failed: <urlopen error " + reason + ">"
}

func (q *Request) readFile(r *troupe.Request, path string) (*Response, error) {
	var content troupe.Content
	var err error
	if q.SaveTo == "" {
		content, err = r.Target().Download(path)
	} else if content.File, err = r.Target().Stat(path, troupe.Stating{Follow: true}); content.File != nil {
		_, err = r.Target().Write(q.SaveTo, nil, troupe.Writing{From: path})
	}
	if troupe.Code(err) == troupe.CodeNotFound || err == nil && content.File == nil {
		err = troupe.Fail("[Errno 2] No such file or directory: ", troupe.Repr(path))
	}
	if err != nil {
		return nil, err
	}
	return &Response{HTTPResponse: troupe.HTTPResponse{Body: content.Blob, Headers: [][2]string{{"Content-Length", troupe.Str(content.File.Size)}}}}, nil
}

// Python's limits on redirects: in all, and to one URL.
const maxRedirects, maxRepeats = 10, 4

func (q *Request) follow(r *troupe.Request, at URL) (*Response, error) {
	if at.Account != "" && at.Scheme != "ftp" {
		if q.Username == "" {
			username, password, _ := strings.Cut(at.Account, ":")
			q.Username, q.Password = Unescape(username), Unescape(password)
		}
		at.Account = ""
	}
	if path := at.Path + at.Query; strings.Contains(path, " ") {
		return nil, &troupe.Error{Code: codeMalformed, Message: "URL can't contain control characters. " + troupe.Repr(path) + " (found at least ' ')"}
	}
	if q.Username != "" && q.ForceBasicAuth && !HasHeader(q.Headers, "Authorization") {
		q.Headers.Set("Authorization", basic(q.Username, q.Password))
	}
	origin, visits := at.Host, map[string]int{}
	var jar []Cookie
	for {
		response, err := q.authenticated(r, at, at.Host == origin, &jar)
		if err != nil {
			return nil, err
		}
		response.URL, response.Cookies = at.String(), jar
		location := cmp.Or(response.Header("Location"), response.Header("URI"))
		next := at.Resolve(Escape(location, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"))
		if location == "" || !q.follows(response.Status) || !slices.Contains([]string{"http", "https", "ftp"}, next.Scheme) {
			return response, nil
		}
		if visits[next.String()] >= maxRepeats || len(visits) >= maxRedirects {
			response.Reason = "The HTTP server returned a redirect error that would lead to an infinite loop.\nThe last 30x error message was:\n" + response.Reason
			return response, nil
		}
		visits[next.String()]++
		at = next
		q.redirect(response.Status)
	}
}

func (q *Request) follows(status int) bool {
	safe := q.Method == "GET" || q.Method == "HEAD"
	switch {
	case !slices.Contains([]int{301, 302, 303, 307, 308}, status):
		return false
	case q.Redirects == "" || q.Redirects == "urllib2":
		return safe || q.Method == "POST" && status <= 303
	case q.Redirects == "safe":
		return safe
	}
	return q.Redirects == "all" || q.Redirects == "yes"
}

// redirect turns the request into the one that a redirect asks for.
func (q *Request) redirect(status int) {
	for _, name := range q.Unredirected {
		SetHeader(q.Headers, name, nil)
	}
	if status >= 307 {
		return
	}
	q.Body, q.BodyBlob, q.BodyFrom = nil, troupe.Blob{}, ""
	for _, name := range []string{"Content-Type", "Content-Length", "Transfer-Encoding"} {
		SetHeader(q.Headers, name, nil)
	}
	if status == 301 && q.Method == "POST" || status != 301 && q.Method != "HEAD" {
		q.Method = "GET"
	}
}

// authenticated asks one URL, and again if it has a challenge. Only the request's own host gets credentials.
func (q *Request) authenticated(r *troupe.Request, at URL, trusted bool, jar *[]Cookie) (*Response, error) {
	var authorization string
	var err error
	if trusted && q.Username == "" && !q.NoNetrc {
		if authorization, err = netrcAuthorization(r, at.Hostname()); err != nil {
			return nil, err
		}
	}
	response, err := q.exchange(r, at, authorization, jar)
	if err != nil || response.Status != 401 || !trusted || q.Username == "" || q.ForceBasicAuth {
		return response, err
	}
	if authorization, err = q.answer(r, at, response); authorization == "" || err != nil {
		return response, err
	}
	return q.exchange(r, at, authorization, jar)
}

func (q *Request) exchange(r *troupe.Request, at URL, authorization string, jar *[]Cookie) (*Response, error) {
	single := q.HTTPRequest
	single.URL, single.Headers = at.String(), q.Headers.Clone()
	fallBack := func(name, value string) {
		if value != "" && !HasHeader(single.Headers, name) {
			single.Headers.Set(name, value)
		}
	}
	fallBack("Accept-Encoding", "identity")
	fallBack("User-Agent", "ansible-httpget")
	fallBack("Authorization", authorization)
	fallBack("Cookie", cookiesFor(*jar, at))
	if len(q.Body)+q.BodyBlob.Size > 0 || q.BodyFrom != "" {
		fallBack("Content-Type", "application/x-www-form-urlencoded")
	} else if q.Method == "POST" || q.Method == "PUT" || q.Method == "PATCH" {
		fallBack("Content-Length", "0")
	}
	answer, err := r.Target().HTTP(single)
	response := &Response{HTTPResponse: answer}
	for _, header := range response.values("Set-Cookie") {
		*jar = withCookie(*jar, at, header)
	}
	return response, err
}
