package target

import (
	"bytes"
	"io"
)

// A frame is a piece of a shell's output: data, or the words of a mark.
type frame struct {
	data   []byte
	mark   string
	stderr bool
}

const (
	idleBuffer = 2 << 10
	bulkBuffer = 128 << 10
	// maxMark is the room for a mark's words. A token with no newline within it is data.
	maxMark = 64
)

// readFrames splits a stream at each token and calls emit, until that refuses or the stream ends.
// Data is held back only while it could be the start of a mark.
func readFrames(r io.Reader, token []byte, emit func(frame) bool) {
	idle := make([]byte, idleBuffer)
	buffer, held := idle, 0
	for {
		n, err := r.Read(buffer[held:])
		rest := buffer[:held+n]
		if len(rest) == len(buffer) && len(buffer) < bulkBuffer {
			buffer = make([]byte, bulkBuffer)
		}
		for len(rest) > 0 {
			f, size := nextFrame(rest, token, err != nil)
			if size == 0 {
				break
			}
			if !emit(f) {
				return
			}
			rest = rest[size:]
			if f.data == nil && len(rest) == 0 {
				buffer = idle // Thousands of shells may be idle at once.
			}
		}
		if err != nil {
			return
		}
		held = copy(buffer, rest)
	}
}

// nextFrame returns the frame that data starts with and its size, which is 0 if more is needed.
func nextFrame(data, token []byte, final bool) (frame, int) {
	size := bytes.Index(data, token)
	switch {
	case size == 0:
		words := data[len(token):min(len(data), len(token)+maxMark)]
		if end := bytes.IndexByte(words, '\n'); end >= 0 {
			return frame{mark: string(words[:end])}, len(token) + end + 1
		}
		if len(words) < maxMark && !final {
			return frame{}, 0
		}
		size = len(token)
	case size < 0 && final:
		size = len(data)
	case size < 0:
		size = max(0, len(data)-len(token)+1)
		for !bytes.HasPrefix(token, data[size:]) {
			size++
		}
	}
	return frame{data: bytes.Clone(data[:size])}, size
}
