// Package gateway lets a worker decide where its child connects to. The child, which Landlock forbids to
// connect, hands over a new socket with an address. The worker starts connecting it, and answers with an errno.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"
)

// Open returns the worker's end, and the file that the child inherits.
func Open() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "gateway")
	ours, err := adopt[*net.UnixConn](os.NewFile(uintptr(ends[0]), "gateway"))
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

// adopt turns a file into a connection.
func adopt[Conn net.Conn](file *os.File) (Conn, error) {
	defer func() { _ = file.Close() }()
	conn, err := net.FileConn(file)
	typed, _ := conn.(Conn)
	return typed, err
}

// Serve answers until the worker's end is closed.
func Serve(child *net.UnixConn, allows func(netip.AddrPort) bool) {
	text, control := make([]byte, 128), make([]byte, syscall.CmsgSpace(4))
	for {
		size, controlSize, _, _, err := child.ReadMsgUnix(text, control)
		if err != nil {
			return
		}
		var sockets []int
		messages, _ := syscall.ParseSocketControlMessage(control[:controlSize])
		for i := range messages {
			received, _ := syscall.ParseUnixRights(&messages[i])
			sockets = append(sockets, received...)
		}
		errno := syscall.EACCES
		if address, err := netip.ParseAddrPort(string(text[:size])); err == nil && len(sockets) == 1 && allows(address) {
			errno, _ = errors.AsType[syscall.Errno](cmp.Or(syscall.SetNonblock(sockets[0], true), syscall.Connect(sockets[0], socketAddress(address))))
		}
		for _, socket := range sockets {
			_ = syscall.Close(socket)
		}
		if _, err := child.Write([]byte{byte(errno)}); err != nil {
			return
		}
	}
}

func socketAddress(address netip.AddrPort) syscall.Sockaddr {
	if address.Addr().Is4() {
		return &syscall.SockaddrInet4{Port: int(address.Port()), Addr: address.Addr().As4()}
	}
	return &syscall.SockaddrInet6{Port: int(address.Port()), Addr: address.Addr().As16()}
}

// Client is the child's end.
type Client struct {
	mu     sync.Mutex
	worker *net.UnixConn
}

// NewClient takes over the inherited file.
func NewClient(file *os.File) (*Client, error) {
	worker, err := adopt[*net.UnixConn](file)
	return &Client{worker: worker}, err
}

// Connect is a dial.Connector.
func (c *Client) Connect(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	family := syscall.AF_INET6
	if address.Addr().Is4() {
		family = syscall.AF_INET
	}
	socket, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(socket)
	err = cmp.Or(syscall.SetNonblock(socket, true), c.ask(socket, address))
	file := os.NewFile(uintptr(socket), address.String())
	if err == nil {
		err = awaitConnection(ctx, file)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	conn, err := adopt[*net.TCPConn](file)
	if err != nil {
		return nil, err
	}
	_ = conn.SetKeepAlive(false) // SSH has its own, and HTTP's connections serve one request.
	return conn, nil
}

func (c *Client) ask(socket int, address netip.AddrPort) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, _, err := c.worker.WriteMsgUnix([]byte(address.String()), syscall.UnixRights(socket), nil); err != nil {
		return err
	}
	var answer [1]byte
	if _, err := c.worker.Read(answer[:]); err != nil {
		return err
	}
	switch errno := syscall.Errno(answer[0]); errno {
	case 0, syscall.EINPROGRESS:
		return nil
	case syscall.EACCES:
		return fmt.Errorf("the server forbids connections to %v", address)
	default:
		return errno
	}
}

func awaitConnection(ctx context.Context, socket *os.File) (failure error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.SetWriteDeadline(time.Now()) })()
	err = raw.Write(func(fd uintptr) bool {
		code, err := syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_ERROR)
		if failure = err; code != 0 {
			failure = syscall.Errno(code)
		}
		_, err = syscall.Getpeername(int(fd))
		return failure != nil || err == nil
	})
	return cmp.Or(failure, ctx.Err(), err)
}
