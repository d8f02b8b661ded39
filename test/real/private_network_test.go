//go:build real

package real

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// privateNetwork makes a network namespace that has only loopback, for a program that would listen on every
// interface. The loopback address given is relayed to this machine's. It returns a path for nsenter, and needs root.
func privateNetwork(t *testing.T, address string) string {
	var (
		namespace *os.File
		listener  net.Listener
	)
	done := make(chan error)
	go func() {
		// The thread stays locked, so that it ends with this goroutine.
		runtime.LockOSThread()
		err := enterNewNetwork()
		if err == nil {
			namespace, err = os.Open("/proc/thread-self/ns/net")
		}
		if err == nil {
			listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		}
		done <- err
	}()
	if err := <-done; err != nil {
		t.Fatalf("cannot make a network namespace, which needs root: %v", err)
	}
	t.Cleanup(func() { _, _ = listener.Close(), namespace.Close() })
	go func() {
		for {
			inside, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(t, inside, address)
		}
	}()
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), namespace.Fd())
}

func enterNewNetwork() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback), unix.Close(socket))
}

func relay(t *testing.T, inside net.Conn, address string) {
	defer func() { _ = inside.Close() }()
	outside, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(outside, inside)
		_ = outside.Close()
	}()
	_, _ = io.Copy(inside, outside)
}
