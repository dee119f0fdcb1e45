package sandbox

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// frames are the stdin and stdout of a guest that is a WASI command. A frame is
// a line "KIND LENGTH" and then that many bytes. The host acts on a frame as
// soon as it is whole, so a response is there before the guest can ask for it.
type frames struct {
	input  bytes.Buffer
	output []byte // the start of a frame
}

const maxFrameHeader = maxOpName + 32

func (f *frames) send(kind string, message []byte) {
	fmt.Fprintf(&f.input, "%s %d\n", kind, len(message))
	f.input.Write(message)
}

// receive takes what the guest wrote to stdout.
func (c *call) receive(written []byte) {
	f := &c.frames
	f.output = append(f.output, written...)
	for {
		// A line break after a message is what print adds in most languages.
		f.output = bytes.TrimLeft(f.output, "\r\n")
		start := f.output[:min(len(f.output), maxFrameHeader)]
		header, _, whole := bytes.Cut(start, []byte("\n"))
		if !whole && len(start) < maxFrameHeader {
			return
		}
		op, length, ok := parseFrameHeader(string(header))
		if !ok || !whole {
			stopf("wrote %.40q to stdout, which is not the start of a frame", header)
		}
		rest := f.output[len(header)+1:]
		if uint64(len(rest)) < length {
			return
		}
		message := rest[:length:length]
		f.output = rest[length:]
		if op == "" {
			c.setReply(message)
		} else {
			f.send("response", c.hostCall(op, message))
			c.checkTime(0)
		}
	}
}

// parseFrameHeader gives no op for a reply.
func parseFrameHeader(header string) (op string, length uint64, ok bool) {
	words := strings.Fields(header)
	switch {
	case len(words) == 3 && words[0] == "call":
		op = words[1]
	case len(words) != 2 || words[0] != "reply":
		return "", 0, false
	}
	length, err := strconv.ParseUint(words[len(words)-1], 10, 32)
	return op, length, err == nil
}
