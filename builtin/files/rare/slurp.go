package rare

import (
	"encoding/base64"

	troupe "github.com/troupe/troupe/sdk/go"
)

var slurp = troupe.Plugin{
	Name:  "slurp",
	Needs: []troupe.Capability{troupe.TargetRead},
	Doc: troupe.Doc{
		Summary:  "Return the content of a file on the host",
		Examples: "- slurp: {src: /etc/machine-id}\n  register: id\n- debug: {msg: \"{{ id.content | b64decode }}\"}\n",
		Returns: []troupe.Return{
			{Name: "content", Type: "str", Description: "The content."},
			{Name: "encoding", Type: "str", Description: "Always base64."},
			{Name: "source", Type: "str", Description: "The file."},
		},
	},
	Options:   []troupe.Option{{Name: "src", Type: "path", Required: true, Aliases: []string{"path"}, Description: "The file."}},
	CheckMode: troupe.CheckFull,
	Async:     troupe.AsyncAttended,
	Action:    runSlurp,
}

func runSlurp(r *troupe.Request) (*troupe.Map, error) {
	src := r.Args.String("src")
	content, err := r.Target().Read(src)
	switch troupe.Code(err) {
	case "":
		return troupe.MapOf("content", base64.StdEncoding.EncodeToString(content.Data), "source", src, "encoding", "base64"), nil
	case troupe.CodeNotFound:
		return nil, troupe.Fail("File not found: ", src)
	case troupe.CodePermission:
		return nil, troupe.Fail("File is not readable: ", src)
	case troupe.CodeIsDirectory:
		return nil, troupe.Fail("Source is a directory and must be a file: ", src)
	}
	return nil, err
}
