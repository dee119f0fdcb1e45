package troupe

// The codes that [Target.HTTP] adds.
const (
	CodeRefused     = "refused"      // nothing accepts the connection
	CodeUnknownHost = "unknown_host" // the server's name has no address
	CodeTimeout     = "timeout"      // the server fell silent
	CodeCertificate = "certificate"  // the server's certificate is not trusted
)

// HTTPRequest is one exchange with a server, made from the target.
type HTTPRequest struct {
	// Method defaults to GET. URL is http, https or ftp; credentials for HTTP go in Headers.
	Method, URL string
	Headers     *Map
	// Body, BodyBlob, or the file BodyFrom on the target, is what to send.
	Body     []byte
	BodyBlob Blob
	BodyFrom string
	// SaveTo is a file on the target that gets the response's body, whatever its status, and not
	// atomically. It needs TargetWrite, and is denied in check mode.
	SaveTo string
	// Decompress undoes a Content-Encoding of gzip.
	Decompress bool
	// Timeout is the seconds that connecting, or a silence of the server, may take. Zero means 10.
	Timeout float64
	// Insecure accepts any certificate.
	Insecure bool
	// These are PEM files on the target. Like BodyFrom, they need TargetRead.
	CAPath, ClientCert, ClientKey string
	// Ciphers is a list in OpenSSL's syntax.
	Ciphers string
	// UnixSocket is connected to in place of the URL's host. It needs TargetExec.
	UnixSocket string
	// NoProxy ignores the proxy that the task's or the user's environment names.
	NoProxy bool
}

// HTTPResponse is a server's answer.
type HTTPResponse struct {
	// Status is 0 for FTP.
	Status int
	Reason string
	// Headers holds each line of the head as a name and a value.
	Headers [][2]string
	// Body is empty with SaveTo.
	Body Blob
}

// HTTP makes one request and returns the response, whatever its status. It follows no redirect. It
// needs TargetNetwork.
func (t Target) HTTP(q HTTPRequest) (HTTPResponse, error) {
	response, _, err := t.r.CallData("target.http", fields("method", q.Method, "url", q.URL, "headers", q.Headers,
		"handle", q.BodyBlob.Handle, "from", q.BodyFrom, "save_to", q.SaveTo, "decompress", q.Decompress, "timeout", q.Timeout,
		"insecure", q.Insecure, "ca_path", q.CAPath, "client_cert", q.ClientCert, "client_key", q.ClientKey,
		"ciphers", q.Ciphers, "unix_socket", q.UnixSocket, "no_proxy", q.NoProxy), q.Body)
	m, _ := response.(*Map)
	answer := HTTPResponse{Status: m.Int("status"), Reason: m.String("reason"), Body: Blob{m.Int("handle"), m.Int("size")}}
	for _, header := range m.List("headers") {
		if pair, _ := header.([]any); len(pair) == 2 {
			answer.Headers = append(answer.Headers, [2]string(texts(pair)))
		}
	}
	return answer, err
}
