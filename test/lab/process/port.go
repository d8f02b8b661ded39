package process

import (
	"fmt"
	"syscall"
)

// Port is a loopback port kept for a child, across its restarts.
//
// It is bound with SO_REUSEADDR and never listened on. Linux then gives it to
// nobody who asks for any free port, lets a Go program that names it listen,
// and refuses connections while none does.
type Port struct {
	Number int
	fd     int
}

// ReservePort keeps a free port until Release.
func ReservePort() (*Port, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot reserve a port: %w", err)
	}
	number, err := bind(fd)
	if err != nil {
		_ = syscall.Close(fd)
		return nil, fmt.Errorf("cannot reserve a port: %w", err)
	}
	return &Port{Number: number, fd: fd}, nil
}

func bind(fd int) (int, error) {
	if err := syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return 0, err
	}
	// Set after the bind, so that the kernel picks a port that nobody shares.
	if err := syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return 0, err
	}
	address, err := syscall.Getsockname(fd)
	if err != nil {
		return 0, err
	}
	return address.(*syscall.SockaddrInet4).Port, nil
}

// Address is the port as host:port.
func (p *Port) Address() string { return fmt.Sprintf("127.0.0.1:%d", p.Number) }

// Release gives the port up.
func (p *Port) Release() { _ = syscall.Close(p.fd) }
