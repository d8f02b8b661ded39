package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/busclient/tail"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// tailRun is a command that runs beside the test.
type tailRun struct {
	*exec.Cmd
	dir string
}

func tailStart(t *testing.T, l *labtest.Lab, cmd *exec.Cmd) tailRun {
	t.Helper()
	r := tailRun{cmd, t.TempDir()}
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(r.dir, name))
		l.Must(err)
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	cmd.Stdout, cmd.Stderr = create("stdout"), create("stderr")
	// A stopped process hears no interrupt, and is killed after the delay.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	l.Must(cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("%s:\n%s\n%s", cmd, r.read("stdout"), r.read("stderr"))
		}
	})
	return r
}

func (r tailRun) read(stream string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, stream))
	return string(text)
}

func (r tailRun) await(l *labtest.Lab, stream, text string) {
	l.Wait(fmt.Sprintf("%q on %s", text, stream), func() bool { return strings.Contains(r.read(stream), text) })
}

func (r tailRun) interrupt(l *labtest.Lab) {
	l.Must(r.Process.Signal(os.Interrupt))
	l.Must(r.Wait())
}

// tailPublish sends events as the scheduler.
func tailPublish(l *labtest.Lab, about bus.Topic, events ...bus.Event) {
	conn, err := l.DialBus(l.BusToken(lab.Scheduler.Account()))
	l.Must(err)
	defer conn.Close()
	for _, event := range events {
		body, err := json.Marshal(event)
		l.Must(err)
		l.Must(conn.Publish(bus.Subject{Kind: bus.KindEvent, Topic: about}.String(), body))
	}
	l.Must(conn.Flush())
}

// tailProxy returns the kubeconfig for a proxy of the API server that passes no
// WebSocket, and whose tokens last for seconds. Kubernetes issues none that short.
func tailProxy(t *testing.T, l *labtest.Lab) string {
	t.Helper()
	key, err := keyutil.PrivateKeyFromFile(filepath.Join(l.Dir, "signing.key"))
	l.Must(err)
	issued, err := jose.ParseSignedCompact(l.BusToken(lab.ViewerAccount), []jose.SignatureAlgorithm{jose.RS256})
	l.Must(err)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: jose.JSONWebKey{Key: key, KeyID: issued.Signatures[0].Header.KeyID}}, nil)
	l.Must(err)
	issue := func(w http.ResponseWriter) error {
		var claims map[string]json.RawMessage
		if err := json.Unmarshal(issued.UnsafePayloadWithoutVerification(), &claims); err != nil {
			return err
		}
		answer := authenticationv1.TokenRequest{TypeMeta: metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "TokenRequest"}}
		answer.CreationTimestamp, answer.Status.ExpirationTimestamp = metav1.Now(), metav1.NewTime(time.Now().Add(5*time.Second))
		claims["exp"] = fmt.Append(nil, answer.Status.ExpirationTimestamp.Unix())
		payload, _ := json.Marshal(claims)
		signed, err := signer.Sign(payload)
		if err == nil {
			answer.Status.Token, err = signed.CompactSerialize()
		}
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/json")
		return json.NewEncoder(w).Encode(answer)
	}

	target, err := url.Parse(l.Config.Host)
	l.Must(err)
	trust, err := rest.TLSConfigFor(l.Config)
	l.Must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{TLSClientConfig: trust}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
			http.Error(w, "no WebSocket", http.StatusBadRequest)
		case strings.HasSuffix(r.URL.Path, "/token"):
			if err := issue(w); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	certificate, err := tls.LoadX509KeyPair(l.ServingCertificate())
	l.Must(err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	l.Must(l.WriteKubeconfig(path, server.URL, l.Config.BearerToken))
	return path
}

// The rules that docs/internals/bus.md gives, less the port-forward and with it.
const (
	tailRules = `{apiGroups: [""], resources: [configmaps], resourceNames: [refit-bus], verbs: [get]},
 {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [refit-viewer], verbs: [create]},
 {apiGroups: [""], resources: [pods], verbs: [list]}`
	tailForwardRule = `{apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}`
)

