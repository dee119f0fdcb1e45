package sandbox

import (
	"bytes"
	"testing"

	"github.com/troupe/troupe/plugins/internal/meter"
)

func TestImagesRestore(t *testing.T) {
	const size, grown = 2 * meter.PageSize, 64 * meter.PageSize
	data := []meter.Segment{{Offset: 5000, Bytes: []byte("first")}}
	native, err := newImage(size, data)
	if err != nil {
		t.Fatal(err)
	}
	defer native.close()
	want := make([]byte, grown)
	copy(want[5000:], "first")
	for _, image := range []image{native, newPlainImage(size, data)} {
		pages, err := image.open(grown)
		if err != nil {
			t.Fatal(err)
		}
		// Few pages are copied back, and many are dropped.
		for _, stride := range []int{100_000, 1000, 100_000, grown} {
			memory, err := pages.extend(grown)
			if err != nil || !bytes.Equal(memory, want) {
				t.Fatalf("%T is not as its image: %v", pages, err)
			}
			for at := 5000; at < grown; at += stride {
				memory[at] = 0xff
			}
			if err := pages.restore(); err != nil {
				t.Fatal(err)
			}
		}
		pages.close()
	}
}
