package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"
)

// Log reads a run's log. It remembers its place, so a later Read goes on from there.
type Log struct {
	Client *Client
	Run    string
	// Hear gets each entry once, in order.
	Hear func(Entry)

	lastID string
}

// Read reads through lost connections: to the run's end if follow is set, or else what there is now.
// It returns the run as it then stands.
func (l *Log) Read(ctx context.Context, follow bool) (run Run, err error) {
	path := runPath(l.Run) + "/events"
	if !follow {
		path += "?follow=false"
	}
	err = l.Client.persist(ctx, func() (bool, error) {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		response, err := l.Client.send(ctx, http.MethodGet, path, http.Header{"Last-Event-Id": {cmp.Or(l.lastID, "0")}}, nil)
		if err != nil {
			return false, err
		}
		defer func() { _ = response.Body.Close() }()
		watchdog := time.AfterFunc(silence, hangUp)
		defer watchdog.Stop()
		return true, l.scan(response.Body, &run, func() { watchdog.Reset(silence) })
	})
	return run, err
}

// scan reads server-sent events. One counts only at the empty line after it, so half of one never does.
func (l *Log) scan(stream io.Reader, run *Run, heard func()) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 2*MaxEntry)
	for entry, id := (Entry{}), l.lastID; lines.Scan(); heard() {
		field, text, _ := bytes.Cut(lines.Bytes(), []byte(": "))
		switch {
		case string(field) == "id":
			id = string(text)
		case string(field) == "event":
			entry.Type = string(text)
		case string(field) == "data":
			entry.Data = bytes.Clone(text)
		case len(lines.Bytes()) > 0 || entry.Data == nil:
		case entry.Type == End:
			return json.Unmarshal(entry.Data, run)
		default:
			l.Hear(Entry{cmp.Or(entry.Type, RunnerEvent), entry.Data})
			entry, l.lastID = Entry{}, id
		}
	}
	return cmp.Or(lines.Err(), errors.New("the server closed the connection"))
}
