package hostcall

import (
	"bytes"
	"io"

	"github.com/troupe/troupe/runtime/internal/value"
)

// addBlob keeps bulk data until the plugin returns, and gives the response that names it.
func (c *invocation) addBlob(content io.ReaderAt, size int64) *value.Map {
	c.blobs = append(c.blobs, io.NewSectionReader(content, 0, size))
	return value.MapOf("handle", len(c.blobs), "size", int(size))
}

// content returns a fresh reader of the blob that the field "handle" names, or else of the raw bytes.
func (c *invocation) content(m *message) (*io.SectionReader, error) {
	handle := m.integer("handle")
	if handle == 0 {
		return io.NewSectionReader(bytes.NewReader(m.data), 0, int64(len(m.data))), m.err
	}
	if handle < 0 || handle > len(c.blobs) {
		return nil, errorf(codeInvalid, "there is no blob %d", handle)
	}
	return io.NewSectionReader(c.blobs[handle-1].Outer()), nil
}
