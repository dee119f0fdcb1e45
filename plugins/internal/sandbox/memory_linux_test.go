package sandbox

import (
	"bytes"
	"testing"
	"time"

	"github.com/troupe/troupe/plugins/internal/meter"
)

func TestCrowdedCopiesKeepTheirWritesWhileResting(t *testing.T) {
	const size = 4 * meter.PageSize
	first := bytes.Repeat([]byte("image"), size/5+1)[:size]
	image, err := newImage(size, []meter.Segment{{Bytes: first}})
	if err != nil {
		t.Fatal(err)
	}
	defer image.close()
	var last pages
	for range maxKeepingCopies + 1 {
		if last, err = image.open(2 * size); err != nil {
			t.Fatal(err)
		}
		defer last.close()
	}
	memory, err := last.extend(2 * size)
	if err != nil {
		t.Fatal(err)
	}
	clean := append(first, make([]byte, size)...)
	want := bytes.Clone(clean)
	for _, at := range []int{0, 5000, 100_000, size - 1, size, 2*size - 1} {
		memory[at], want[at] = 0xff, 0xff
	}
	wake := last.rest()
	time.Sleep(10 * restDelay)
	wake()
	if !bytes.Equal(memory, want) {
		t.Error("resting changed the memory")
	}
	if err := last.restore(); err != nil || !bytes.Equal(memory, clean) {
		t.Errorf("the copy is not as its image: %v", err)
	}
}
