package sandbox

import (
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/plugins/internal/meter"
)

const recordVersion = 1

// record is what the cache knows of a module beside its code. On disk it is
// numbers of eight bytes and byte strings after their length, and a checksum.
type record struct {
	skeleton  []byte
	functions int
	state     state
}

var (
	errDamaged = errors.New("the cache is damaged")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func (r *record) write(dir string) error {
	codeSum, err := sumCode(dir, r.functions)
	if err != nil {
		return err
	}
	var out []byte
	number := func(n int) { out = le.AppendUint64(out, uint64(n)) }
	text := func(bytes []byte) {
		number(len(bytes))
		out = append(out, bytes...)
	}
	number(r.functions)
	out = le.AppendUint64(out, uint64(codeSum))
	text(r.skeleton)
	number(r.state.Size)
	number(len(r.state.Data))
	for _, segment := range r.state.Data {
		number(int(segment.Offset))
		text(segment.Bytes)
	}
	if r.state.Initialised {
		number(len(r.state.Globals))
		for _, global := range r.state.Globals {
			out = le.AppendUint64(out, global)
		}
	}
	return os.WriteFile(filepath.Join(dir, recordFile), le.AppendUint32(out, crc32.Checksum(out, castagnoli)), 0o600)
}

func readRecord(dir string) (*record, error) {
	in, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil {
		return nil, err
	}
	end := len(in) - crc32.Size
	if end <= 0 || le.Uint32(in[end:]) != crc32.Checksum(in[:end], castagnoli) {
		return nil, errDamaged
	}
	in = in[:end]
	next := func(n uint64) (bytes []byte) {
		bytes, in = in[:n], in[n:]
		return bytes
	}
	number := func() uint64 { return le.Uint64(next(8)) }
	r := &record{functions: int(number())}
	if sum, err := sumCode(dir, r.functions); err != nil || uint64(sum) != number() {
		return nil, errDamaged
	}
	r.skeleton = next(number())
	r.state.Size = int(number())
	for range number() {
		r.state.Data = append(r.state.Data, meter.Segment{Offset: uint32(number()), Bytes: next(number())})
	}
	if r.state.Initialised = len(in) > 0; r.state.Initialised {
		for range number() {
			r.state.Globals = append(r.state.Globals, number())
		}
	}
	return r, nil
}

// sumCode covers the ends of the file of code. wazero checks the instructions
// between, but not the table of functions before them nor the counts after.
func sumCode(dir string, functions int) (uint32, error) {
	const margin = 512
	name, err := codeFile(dir)
	if err != nil {
		return 0, err
	}
	file, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	size := info.Size()
	head, tail := make([]byte, min(size, int64(8*functions+margin))), make([]byte, min(size, margin))
	_, headErr := file.ReadAt(head, 0)
	_, tailErr := file.ReadAt(tail, size-int64(len(tail)))
	return crc32.Checksum(le.AppendUint64(append(head, tail...), uint64(size)), castagnoli), errors.Join(headErr, tailErr)
}
