package agent

import (
	"net"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
)

func TestAProbingReportIsEchoedWithItsResultsAndHoldsNothingUp(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = server.Close() }()
	must(t, server.SetDeadline(time.Now().Add(timeout)))
	hear := func() (reply func(code byte)) {
		message := make([]byte, 512)
		n, client, err := server.ReadFrom(message)
		must(t, err)
		return func(code byte) {
			message[2], message[3] = 0x80, code
			_, err := server.WriteTo(message[:n], client)
			must(t, err)
		}
	}
	r := newSentinelRig(t, "true")
	r.config.ProbeDNS = []string{server.LocalAddr().String()}
	r.start()
	r.checked(bus.CheckWanted)
	if state := r.pass(time.Hour); state.Probes != nil {
		t.Fatalf("probed unasked: %+v", state)
	}

	report := bus.Command{Action: bus.ActionReport, Echo: "probed", Probe: true}
	r.send(report)
	reply := hear()
	if state := r.pass(time.Second); state.Probes != nil {
		t.Fatalf("a plain report waited for the probes: %+v", state)
	}
	reply(0)
	r.until("the echo", func(s bus.State) bool { return s.Echo == "probed" })
	states, _ := r.life.Load().seen()
	for _, s := range states {
		if s.Echo == "probed" && (len(s.Probes) != 1 || s.Probes[0] != bus.Probe{Name: "dns " + server.LocalAddr().String()}) {
			t.Fatalf("echoed with %+v", s.Probes)
		}
	}

	r.send(report)
	hear()(2)
	hear()(2)
	r.until("the repeat's failure", func(s bus.State) bool { return s.Probes[0].Failure != "" })

	writeFile(t, r.config.HostRoot, bootIDFile, "second\n")
	if state := r.until("the new boot", func(s bus.State) bool { return s.BootID == "second" }); state.Probes != nil || state.Echo != "" {
		t.Errorf("results outlived their boot: %+v", state)
	}
}

func TestWithoutProbesAProbingReportIsJustEchoed(t *testing.T) {
	r := newSentinelRig(t, "true")
	r.start()
	state := r.until("the echo", func(s bus.State) bool { return s.Echo == "e" }, bus.Command{Action: bus.ActionReport, Echo: "e", Probe: true})
	if state.Probes != nil {
		t.Errorf("probes: %+v", state.Probes)
	}
}
