package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// webhook keeps the lines that it is sent.
type webhook struct {
	*httptest.Server
	mu    sync.Mutex
	lines []string
}

func newWebhook(t *testing.T) *webhook {
	hook := &webhook{}
	hook.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		hook.mu.Lock()
		defer hook.mu.Unlock()
		hook.lines = append(hook.lines, strings.Split(string(body), "\n")...)
	}))
	t.Cleanup(hook.Close)
	return hook
}

func (h *webhook) with(text string) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.lines), func(line string) bool { return !strings.Contains(line, text) })
}

func (h *webhook) await(l *labtest.Lab, text string) {
	l.Wait("a notice with "+text, func() bool { return len(h.with(text)) > 0 })
}

func urlsFlag(t *testing.T, urls ...string) string {
	path := filepath.Join(t.TempDir(), "urls")
	if err := os.WriteFile(path, []byte(strings.Join(urls, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return "--notify-urls-file=" + path
}

func TestNoticesArriveOnceWhateverRestartsAndWhoeverElseIsDead(t *testing.T) {
	t.Parallel()
	const secret = "s3cretT0ken"
	hook, over := newWebhook(t), make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-over }))
	defer silent.Close()
	defer close(over)
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	l := labtest.New(t, lab.Options{
		Nodes: lab.Nodes(2, lab.NodeSpec{}),
		ServiceFlags: map[lab.ServiceName][]string{
			lab.Bus:       {"--store-dir=" + t.TempDir()},
			lab.Scheduler: {"--lease-duration=3s"},
			lab.StatusWriter: {
				urlsFlag(t, "generic+"+silent.URL, "generic+"+refusing.URL+"/"+secret, "generic+"+hook.URL),
				"--notify-node-steps", "--notify-cluster-name=<b>prod",
			},
		},
	})
	l.Host("n1").StayOff()
	applyN1First(l, "reboot: {timeout: 2s}")
	l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonNodeFailed)
	hook.await(l, "policy all is halted")
	expectMentions(t, l.Logs(1000), "cannot notify the receiver on line 2", "404 Not Found")

	for _, name := range []lab.ServiceName{lab.StatusWriter, lab.Bus, lab.Scheduler} {
		l.Service(name).Restart()
	}
	l.Service(lab.StatusWriter).Start()
	l.ApplyPolicy("all", "")
	l.Host("n1").PowerOn()
	l.WaitUntilUpdated()
	for _, text := range []string{
		"Refit in ‹b›prod: policy all: Started rolling out 1.21.0", "node n1: Draining", "node n1 failed with DidNotReturn",
		"policy all is halted: Node n1 failed", "node n2: Updated from 1.20.0 to 1.21.0", "policy all: Finished rolling out 1.21.0",
	} {
		if hook.await(l, text); len(hook.with(text)) != 1 {
			t.Errorf("%q is not there once:\n%s", text, strings.Join(hook.with(""), "\n"))
		}
	}
	if strings.Contains(l.Logs(1000), secret) {
		t.Error("a receiver's URL is in a log")
	}
}

func TestAHostsMarkupReachesAReceiverAsText(t *testing.T) {
	t.Parallel()
	hook := newWebhook(t)
	l := labtest.New(t, lab.Options{
		Nodes:        lab.Nodes(1, lab.NodeSpec{Variant: "<!channel>[x](y)\x1b[31m"}),
		ServiceFlags: map[lab.ServiceName][]string{lab.StatusWriter: {urlsFlag(t, "generic+"+hook.URL)}},
	})
	l.ApplyPolicy("all", "")
	hook.await(l, "Finished")
	lines := hook.with("")
	if all := strings.Join(lines, "\n"); len(lines) != 2 || !strings.Contains(all, "‹!channel›⟦x⟧(y)") || strings.ContainsAny(all, "<[\x1b") {
		t.Errorf("want a start and an end in plain text, got %q", lines)
	}
}
