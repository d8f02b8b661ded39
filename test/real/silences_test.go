//go:build real

package real

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

const (
	// These are in the comments of Refit's silences.
	ofAnyNode, ofN1 = "Refit has node ", "Refit has node n1 "
	// shortLapse leaves a renewal six seconds to be late on a busy machine.
	shortLapse = 9 * time.Second
	// longLapse is longer than any wait, so a silence that ends was ended.
	longLapse = time.Hour
)

func silencesAt(url string, lapse time.Duration) string {
	return fmt.Sprintf("silences: [{url: %q, lapsesAfter: %s}]\n", url, lapse)
}

// takeN1Out starts a rollout, and returns once n1 is off and silenced. It stays off until PowerOn.
func takeN1Out(l *labtest.Lab, am *alertmanager, spec string) {
	l.Host("n1").StayOff()
	l.ApplyN1First(spec)
	l.Wait("n1 to be off and silenced", func() bool { return l.Host("n1").Off() && len(am.inForce(ofN1)) == 2 })
}

func waitUntilNoneIsInForce(am *alertmanager) {
	am.t.Helper()
	am.l.Wait("Refit's silences to end", func() bool { return len(am.inForce(ofAnyNode)) == 0 })
}

// waitUntilShortened waits until the silence of a node that is back in service only waits for its alerts to resolve.
func waitUntilShortened(am *alertmanager) {
	am.t.Helper()
	am.l.Wait("the silences to be ended or shortened", func() bool {
		return !slices.ContainsFunc(am.inForce(ofN1), func(s silence) bool { return time.Until(s.EndsAt) > 2*time.Minute })
	})
}

func TestSilencesCoverOnlyTheNodeThatIsOut(t *testing.T) {
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{{Name: "n1"}, {Name: "n10"}}})
	// n1 has 127.0.0.1, so both its name and its address are the start of n10's.
	l.Kubectl("patch", "node", "n10", "--subresource=status", "--type=merge", `--patch={"status":{"addresses":[{"type":"InternalIP","address":"127.0.0.10"}]}}`)
	am := startAlertmanager(t, l)
	const notOurs = "Not this cluster's."
	am.addSilence("alice", notOurs+" Grant: pasted", "node", "n7")
	am.addSilence("refit/another-cluster", notOurs+" Grant: unknown-here", "node", "n8")
	others := am.inForce(notOurs)

	takeN1Out(l, am, silencesAt(am.url, shortLapse))
	resolve := []func(){am.fire("N1ByName", "node", "n1"), am.fire("N1ByAddress", "instance", "127.0.0.1:9100")}
	am.fire("RefitNodeStuck", "node", "n1")
	am.fire("N10ByName", "node", "n10")
	am.fire("N10ByAddress", "instance", "127.0.0.10:9100")
	am.expectSilenced("N1ByName", "N1ByAddress")

	first := am.inForce(ofN1)
	l.Wait("the silences to outlast their first end", func() bool { return time.Now().After(first[0].EndsAt) && time.Now().After(first[1].EndsAt) })
	if now := am.silences(ofAnyNode); !slices.EqualFunc(first, now, func(a, b silence) bool { return a.ID == b.ID && b.Status.State == "active" }) {
		t.Errorf("the silences were %v, and after their renewals are %v", first, now)
	}

	resolve[0]()
	resolve[1]()
	l.Host("n1").PowerOn()
	l.WaitUntilUpdated()
	waitUntilNoneIsInForce(am)
	am.expectPages("RefitNodeStuck", "N10ByName", "N10ByAddress")
	if diff := cmp.Diff(others, am.inForce(notOurs)); diff != "" || len(others) != 2 {
		t.Errorf("the %d silences of others (-before +after):\n%s", len(others), diff)
	}
}

func TestSilencesLapseWhenRefitDies(t *testing.T) {
	for _, victim := range []lab.ServiceName{lab.Scheduler, lab.Integrator} {
		t.Run(string(victim), func(t *testing.T) {
			l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{}), Timeout: 2 * time.Minute})
			am := startAlertmanager(t, l)
			takeN1Out(l, am, silencesAt(am.url, shortLapse))
			resolve := am.fire("NodeDown", "node", "n1")
			am.expectPages()

			l.Service(victim).Kill()
			killed := time.Now()
			am.waitForPage("NodeDown")
			t.Logf("The page came %.0f s after the kill, with lapsesAfter %s", time.Since(killed).Seconds(), shortLapse)
			waitUntilNoneIsInForce(am)

			l.Service(victim).Start()
			l.Wait("n1 to be silenced again", func() bool { return len(am.inForce(ofN1)) == 2 })
			resolve()
			l.Host("n1").PowerOn()
			l.WaitUntilUpdated()
			waitUntilNoneIsInForce(am)
		})
	}
}

func TestSilencesKeepAGoodRebootFromPaging(t *testing.T) {
	l := oneNode(t)
	am := startAlertmanager(t, l)
	takeN1Out(l, am, silencesAt(am.url, longLapse))
	resolveEarly, resolveLate := am.fire("NodeDown", "node", "n1"), am.fire("ExporterDown", "instance", "127.0.0.1:9100")
	am.expectPages()

	resolveEarly()
	l.Host("n1").PowerOn()
	l.WaitUntilUpdated()
	waitUntilShortened(am)
	am.expectSilenced("ExporterDown")
	resolveLate()
	waitUntilNoneIsInForce(am)
	am.expectPages()
}

