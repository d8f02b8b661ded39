package server

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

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

func newKey(t testing.TB) jose.JSONWebKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	return jose.JSONWebKey{Key: key, KeyID: rand.Text()}
}

// cluster is as much of an API server as the bus uses.
type cluster struct {
	kube kubernetes.Interface

	mu       sync.Mutex
	key      jose.JSONWebKey
	objects  map[string][]byte
	requests []string
	// reviewed maps the tokens that a TokenReview accepts to their user.
	reviewed map[string]string
	down     bool
}

func newCluster(t testing.TB) *cluster {
	c := &cluster{key: newKey(t), objects: map[string][]byte{}, reviewed: map[string]string{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	var err error
	c.kube, err = kubernetes.NewForConfig(&rest.Config{Host: server.URL, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"}})
	check(t, err)
	return c
}

func (c *cluster) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *cluster) count(part string) (n int) {
	c.locked(func() { n = strings.Count(strings.Join(c.requests, "\n"), part) })
	return n
}

func (c *cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = append(c.requests, r.Method+" "+r.URL.Path)
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case c.down:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case r.URL.Path == "/.well-known/openid-configuration":
		body = []byte(`{"issuer":"` + issuer + `","jwks_uri":"` + issuer + `/keys"}`)
	case r.URL.Path == "/openid/v1/jwks":
		body, _ = json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{c.key.Public()}})
	case path.Base(r.URL.Path) == "tokenreviews":
		var review authenticationv1.TokenReview
		_ = json.Unmarshal(body, &review)
		review.Status.User.Username, review.Status.Authenticated = c.reviewed[review.Spec.Token]
		review.Status.Audiences = review.Spec.Audiences
		body, _ = json.Marshal(review)
	case r.Method == http.MethodPost:
		var object metav1.PartialObjectMetadata
		_ = json.Unmarshal(body, &object)
		c.objects[r.URL.Path+"/"+object.Name] = body
	case r.Method == http.MethodPut:
		c.objects[r.URL.Path] = body
	default:
		if body = c.objects[r.URL.Path]; body == nil {
			w.WriteHeader(http.StatusNotFound)
		}
	}
	_, _ = w.Write(body)
}

// draft is a token before it is signed.
type draft struct {
	jwt.Claims
	Kubernetes struct {
		Node struct {
			Name string `json:"name,omitempty"`
			UID  string `json:"uid,omitempty"`
		} `json:"node"`
	} `json:"kubernetes.io"`
	key jose.JSONWebKey
}

func (c *cluster) token(t testing.TB, role bus.Role, node bus.Node, edits ...func(*draft)) string {
	d := draft{Claims: jwt.Claims{
		Issuer:   issuer,
		Subject:  "system:serviceaccount:" + namespace + ":refit-" + string(role),
		Audience: jwt.Audience{bus.Audience},
		Expiry:   jwt.NewNumericDate(time.Now().Add(time.Hour)),
	}}
	d.Kubernetes.Node.Name, d.Kubernetes.Node.UID = node.Name, node.UID
	c.locked(func() { d.key = c.key })
	for _, edit := range edits {
		edit(&d)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: d.key}, nil)
	check(t, err)
	token, err := jwt.Signed(signer).Claims(d).Serialize()
	check(t, err)
	return token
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

type testClient struct {
	*bus.Client
	drops chan bus.Kind
}

func (f *fixture) client(role bus.Role, node bus.Node) testClient {
	return f.clientWith(role, f.write(rand.Text(), f.token(f.t, role, node)+"\r\n"))
}

func (f *fixture) clientWith(role bus.Role, tokenFile string) testClient {
	drops := make(chan bus.Kind, 100)
	client, err := bus.Connect(f.t.Context(), bus.Options{
		Dir: f.dir, TokenFile: tokenFile, Role: role, Log: f.log, OnDrop: func(kind bus.Kind) { drops <- kind },
	})
	check(f.t, err)
	f.t.Cleanup(client.Close)
	eventually(f.t, "the "+string(role)+" connects", func() bool { return client.Session().Connected })
	return testClient{client, drops}
}