func TestTailReplaysAndFollowsAcrossTokensAndRestartsOfTheBus(t *testing.T) {
	t.Parallel()
	l := historyLab(t, lab.Options{ServiceFlags: map[lab.ServiceName][]string{lab.Bus: {"--store-dir=" + t.TempDir()}}})
	gone := bus.Topic{Node: bus.Node{UID: "1", Name: "gone.example"}}
	tailPublish(l, gone,
		bus.Event{Time: time.Now().AddDate(9, 0, 0), Reason: "DrainStarted", Message: "Draining", Source: "scheduler", Policy: "old"},
		bus.Event{Reason: "two words"},
		bus.Event{Time: time.Unix(1, 0), Reason: "StageFailed", Message: "\x1b[2Jno <b>1.0</b>\nhere", Source: "agent", Policy: "other", Warning: true})
	tailPublish(l, bus.Topic{Policy: "gone.example"}, bus.Event{Reason: "RolloutStarted", Message: "Started", Source: "scheduler"})
	replay := func(args ...string) string {
		return refit(t, l, 0, append([]string{"tail", "--no-follow"}, args...)...).stdout
	}
	l.Wait("the bus to store them", func() bool { return strings.Contains(replay(), "RolloutStarted") })

	ofNode := replay("--node", "gone.example", "--since", "1h")
	golden(t, "tail-replay", ofNode+replay("--policy", "gone.example", "-o", "yaml"))
	if ofPolicy := replay("--policy", "old"); ofPolicy != ofNode {
		t.Errorf("the events of a policy's only node are\n%s\nand those of the policy\n%s", ofNode, ofPolicy)
	}
	var second tail.Event
	l.Must(json.Unmarshal([]byte(strings.Split(replay("--node", "gone.example", "-o", "json"), "\n")[1]), &second))
	if got := replay("--node", "gone.example", "--since", second.Time.Format(time.RFC3339Nano)); got != strings.SplitAfter(ofNode, "\n")[1] {
		t.Errorf("since the second event: %s", got)
	}
	expectMentions(t, refit(t, l, 1, "tail", "--node", "never").stderr, `there is no node "never"`)
	refused := run(t, account(t, l.ControlPlane, "tail-unforwarded", "["+tailRules+"]"), "", "tail", "-n", lab.Namespace)
	expectMentions(t, refused.stderr, "pods/portforward", "ask an administrator")
	allowed := run(t, account(t, l.ControlPlane, "tail-viewer", "["+tailRules+","+tailForwardRule+"]"), "", "tail", "-n", lab.Namespace, "--no-follow")
	expectMentions(t, allowed.stdout+allowed.stderr, "RolloutStarted")

	follower := tailStart(t, l, command(t, tailProxy(t, l), "tail", "--node", "gone.example", "-o", "json"))
	follower.await(l, "stderr", "Waiting for events")
	var sent []string
	send := func() {
		sent = append(sent, fmt.Sprintf("number %d", len(sent)))
		tailPublish(l, gone, bus.Event{Reason: "Counted", Message: sent[len(sent)-1]})
	}
	l.Wait("its token to expire amid events", func() bool {
		if len(sent) < 100 {
			send()
		}
		return strings.Contains(follower.read("stderr"), "Reconnected.")
	})
	for _, flags := range [][]string{nil, nil, {"--store-dir=" + t.TempDir()}} {
		follower.await(l, "stdout", sent[len(sent)-1]+`"`)
		if strings.Contains(follower.read("stderr"), "lost its store") {
			t.Error("it took a bus that kept its store for a new one")
		}
		l.Must(follower.Process.Signal(syscall.SIGSTOP))
		l.Service(lab.Bus).Restart(flags...)
		l.Wait("the bus to return", l.Service(lab.Bus).Ready)
		send()
		l.Must(follower.Process.Signal(syscall.SIGCONT))
	}
	follower.await(l, "stdout", sent[len(sent)-1]+`"`)
	follower.interrupt(l)
	expectMentions(t, follower.read("stderr"), "Reconnecting", "lost its store")
	var got []string
	for line := range strings.Lines(follower.read("stdout")) {
		var event tail.Event
		l.Must(json.Unmarshal([]byte(line), &event))
		got = append(got, event.Message)
	}
	if !slices.Equal(got, sent) {
		t.Errorf("got %q, want %q", got, sent)
	}
}
