package probe

import (
	"net"
	"os"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const silence, wrongID = -1, -2

// dnsServer answers its queries with these codes in turn, and then no more.
func dnsServer(t *testing.T, codes ...int) Probe {
	conn := must(net.ListenPacket("udp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for _, code := range codes {
			message := make([]byte, 512)
			n, client, err := conn.ReadFrom(message)
			if err != nil || code == silence {
				continue
			}
			if code == wrongID {
				message[0], code = ^message[0], 0
			}
			message[2], message[3] = message[2]|0x80, byte(code)
			_, _ = conn.WriteTo(message[:n], client)
		}
	}()
	return must(DNS(conn.LocalAddr().String()))
}

func TestProbesPassOnlyOnAnAnswerAndGetOneRetry(t *testing.T) {
	open, closed := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = open.Close() }()
	_ = closed.Close()
	cases := []struct {
		probe   Probe
		failure string
	}{
		{must(TCP(open.Addr().String())), ""},
		{must(TCP(closed.Addr().String())), "connect: connection refused"},
		{dnsServer(t, 0), ""},
		{dnsServer(t, 3), ""},
		{dnsServer(t, silence, 0), ""},
		{dnsServer(t, 2, 2, 0), "the server answered SERVFAIL"},
		{dnsServer(t, 5, 5), "the server answered REFUSED"},
		{dnsServer(t), "no answer within 2s"},
		{dnsServer(t, wrongID, wrongID), "no answer within 2s"},
	}
	var probes []Probe
	for _, c := range cases {
		probes = append(probes, c.probe)
	}
	for i, got := range Run(t.Context(), probes) {
		if got.Name != probes[i].name || got.Failure != cases[i].failure {
			t.Errorf("case %d: got %+v, want %q", i, got, cases[i].failure)
		}
	}
}

func TestAddressesAreLiteral(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.1:443": "tcp 192.0.2.1:443", "[2001:db8::1]:443": "tcp [2001:db8::1]:443", "2001:db8::1:443": "tcp [2001:db8::1]:443",
		"localhost:443": "", "192.0.2.1": "", "192.0.2.1:0": "", "2001:db8::1": "", "$(HOST):$(PORT)": "",
	} {
		if got, err := TCP(text); (err != nil) != (want == "") || err == nil && got.name != want {
			t.Errorf("%s: got %q, %v", text, got.name, err)
		}
	}
}

func TestTheFirstNameserverIsTaken(t *testing.T) {
	path := t.TempDir() + "/resolv.conf"
	if got := Run(t.Context(), []Probe{Nameserver(path)}); !strings.Contains(got[0].Failure, path) {
		t.Errorf("without the file: %+v", got)
	}
	content := "#nameserver 192.0.2.1\r\nsearch a\r\n nameserver\t192.0.2.2# ours\r\nnameserver 192.0.2.3\r\n"
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if name := Nameserver(path).name; name != "dns 192.0.2.2:53" {
		t.Errorf("got %q", name)
	}
}
