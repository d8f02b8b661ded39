package server

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab/natscluster"
)

const (
	namespace = "refit-system"
	issuer    = "https://issuer.invalid"
	patience  = 20 * time.Second
)

var (
	n1 = bus.Node{UID: "uid-1", Name: "n1.example"}
	n2 = bus.Node{UID: "uid-2", Name: "n2.example"}
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("timed out waiting for a message")
		panic("unreachable")
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// fixture is a running bus, with its ConfigMap mounted in dir.
type fixture struct {
	*cluster
	t        testing.TB
	dir      string
	address  string
	registry *prometheus.Registry
	logs     logBuffer
	log      *slog.Logger
	stop     func()
	// servers is nil for the embedded server.
	servers *natscluster.Cluster
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := newStoppedFixture(t)
	f.start(t.TempDir())
	return f
}

func newExternalFixture(t testing.TB) *fixture {
	f := newStoppedFixture(t)
	var err error
	f.servers, err = natscluster.Start(t.Context(), t.TempDir())
	check(t, err)
	t.Cleanup(func() {
		f.servers.Stop()
		if t.Failed() {
			t.Log(f.servers.Logs(20))
		}
	})
	f.start("")
	return f
}

// inBothModes runs a test on the embedded server, and on three nats-server processes.
func inBothModes(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("Embedded", func(t *testing.T) { test(t, newFixture(t)) })
	t.Run("External", func(t *testing.T) {
		t.Parallel()
		test(t, newExternalFixture(t))
	})
}

func newStoppedFixture(t testing.TB) *fixture {
	f := &fixture{cluster: newCluster(t), t: t, dir: t.TempDir(), registry: prometheus.NewRegistry()}
	f.log = slog.New(slog.NewTextHandler(&f.logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	t.Cleanup(func() {
		// Every token starts with this encoding of `{"alg"`.
		if strings.Contains(f.logs.String(), "eyJhbGci") {
			t.Error("a token reached the log")
		}
		if t.Failed() {
			t.Log(f.logs.String())
		}
	})
	return f
}

func (f *fixture) external() External {
	if f.servers == nil {
		return External{}
	}
	return External{Addresses: f.servers.Addresses(), ServerName: natscluster.ServerName, SecretDir: f.servers.SecretDir(), StreamReplicas: 3}
}

func (f *fixture) start(storeDir string) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, done := make(chan struct{}), make(chan error, 1)
	go func() {
		done <- Run(ctx, Config{
			Kube: f.kube, Namespace: namespace, Listen: "127.0.0.1:0", StoreDir: storeDir, External: f.external(),
			Log: f.log, Metrics: f.registry, OnReady: func() { close(ready) },
		})
	}()
	select {
	case <-ready:
	case err := <-done:
		cancel()
		f.t.Fatalf("the bus did not start: %v", err)
	}
	f.stop = sync.OnceFunc(func() {
		cancel()
		check(f.t, <-done)
	})
	f.t.Cleanup(f.stop)
	configMap, err := f.kube.CoreV1().ConfigMaps(namespace).Get(ctx, configMapName, metav1.GetOptions{})
	check(f.t, err)
	for name, content := range configMap.Data {
		f.write(name, content)
	}
	f.address = strings.Fields(configMap.Data[bus.AddressesFile])[0]
}

// write replaces a file at once, as the kubelet does.
func (f *fixture) write(name, content string) string {
	file := filepath.Join(f.dir, name)
	check(f.t, errors.Join(os.WriteFile(file+".new", []byte(content), 0o600), os.Rename(file+".new", file)))
	return file
}

// metric returns the series that has the label value, or the only one.
func (f *fixture) metric(name, label string) float64 {
	families, err := f.registry.Gather()
	check(f.t, err)
	for _, family := range families {
		for _, series := range family.Metric {
			if family.GetName() == name && (label == "" || series.Label[len(series.Label)-1].GetValue() == label) {
				return series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
		}
	}
	f.t.Fatalf("there is no metric %s{%s}", name, label)
	return 0
}

func (f *fixture) stored(kind bus.Kind) int {
	return int(f.metric("refit_bus_stream_messages", kind.Stream()))
}

func subject(kind bus.Kind, step bus.Step, node bus.Node) string {
	return bus.Subject{Kind: kind, Step: step, Topic: bus.Topic{Node: node}}.String()
}

func task(step bus.Step, nonce string) bus.Task {
	return bus.Task{Ticket: bus.Ticket{Grant: "g", Step: step, Nonce: nonce}}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
