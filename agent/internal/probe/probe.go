// Package probe checks the node's network, with TCP connections and DNS queries to configured IP
// addresses. It resolves no names.
package probe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/refit-operator/refit/bus"
)

const (
	tryTimeout = 2 * time.Second
	// retryDelay separates the two tries, since a refused connection fails at once.
	retryDelay = 200 * time.Millisecond
)

// Probe is one network check.
type Probe struct {
	name string
	try  func(context.Context) error
}

// ErrName is for an address with a host name, as some clusters give their API server.
var ErrName = errors.New("it has a host name, and must be IP:PORT")

var namedAddress = regexp.MustCompile(`^[\w.-]*[a-zA-Z][\w.-]*:\d+$`)

// parseAddress also takes IPv6 without brackets, which is what comes of joining
// the variables in which Kubernetes gives a Service's host and port.
func parseAddress(text string) (netip.AddrPort, error) {
	if colon := strings.LastIndex(text, ":"); strings.Count(text, ":") > 1 && !strings.HasPrefix(text, "[") {
		text = net.JoinHostPort(text[:colon], text[colon+1:])
	}
	address, err := netip.ParseAddrPort(text)
	if err != nil && namedAddress.MatchString(text) {
		return address, ErrName
	}
	if err != nil || address.Port() == 0 {
		return address, errors.New("it must be IP:PORT")
	}
	return address, nil
}

// TCP connects to IP:PORT.
func TCP(text string) (Probe, error) {
	address, err := parseAddress(text)
	return Probe{name: "tcp " + address.String(), try: func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPort{}, address)
		if err != nil {
			return err
		}
		return conn.Close()
	}}, err
}

// DNS sends one query to IP:PORT.
func DNS(text string) (Probe, error) {
	address, err := parseAddress(text)
	return dns(address), err
}

// Nameserver is DNS for the first server of a resolv.conf. Without one, the
// probe fails, which is no reason for an agent not to run.
func Nameserver(path string) Probe {
	content, err := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		line = line[:strings.IndexAny(line+"#", "#;")]
		if words := strings.Fields(line); len(words) > 1 && words[0] == "nameserver" {
			if ip, err := netip.ParseAddr(words[1]); err == nil {
				return dns(netip.AddrPortFrom(ip, 53))
			}
		}
	}
	if err == nil {
		err = fmt.Errorf("%s names no nameserver", path)
	}
	return Probe{name: "dns resolv.conf", try: func(context.Context) error { return err }}
}

func dns(server netip.AddrPort) Probe {
	return Probe{name: "dns " + server.String(), try: func(ctx context.Context) error { return ask(ctx, server) }}
}

// query follows a query's ID. It asks for an address that cluster DNS knows
// without an upstream server.
const query = "\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00" +
	"\x0akubernetes\x07default\x03svc\x07cluster\x05local\x00" + "\x00\x01\x00\x01"

func ask(ctx context.Context, server netip.AddrPort) error {
	const headerSize, isAnswer, codeMask, serverFailure, refused = 12, 0x80, 0x0f, 2, 5
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(server))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	id := rand.Text()[:2]
	if _, err := conn.Write([]byte(id + query)); err != nil {
		return err
	}
	for header := make([]byte, headerSize); ; {
		switch n, err := conn.Read(header); {
		case err != nil:
			return err
		case n < headerSize || string(header[:2]) != id || header[2]&isAnswer == 0:
		case header[3]&codeMask == serverFailure:
			return errors.New("the server answered SERVFAIL")
		case header[3]&codeMask == refused:
			return errors.New("the server answered REFUSED")
		default:
			return nil
		}
	}
}

// Run tries all probes at once, and each that fails once more.
func Run(ctx context.Context, probes []Probe) []bus.Probe {
	results := make([]bus.Probe, len(probes))
	var running sync.WaitGroup
	for i, p := range probes {
		running.Go(func() {
			failure := p.once(ctx)
			if failure != "" && ctx.Err() == nil {
				time.Sleep(retryDelay)
				failure = p.once(ctx)
			}
			results[i] = bus.Probe{Name: p.name, Failure: failure}
		})
	}
	running.Wait()
	return results
}

func (p Probe) once(ctx context.Context) (failure string) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	err := p.try(ctx)
	if err == nil {
		return ""
	}
	if ctx.Err() != nil || os.IsTimeout(err) {
		return "no answer within " + tryTimeout.String()
	}
	// The local port would make each message differ.
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		err = cause.Err
	}
	return err.Error()
}
