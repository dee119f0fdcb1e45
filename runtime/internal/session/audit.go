package session

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/troupe/troupe/runtime/internal/hostcall"
)

const auditVersion = 1

// auditLine holds no argument, path or value of a call, since any of them may be a secret.
type auditLine struct {
	Version    int       `json:"version"`
	Time       time.Time `json:"time"`
	Plugin     string    `json:"plugin"`
	Task       string    `json:"task"`
	Origin     string    `json:"origin"`
	Host       string    `json:"host"`
	Call       string    `json:"call"`
	Capability string    `json:"capability"`
	Allowed    bool      `json:"allowed"`
}

// auditLog writes each line before its call is made.
type auditLog struct {
	mu  sync.Mutex
	to  io.Writer
	err error
}

// record refuses every call once a line has been lost.
func (a *auditLog) record(access hostcall.Access) error {
	line := auditLine{Version: auditVersion, Time: time.Now().UTC(), Plugin: access.Plugin, Task: access.Task,
		Host: access.Host, Call: access.Call, Capability: string(access.Capability), Allowed: access.Allowed}
	if at := access.Origin; !at.IsZero() {
		line.Origin = fmt.Sprintf("%s:%d", at.File, at.Line)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err == nil {
		if err := json.NewEncoder(a.to).Encode(line); err != nil {
			a.err = fmt.Errorf("the audit log cannot be written: %w", err)
		}
	}
	return a.err
}
