package meter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// MaxModuleSize is the largest module that is read.
const MaxModuleSize = 64 << 20

const header = "\x00asm\x01\x00\x00\x00"

// refusal travels by panic from the place that finds it to catch, which keeps
// the decoder free of a check after every byte.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.error
	default:
		panic(r)
	}
}

// reader decodes the bytes of a module from at up to the end of data.
type reader struct {
	data []byte
	at   int
}

func (r *reader) malformed(what string) {
	refuse("the module is malformed at byte %d: %s", r.at, what)
}

func (r *reader) done() bool   { return r.at == len(r.data) }
func (r *reader) rest() []byte { return r.data[r.at:] }

func (r *reader) since(start int) []byte { return r.data[start:r.at] }

func (r *reader) finish() {
	if !r.done() {
		r.malformed("bytes are left over")
	}
}

func (r *reader) byte() byte {
	if r.done() {
		r.malformed("it ends too early")
	}
	r.at++
	return r.data[r.at-1]
}

func (r *reader) bytes(n uint32) []byte {
	if uint64(n) > uint64(len(r.rest())) {
		r.malformed("it ends too early")
	}
	r.at += int(n)
	return r.since(r.at - int(n))
}

func (r *reader) name() string { return string(r.bytes(r.u32())) }

// sized returns a reader of the part whose length comes next.
func (r *reader) sized() *reader {
	part := r.bytes(r.u32())
	return &reader{data: r.data[:r.at], at: r.at - len(part)}
}

func (r *reader) u32() uint32 {
	var n uint32
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if shift == 28 && b > 0x0f {
			r.malformed("a number is too large")
		}
		n |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (r *reader) signed(bits int) int64 {
	var n int64
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		n |= int64(b&0x7f) << shift
		if b < 0x80 {
			unused := max(64-shift-7, 0)
			return n << unused >> unused
		}
	}
	r.malformed("a number is too large")
	return 0
}

// count reads the length of a list that may hold at most limit items.
func (r *reader) count(what string, limit int) int {
	n := r.u32()
	if uint64(n) > uint64(limit) {
		refuse("the module has %d %s, and the limit is %d", n, what, limit)
	}
	return int(n)
}

// index reads an index into a space of which the module has size items.
func (r *reader) index(what string, size int) uint32 {
	n := r.u32()
	if uint64(n) >= uint64(size) {
		refuse("at byte %d the module uses %s %d, which it does not define", r.at, what, n)
	}
	return n
}

// eachSection visits the sections of a module in their order.
func eachSection(wasm []byte, visit func(id byte, content *reader)) {
	if len(wasm) > MaxModuleSize {
		refuse("a module may be at most %d MiB", MaxModuleSize>>20)
	}
	if !bytes.HasPrefix(wasm, []byte(header)) {
		panic(refusal{errors.New("not a WebAssembly core module")})
	}
	for r := (&reader{data: wasm, at: len(header)}); !r.done(); {
		id := r.byte()
		visit(id, r.sized())
	}
}

// CustomSections returns the contents of the custom sections of one name.
func CustomSections(wasm []byte, name string) (found [][]byte, err error) {
	defer catch(&err)
	eachSection(wasm, func(id byte, content *reader) {
		if id == 0 && content.name() == name {
			if found = append(found, content.rest()); len(found) > 16 {
				refuse("the module has too many sections named %s", name)
			}
		}
	})
	return found, nil
}

// SetCustomSection returns a module whose only custom section of a name has the given content.
func SetCustomSection(wasm []byte, name string, content []byte) (result []byte, err error) {
	defer catch(&err)
	result = []byte(header)
	add := func(id byte, section []byte) {
		result = append(binary.AppendUvarint(append(result, id), uint64(len(section))), section...)
	}
	eachSection(wasm, func(id byte, section *reader) {
		if whole := *section; id != 0 || section.name() != name {
			add(id, whole.rest())
		}
	})
	add(0, slices.Concat(binary.AppendUvarint(nil, uint64(len(name))), []byte(name), content))
	return result, nil
}
