// Package child is the process that executes one run. It reads JSON values from stdin, a Job and then
// Leases, and stops when that ends. On stdout it writes a line for each entry of the run's log.
// Descriptor 3 is its end of a gateway.
package child

import (
	"path/filepath"
	"time"

	"github.com/troupe/troupe/runtime/internal/remote"
)

// The hidden commands of troupe-server that lead here.
const (
	RunCommand     = "__run"
	WarmCommand    = "__warm"
	CompileCommand = "__compile"
)

// StopTime is how long a child takes to stop, at most.
const StopTime = 3 * time.Second

// Job is all that a child is given. Keys and passwords come this way, and so are in no file, argv or environment.
type Job struct {
	Dir Dir
	// Cache holds the compiled built-ins.
	Cache   string
	Policy  []byte
	Request remote.Request
	// Keys are private keys by name.
	Keys       map[string]string
	KnownHosts []byte
	Lease      Lease
}

// Lease lets a child go on until a time. Without the next it stops, so a run whose worker is frozen, or
// has lost the database, has ended before anybody marks it as interrupted.
type Lease struct{ Until time.Time }

// Exit is the data of the last line, whose type is ExitType. A crash has an exit status, but no such line.
type Exit struct {
	Status int
	// Stopped says that the run was cut short by the end of stdin or of its lease.
	Stopped bool
}

// ExitType is the type of no remote.Entry.
const ExitType = "exit"

// Dir is a run's folder.
type Dir string

// Archive is the packed project, which the worker provides.
func (d Dir) Archive() string { return filepath.Join(string(d), "project.tar.gz") }

// ReportName is the report's file in the folder.
const ReportName = "report.html"

func (d Dir) project() string { return filepath.Join(string(d), "project") }
func (d Dir) home() string    { return filepath.Join(string(d), "home") }
func (d Dir) temp() string    { return filepath.Join(string(d), "tmp") }

// Environment is all of a child's. Two threads keep one run from taking every core.
func (d Dir) Environment() []string {
	return []string{
		"HOME=" + d.home(), "TMPDIR=" + d.temp(), "TROUPE_CACHE_DIR=" + filepath.Join(string(d), "cache"),
		"GOMAXPROCS=2", "GODEBUG=netdns=go",
	}
}