func TestSilencesEndWhenTheNodeFails(t *testing.T) {
	l := oneNode(t)
	am := startAlertmanager(t, l)
	l.Observer.ExpectFailed("n1")
	takeN1Out(l, am, silencesAt(am.url, longLapse))
	am.fire("NodeDown", "node", "n1")
	am.expectPages()

	// The timeout is shortened only now, so that it cannot run out before the alert has been seen silenced.
	l.PatchPolicy(`{"reboot":{"timeout":"1s"}}`)
	l.WaitForNode("n1", v1.PhaseFailed, "")
	failed := time.Now()
	am.waitForPage("NodeDown")
	t.Logf("The page came %.1f s after the node had failed", time.Since(failed).Seconds())
	waitUntilNoneIsInForce(am)
	am.expectSilenced()
}

func TestSilencesOpenNoGate(t *testing.T) {
	l := oneNode(t)
	am := startAlertmanager(t, l)
	spec := silencesAt(am.url, longLapse) + "budget: {maxUnavailable: 2}\n"
	takeN1Out(l, am, spec)
	am.fire("NodeDown", "node", "n1")
	am.expectSilenced("NodeDown")

	// The gate and n2 come only now, so that no check from before the alert can let n2 through.
	l.ApplyPolicy("all", spec+fmt.Sprintf("gates: [{name: g, alertmanagerAlerts: {url: %q}}]", am.url))
	l.AddNodes(lab.NodeSpec{Name: "n2"})
	l.WaitWithin(1, "the gate to hold n2", func() bool {
		status := l.Status("n2")
		return status.Reason == v1.ReasonGateClosed && strings.HasSuffix(status.Message, "active alerts: NodeDown")
	})

	am.addSilence("alice", "known", "alertname", "NodeDown")
	l.WaitUntilUpdated("n2")
	l.Host("n1").PowerOn()
	l.WaitUntilUpdated()
}

func TestSilencesThatFailHoldUpNoUpdate(t *testing.T) {
	for name, breakIt := range map[string]func(*alertmanager){"Dead": (*alertmanager).Kill, "Hanging": (*alertmanager).Freeze} {
		t.Run(name, func(t *testing.T) {
			l := oneNode(t)
			am := startAlertmanager(t, l)
			l.CollectEvents()
			breakIt(am)
			l.Host("n1").StayOff()
			l.ApplyPolicy("all", silencesAt(am.url, longLapse))
			applied := time.Now()
			l.Wait("n1 to reboot", l.Host("n1").Off)
			t.Logf("n1 rebooted %.1f s after the policy was applied", time.Since(applied).Seconds())
			l.Wait("a warning", func() bool {
				return slices.ContainsFunc(l.Events(), func(e lab.Event) bool { return e.Reason == "SilenceFailed" && e.Warning })
			})
			l.Host("n1").PowerOn()
			l.WaitUntilUpdated()
		})
	}
}

// Each rollout kills the integrator after one write more: it creates two silences, ends one, shortens the other, and ends that.
func TestSilencesOutliveNoCrashOfTheIntegrator(t *testing.T) {
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{}), Versions: []string{lab.OldVersion}})
	am := startAlertmanager(t, l)
	target, err := url.Parse(am.url)
	l.Must(err)
	var writesLeft atomic.Int32
	var restarted atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Counted before it has an effect, or it could count toward the next rollout.
		last := r.Method != http.MethodGet && writesLeft.Add(-1) == 0
		labtest.BeforeAnswer(w, r, httputil.NewSingleHostReverseProxy(target), func(*httptest.ResponseRecorder) {
			if last {
				t.Logf("Killed the integrator after %s %s", r.Method, r.URL.Path)
				l.Service(lab.Integrator).Restart()
				restarted.Store(true)
			}
		})
	}))
	t.Cleanup(proxy.Close)
	l.ApplyPolicy("all", silencesAt(proxy.URL, longLapse))
	l.WaitForNode("n1", v1.PhaseUpToDate, "")

	byName := func(s silence) bool { return s.Matchers[0].Name == "node" }
	const writes = 5
	for write := range int32(writes + 1) {
		writesLeft.Store(write + 1)
		restarted.Store(false)
		l.Host("n1").StayOff()
		version := fmt.Sprintf("1.%d.0", 21+write)
		l.Repository.Publish(version)
		l.Wait("n1 to be off and silenced", func() bool { return l.Host("n1").Off() && slices.ContainsFunc(am.inForce(ofN1), byName) })
		resolve := am.fire("NodeDown", "node", "n1")
		l.Host("n1").PowerOn()
		l.WaitUntilAllRun(version)
		waitUntilShortened(am)
		resolve()
		waitUntilNoneIsInForce(am)
		if write < writes {
			l.Wait("the kill", restarted.Load)
		} else if restarted.Load() {
			t.Errorf("a rollout has more than %d writes", writes)
		}
	}
	am.expectPages()
}
