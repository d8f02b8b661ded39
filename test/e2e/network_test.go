package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// silentPort accepts connections, in the kernel, and never says anything.
func silentPort(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// dnsServer answers every query with an empty answer, unless it is dead.
type dnsServer struct {
	address string
	dead    atomic.Bool
	queries atomic.Int32
}

func startDNS(t *testing.T) *dnsServer {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	server := &dnsServer{address: conn.LocalAddr().String()}
	go func() {
		packet := make([]byte, 512)
		for {
			n, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			if server.queries.Add(1); !server.dead.Load() {
				packet[2] |= 0x80 // The bit that makes a query its answer.
				_, _ = conn.WriteTo(packet[:n], from)
			}
		}
	}()
	return server
}

func TestReadyNodeWhoseDNSNoLongerAnswersStaysCordoned(t *testing.T) {
	dns, service := startDNS(t), silentPort(t)
	l := start(t, 2, lab.NodeSpec{AgentFlags: []string{"--probe-dns=" + dns.address, "--probe-address=" + service.Addr().String()}})
	l.WaitForNode("n1", v1.PhaseUnmanaged, "")
	if n := dns.queries.Load(); n > 0 {
		t.Errorf("%d DNS queries before any reboot", n)
	}
	l.Host("n1").StayOff()
	applyN1First(l, "verify: {timeout: 5s}")
	l.Wait("n1 to go down", l.Host("n1").Off)
	dns.dead.Store(true)
	l.Host("n1").PowerOn()

	status := l.WaitForNode("n1", v1.PhaseFailed, v1.ReasonProbeFailed)
	expectMentions(t, status.Message, dns.address)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonHalted)
	if !l.Node("n1").Spec.Unschedulable {
		t.Error("n1 is back in service")
	}

	l.ApplyPolicy("all", "")
	dns.dead.Store(false)
	l.WaitUntilUpdated()
}

func TestProbeThatAlreadyFailedDoesNotCount(t *testing.T) {
	dns := startDNS(t)
	dns.dead.Store(true)
	l := start(t, 1, lab.NodeSpec{AgentFlags: []string{"--probe-dns=" + dns.address}})
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()
	if dns.queries.Load() == 0 {
		t.Error("the probe never ran")
	}
}

func TestAgentPassesOverASilentAddressAndIsReportedAbsentWithNone(t *testing.T) {
	t.Parallel()
	silent, detour, cutOff := silentPort(t).Addr().String(), t.TempDir(), t.TempDir()
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{
		{Name: "detour", NoAgent: true, AgentFlags: []string{"--bus-dir=" + detour}},
		{Name: "cut-off", NoAgent: true, AgentFlags: []string{"--bus-dir=" + cutOff}},
		{Name: "direct"},
	}})
	ca, err := os.ReadFile(filepath.Join(l.BusDir(), bus.CAFile))
	l.Must(err)
	for dir, addresses := range map[string][]string{detour: {silent, l.BusAddress()}, cutOff: {silent}} {
		l.Must(os.WriteFile(filepath.Join(dir, bus.CAFile), ca, 0o600))
		l.Must(os.WriteFile(filepath.Join(dir, bus.AddressesFile), []byte(strings.Join(addresses, "\n")), 0o600))
	}
	l.Host("detour").StartAgent()
	l.Host("cut-off").StartAgent()

	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated("detour", "direct")
	expectMentions(t, l.WaitForNode("cut-off", v1.PhaseUnknown, v1.ReasonAgentAbsent).Message, "reach the bus")
	l.Wait("the agent's log to name the address", func() bool { return strings.Contains(l.Host("cut-off").Agent().Output(), silent) })
}
