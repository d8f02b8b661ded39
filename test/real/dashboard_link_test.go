//go:build real

package real

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// link passes TCP on, as a VPN does. Connections that were open while it was cut stay open, and never carry anything again.
type link struct {
	net.Listener
	// era is odd while the link is cut.
	era atomic.Int32
}

func newLink(t *testing.T, target string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	k := &link{Listener: listener}
	go func() {
		for {
			near, err := k.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			era := k.era.Load()
			go k.pass(near, far, era)
			go k.pass(far, near, era)
		}
	}()
	return k
}

func (k *link) cut()  { k.era.Add(1) }
func (k *link) mend() { k.era.Add(1) }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func (k *link) pass(from, to net.Conn, era int32) {
	works := func() bool { return era%2 == 0 && k.era.Load() == era }
	_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
		if !works() {
			return len(data), nil
		}
		return to.Write(data)
	}), from)
	if _ = from.Close(); works() {
		_ = to.Close()
	}
}
