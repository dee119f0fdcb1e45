//go:build !linux

package sandbox

import "github.com/troupe/troupe/plugins/internal/meter"

func newImage(size int, data []meter.Segment) (image, error) { return newPlainImage(size, data), nil }
