//go:build !linux

package child

import "os"

// Self returns the path of this program.
func Self() (string, error) { return os.Executable() }

// Landlock returns 0: only Linux has it.
func Landlock() int { return 0 }

func confine(*Job, int64) error { return nil }

func beNice() {}
