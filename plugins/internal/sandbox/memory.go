package sandbox

import (
	"math"

	"github.com/tetratelabs/wazero/api"

	"github.com/troupe/troupe/plugins/internal/meter"
)

const (
	// wazero counts a memory's bytes in 32 bits.
	maxMemory = min(1<<32, math.MaxInt) - meter.PageSize
	// An instance that grew by more is closed, which gives its memory back.
	maxKeptGrowth = 4 << 20
)

// image is the memory of a snapshot.
type image interface {
	// open returns a private copy that can grow to limit bytes.
	open(limit int) (pages, error)
	// close leaves the copies usable, but they cannot be restored.
	close()
}

// pages are one guest's copy of an image.
type pages interface {
	// extend returns the first size bytes. Those past the image start as zeros.
	extend(size int) ([]byte, error)
	// restore undoes all writes.
	restore() error
	// rest says that nothing is written until wake is called.
	rest() (wake func())
	close()
}

// linearMemory is what wazero sees of pages.
type linearMemory struct {
	pages      pages
	base, size int
	// admit is set during a call. It stops a guest that may not have size bytes.
	admit func(size int64)
}

func (m *linearMemory) bytes() []byte {
	bytes, _ := m.pages.extend(m.size) // they are there already
	return bytes
}

// Reallocate gives the snapshot's size outside a call, whatever is asked for.
// That is how an instance starts at that size and how it shrinks back to it.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if m.admit == nil {
		m.size = m.base
		return m.bytes()
	}
	m.admit(int64(size))
	bytes, err := m.pages.extend(int(size))
	if err != nil {
		stopf("could not get %s of memory: %v", amount(int64(size)), err)
	}
	m.size = len(bytes)
	return bytes
}

// Free does nothing: the instance closes its pages.
func (m *linearMemory) Free() {}

func (m *linearMemory) reset(view api.Memory) bool {
	if m.size > m.base+maxKeptGrowth {
		return false
	}
	if m.size > m.base {
		view.Grow(1)
	}
	return int(view.Size()) == m.base && m.pages.restore() == nil
}

// plainImage is copied whole, for each instance and after each call.
type plainImage []byte

func newPlainImage(size int, data []meter.Segment) plainImage {
	image := make(plainImage, size)
	for _, segment := range data {
		copy(image[segment.Offset:], segment.Bytes)
	}
	return image
}

func (i plainImage) open(int) (pages, error) {
	return &plainPages{image: i, bytes: append([]byte{}, i...)}, nil
}

func (plainImage) close() {}

type plainPages struct {
	image plainImage
	bytes []byte
}

func (p *plainPages) extend(size int) ([]byte, error) {
	if size > len(p.bytes) {
		p.bytes = append(p.bytes, make([]byte, size-len(p.bytes))...)
	}
	return p.bytes[:size:size], nil
}

func (p *plainPages) restore() error {
	clear(p.bytes[copy(p.bytes, p.image):])
	return nil
}

func (*plainPages) rest() (wake func()) { return func() {} }

func (*plainPages) close() {}
