package managed

import (
	"bytes"

	troupe "github.com/troupe/troupe/sdk/go"
)

// BlobDiff returns the diff from old, which may be nil, to content that is shown under a name. A side
// that is binary or large is only said to be so. It needs VariablesGet.
func BlobDiff(r *troupe.Request, old *troupe.File, content troupe.Blob, name string) (*troupe.Map, error) {
	setting, err := r.Setting("MAX_FILE_SIZE_FOR_DIFF")
	if err != nil {
		return nil, err
	}
	limit, _ := setting.(int)
	diff := troupe.MapOf()
	side := func(key, kind, header string, size int, read func() ([]byte, error)) error {
		if limit > 0 && size > limit {
			diff.Set(kind+"_larger", limit)
			return nil
		}
		data, err := read()
		if bytes.IndexByte(data, 0) >= 0 {
			diff.Set(kind+"_binary", 1)
		} else {
			diff.Set(key+"_header", header).Set(key, string(data))
		}
		return err
	}
	if old == nil {
		diff.Set("before", "")
	} else {
		err = side("before", "dst", old.Path, old.Size, func() ([]byte, error) {
			read, err := r.Target().Read(old.Path)
			if troupe.Code(err) == troupe.CodeNotFound {
				err = nil
			}
			return read.Data, err
		})
	}
	if err != nil {
		return nil, err
	}
	return diff, side("after", "src", name, content.Size, func() ([]byte, error) { return r.ReadBlob(content, 0, content.Size) })
}

// Diff returns a change as the diff of a path.
func (c Change) Diff(path string) *troupe.Map {
	return troupe.MapOf("before", troupe.MapOf("path", path).Update(c.Before), "after", troupe.MapOf("path", path).Update(c.After))
}