// collect runs a receiving method until the test ends.
func collect[T any](t *testing.T, receive func(context.Context, chan<- T) error) <-chan T {
	out, done := make(chan T, 1000), make(chan error, 1)
	go func() { done <- receive(t.Context(), out) }()
	t.Cleanup(func() { check(t, <-done) })
	return out
}

type nodeState struct {
	bus.Node
	bus.State
	stored time.Time
}

func (c testClient) states(t *testing.T) <-chan nodeState {
	return collect(t, func(ctx context.Context, out chan<- nodeState) error {
		return c.WatchStates(ctx, func(node bus.Node, state bus.State, stored time.Time) { out <- nodeState{node, state, stored} })
	})
}

func (c testClient) commands(t *testing.T) <-chan bus.Command {
	return collect(t, func(ctx context.Context, out chan<- bus.Command) error {
		return c.ReceiveCommands(ctx, func(command bus.Command) { out <- command })
	})
}

func (c testClient) results(t *testing.T) <-chan bus.Result {
	return collect(t, func(ctx context.Context, out chan<- bus.Result) error {
		return c.WatchResults(ctx, func(_ bus.Node, result bus.Result) { out <- result })
	})
}

func (c testClient) tasks(t *testing.T) <-chan bus.Task {
	return collect(t, func(ctx context.Context, out chan<- bus.Task) error {
		return c.ConsumeTasks(ctx, func(_ context.Context, _ bus.Node, task bus.Task) error { out <- task; return nil })
	})
}

func (c testClient) events(t *testing.T) <-chan bus.Event {
	return collect(t, func(ctx context.Context, out chan<- bus.Event) error {
		return c.ConsumeEvents(ctx, 1, func(_ context.Context, _ bus.Topic, event bus.Event) error { out <- event; return nil })
	})
}

// views yields "name=status" for nodes, whose status is text, and for policies,
// whose status is a list.
func (c testClient) views(t *testing.T) <-chan string {
	return collect(t, func(ctx context.Context, out chan<- string) error {
		return bus.ConsumeViews(ctx, c.Client, 1,
			func(_ context.Context, node bus.Node, view bus.View[string]) error {
				out <- node.Name + "=" + view.Status
				return nil
			},
			func(_ context.Context, policy string, view bus.View[[]string]) error {
				out <- policy + "=" + strings.Join(view.Status, ",")
				return nil
			})
	})
}

// rawClient is a stock NATS client, with the errors that the server sent it.
type rawClient struct {
	*nats.Conn
	errors chan error
}

func (f *fixture) dial(token string) (rawClient, error) {
	problems := make(chan error, 1000)
	conn, err := nats.Connect("tls://"+f.address, nats.Token(token),
		nats.Secure(&tls.Config{ServerName: f.external().ServerName}), nats.RootCAs(filepath.Join(f.dir, bus.CAFile)),
		nats.NoReconnect(), nats.Timeout(patience),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { problems <- err }))
	f.t.Cleanup(conn.Close)
	return rawClient{conn, problems}, err
}

func (f *fixture) raw(role bus.Role, node bus.Node) rawClient {
	client, err := f.dial(f.token(f.t, role, node))
	check(f.t, err)
	return client
}

// tail sees everything under refit., as a viewer.
func (f *fixture) tail() <-chan *nats.Msg {
	viewer, seen := f.raw(bus.RoleViewer, bus.Node{}), make(chan *nats.Msg, 1000)
	_, err := viewer.ChanSubscribe("refit.v1.>", seen)
	check(f.t, err)
	// Every server has a part in this answer, and so has learnt of the subscription.
	_, err = viewer.Request("$JS.API.STREAM.LIST", nil, patience)
	check(f.t, err)
	return seen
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
