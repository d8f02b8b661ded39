package agent

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/refit-operator/refit/bus"
)

// startBus runs a nats-server that checks no token, and mounts it for the agent.
func startBus(t *testing.T, config *Config) *nats.Conn {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{bus.ServerName}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	natsServer, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, TLSTimeout: timeout.Seconds(),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}},
	})
	must(t, err)
	natsServer.Start()
	t.Cleanup(func() {
		natsServer.Shutdown()
		natsServer.WaitForShutdown()
	})
	if !natsServer.ReadyForConnections(timeout) {
		t.Fatal("the bus did not start")
	}

	config.BusDir = t.TempDir()
	config.TokenFile = filepath.Join(config.BusDir, "token")
	claims := `{"kubernetes.io":{"node":{"name":"node","uid":"uid"}}}`
	writeFile(t, config.BusDir, "token", "e30."+base64.RawURLEncoding.EncodeToString([]byte(claims))+".e30")
	writeFile(t, config.BusDir, bus.AddressesFile, natsServer.Addr().String())
	writeFile(t, config.BusDir, bus.CAFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))

	conn, err := nats.Connect("", nats.InProcessServer(natsServer))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestRunCarriesOutAnUpdateOverTheBusAcrossRuns(t *testing.T) {
	r := newBottlerocketRig(t)
	conn := startBus(t, &r.config)
	states, err := conn.SubscribeSync("refit.v1.state.uid.node")
	must(t, err)
	must(t, conn.Flush())
	await := func(holds func(bus.State) bool) bus.State {
		t.Helper()
		for {
			message, err := states.NextMsg(timeout)
			must(t, err)
			var state bus.State
			must(t, json.Unmarshal(message.Data, &state))
			if holds(state) {
				return state
			}
		}
	}

	for _, step := range []struct {
		action bus.Action
		done   func(bus.State) bool
	}{
		{bus.ActionStage, func(s bus.State) bool { return s.Stage.Phase == bus.StageDone }},
		{bus.ActionReboot, func(s bus.State) bool { return s.Reboot.Attempts == 1 }},
	} {
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		started := linux{}.Uptime()
		go func() { ended <- Run(ctx, r.config) }()
		state := await(func(s bus.State) bool { return s.Uptime > started })
		if state.Host.Version != running || state.AgentVersion == "" {
			t.Errorf("first state: %+v", state)
		}
		command, err := json.Marshal(bus.Command{
			Action: step.action, NodeUID: "uid", BootID: state.BootID, Target: target, Grant: "g", Nonce: state.Nonce,
		})
		must(t, err)
		must(t, conn.Publish("refit.v1.cmd.uid.node", command))
		await(step.done)
		stop()
		must(t, <-ended)
	}
	r.wantHost(target, true, "latest")
}
