package target

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"
)

// sshTransport starts processes over one connection, and over more once sshd allows that one no
// further sessions.
type sshTransport struct {
	dialer *sshDialer
	route  func(context.Context) (*route, error)
	// connecting is held while logging in, so that callers share the connection.
	connecting chan struct{}

	mu          sync.Mutex
	connections []*sshConnection
	closed      bool
}

func newSSHTransport(d *sshDialer, find func(context.Context) (*route, error)) *sshTransport {
	return &sshTransport{dialer: d, route: find, connecting: make(chan struct{}, 1)}
}

// connection returns a working connection, with room for a session reserved if that is wanted. Its error
// is *Unreachable or the context's.
func (t *sshTransport) connection(ctx context.Context, session bool) (*sshConnection, error) {
	if c := t.existing(session); c != nil {
		return c, nil
	}
	select {
	case t.connecting <- struct{}{}:
		defer func() { <-t.connecting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c := t.existing(session); c != nil {
		return c, nil
	}
	r, err := t.route(ctx)
	var c *sshConnection
	if err == nil {
		c, err = t.dialer.connect(ctx, r)
	}
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, &Unreachable{err}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		c.close()
		return nil, &Unreachable{errPoolClosed}
	}
	if t.connections = append(t.connections, c); session {
		c.sessions++
	}
	return c, nil
}

func (t *sshTransport) existing(session bool) *sshConnection {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.connections = slices.DeleteFunc(t.connections, func(c *sshConnection) bool { return c.life.Err() != nil })
	for _, c := range t.connections {
		if !c.retired && (!session || c.sessions < c.limit) {
			if session {
				c.sessions++
			}
			return c
		}
	}
	return nil
}

func (t *sshTransport) start(ctx context.Context, command string, terminal bool) (*process, error) {
	for failures := 0; ; {
		c, err := t.connection(ctx, true)
		if err != nil {
			return nil, err
		}
		p, err := c.start(ctx, command, terminal, func() { t.sessionClosed(c) })
		if err == nil || ctx.Err() != nil {
			return p, err
		}
		if err == errSessionRefused {
			if t.lowerLimit(c) {
				continue
			}
			err = &Unreachable{err}
		}
		// Nothing has run, so a connection that broke while it was idle is simply replaced.
		if failures++; failures == 2 {
			return nil, err
		}
	}
}

// lowerLimit learns from a refused session, and reports whether the connection has any other.
func (t *sshTransport) lowerLimit(c *sshConnection) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.limit = min(c.limit-1, c.sessions)
	if c.sessions == 0 {
		c.close()
	}
	return c.sessions > 0
}

func (t *sshTransport) sessionClosed(c *sshConnection) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.sessions--; c.retired && c.sessions == 0 {
		c.close()
	}
}

func (t *sshTransport) dial(ctx context.Context, network, address string) (net.Conn, error) {
	c, err := t.connection(ctx, false)
	if err != nil {
		return nil, err
	}
	conn, err := c.client.DialContext(ctx, network, address)
	if refused, ok := errors.AsType[*ssh.OpenChannelError](err); ok && refused.Reason == ssh.Prohibited {
		return nil, errNoForwarding
	}
	if err != nil && c.life.Err() != nil {
		return nil, &Unreachable{context.Cause(c.life)}
	}
	return conn, err
}

func (t *sshTransport) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.connections {
		if c.retired = true; c.sessions == 0 {
			c.close()
		}
	}
}

func (t *sshTransport) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	for _, c := range t.connections {
		c.close()
		_ = c.client.Close() // The process may exit before the goroutine that would do it runs.
	}
}
