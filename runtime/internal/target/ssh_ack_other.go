//go:build !linux

package target

import "net"

func acknowledge(net.Conn) {}
