package web

import (
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// Content returns a response's body.
func (p *Response) Content(r *troupe.Request) ([]byte, error) {
	if p.Body.Size == 0 {
		return nil, nil
	}
	return r.ReadBlob(p.Body, 0, p.Body.Size)
}

// Get returns what a URL holds, for keys and other small things. Any other answer is an error.
func Get(r *troupe.Request, url string, insecure bool) ([]byte, error) {
	response, err := Do(r, Request{HTTPRequest: troupe.HTTPRequest{URL: url, Insecure: insecure, Decompress: true}})
	if err != nil {
		return nil, err
	}
	if !response.OK() {
		return nil, troupe.Fail(response.Message)
	}
	return response.Content(r)
}

// /tmp is often in memory, and a download may be large.
const temporaryScript = `folder=${1:-${TMPDIR:-/var/tmp}}
[ -n "$1" ] || [ -w "$folder" ] || folder=/tmp
case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
exec mktemp "$folder/troupe-XXXXXX"`

// Temporary makes a private, empty file on the target, in folder if that is not empty.
func Temporary(r *troupe.Request, folder string) (path string, remove func(), err error) {
	output, err := r.Target().Script(temporaryScript, folder)
	if err == nil && output.Status != 0 {
		err = troupe.Fail("cannot make a temporary file: ", strings.TrimSpace(output.Stderr))
	}
	path = strings.TrimSuffix(output.Stdout, "\n")
	if err == nil {
		err = r.Target().MarkTemporary(path)
	}
	return path, func() {
		if _, err := r.Target().Script(`rm -f -- "$1"`, path); err != nil {
			r.Warn("the file " + path + " was left behind: " + err.Error())
		}
	}, err
}

// Download saves what a URL holds in a temporary file on the target, in check mode too. Unless it
// fails, the caller removes that.
func Download(r *troupe.Request, url string, insecure bool) (path string, remove func(), err error) {
	if path, remove, err = Temporary(r, ""); err != nil {
		return "", nil, err
	}
	q := Request{HTTPRequest: troupe.HTTPRequest{URL: url, Insecure: insecure, Decompress: true}}
	if !r.CheckMode {
		q.SaveTo = path
	}
	response, err := Do(r, q)
	if err == nil && !response.OK() {
		err = troupe.Fail("Failure downloading ", url, ", ", response.Message)
	}
	if err == nil && r.CheckMode {
		var output troupe.Output
		output, err = r.Target().Exec(troupe.Command{Argv: []string{"sh", "-c", `cat >"$1"`, "sh", path}, StdinBlob: response.Body})
		if err == nil && output.Status != 0 {
			err = troupe.Fail("Failure downloading ", url, ", ", output.Stderr)
		}
	}
	if err != nil {
		remove()
	}
	return path, remove, err
}
