package target

import (
	"context"
	"errors"
	"net"
)

type sshDialer struct{}

func newSSHDialer(*Pool) *sshDialer { return &sshDialer{} }
func (*sshDialer) close()           {}

type sshTransport struct {
	dialer *sshDialer
	login  Login
}

func (*sshTransport) start(context.Context, string, bool) (*process, error) {
	return nil, &Unreachable{errors.ErrUnsupported}
}

func (*sshTransport) dial(context.Context, string, string) (net.Conn, error) {
	return nil, &Unreachable{errors.ErrUnsupported}
}
func (*sshTransport) reset() {}
func (*sshTransport) close() {}
