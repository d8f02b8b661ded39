//go:build real

package real

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

// tabTo presses Tab until an element that the selector finds has the focus.
func (p *dashboardPage) tabTo(selector string) {
	p.t.Helper()
	for range 60 {
		p.must(p.Press(kb.Tab))
		if p.holds(fmt.Sprintf("document.activeElement.matches(%q)", selector+":focus-visible")) {
			return
		}
	}
	p.t.Fatalf("the Tab key does not reach %s", selector)
}

func TestDashboardWorksByKeyboardWhileNodesChange(t *testing.T) {
	l := labtest.New(t, lab.Options{})
	p := newDashboardPage(t).open(l.OnCall().Kubeconfig)
	p.shows("main", "The cluster has no UpdatePolicy", "Refit has seen no node yet")
	p.fitsEverywhere("empty")

	l.AddNodes(lab.NodeSpec{Name: "n1", Zone: "east"}, lab.NodeSpec{Name: "n2", Zone: "east"}, lab.NodeSpec{Name: "n3", Zone: "west"})
	opens := time.Now().UTC().Add(3 * time.Hour)
	l.ApplyPolicy("all", fmt.Sprintf(`{schedule: {windows: [{start: "%s", end: "%s"}]}, deadline: 1h}`, opens.Format("15:04"), opens.Add(time.Hour).Format("15:04")))
	p.shows(".policy", "WindowClosed", "Next windows", "First due")
	p.shows(rowOf("n2"), "Pending", "due in")
	p.shows("#compliance", "At risk", "Policy all: ")
	p.fitsEverywhere("window-closed")

	p.tabTo(".tile a[title=east]")
	p.must(p.Press(kb.Enter))
	p.shows("#matches", "2 of 3")
	p.must(p.Press("/N2"))
	p.shows("#matches", "1 of 3")
	p.tabTo(rowOf("n2") + " a")
	p.must(p.Press(kb.Enter))
	p.shows("#why", "The policy's maintenance window is closed", "Lacks", "refit reboot n2 --ignore-schedule")
	p.shows("#timeline", "Refit has not cordoned")
	p.tabTo("#why button")
	p.must(p.Press(kb.Enter))
	p.shows("dialog .announcer", "ed")
	p.must(p.Press(kb.Escape))
	p.must(p.Wait("location.hash === '#pool=all&zone=east&q=N2' && document.activeElement.textContent === 'n2'"))
	p.tabTo(".chip:last-child")
	p.must(p.Press(kb.Enter + "\b\b"))

	// The rollout changes the order of the rows several times.
	p.shows("#matches", "2 of 3")
	p.tabTo(rowOf("n2") + " a")
	p.must(p.Do(`window.focused = document.activeElement;
		getSelection().selectAllChildren(focused.nextSibling);
		focused.scrollIntoView();
		window.offset = focused.closest('table').getBoundingClientRect().top`))
	l.ApplyPolicy("all", "canary: {nodes: 0}")
	l.WaitUntilUpdated()
	p.shows(".policy", "3/3 up to date")
	p.expect("neverReloaded && document.activeElement === focused && String(getSelection()) === 'all · east' && location.hash === '#zone=east'")
	p.expect("Math.abs(focused.closest('table').getBoundingClientRect().top - offset) < 5")
	p.expect("[...document.querySelectorAll('.squares a')].every(square => square.innerText === '✓' && square.ariaLabel.endsWith('UpToDate'))")

	p.must(p.Press(kb.Enter))
	p.must(p.Reload())
	p.shows("#timeline", "1.20.0 to 1.21.0: Updated", "Cordoned", "The bus's events are missing")
	p.shows("#matches", "2 of 3")
	p.must(p.Do("document.getElementById('timeline').scrollIntoView()"))
	p.fitsEverywhere("timeline")
	l.Host("n2").DeleteNode()
	p.shows("#why", "It may have been deleted")
}

func TestDashboardOnAnUntidyCluster(t *testing.T) {
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()

	// Refit is installed after the dashboard has started.
	scheduler := l.Kubectl("-n", lab.Namespace, "get", "deployment", "refit-scheduler", "-o", "yaml")
	l.Kubectl("-n", lab.Namespace, "delete", "deployment", "refit-scheduler")
	p := newDashboardPage(t).open(l.Kubeconfig())
	p.shows("#banner", "has no Deployment refit-scheduler")
	p.must(p.Do("window.lost = false; new MutationObserver(() => lost ||= document.body.matches('.old')).observe(document.body, { attributes: true })"))
	_, err := l.Lab.Kubectl(l.Context(), scheduler, "create", "-f", "-")
	l.Must(err)
	p.shows("#liveness", "Live")
	p.expect("!lost")

	l.Host("n2").DeleteNode()
	l.Wait("the deletion to be recorded", func() bool { return strings.Contains(l.Admin().Refit("history", "n2", "-o", "json"), `"deleted":`) })
	p.must(p.Do("location.hash = 'node=n2'"))
	p.shows("#timeline", "The node was deleted")
	l.Host("n2").RegisterNode()
	p.shows("#timeline", "An earlier node of this name was deleted", "An earlier node of this name: 1.20.0 to 1.21.0: Updated")
	p.must(p.Press(kb.Escape))

	l.Service(lab.StatusWriter).Kill()
	l.Apply("{apiVersion: v1, kind: Node, metadata: {name: bare}}")
	p.shows(rowOf("bare"), "Refit has not reported on this node yet")
	p.click(rowOf("bare") + " a")
	p.shows("#why", "Refit has not reported on this node yet", "refit doctor")
	p.must(p.Press(kb.Escape))
	p.must(p.Wait("!location.hash"))

	const needsAReboot = `{"status":{"phase":"Failed","policy":"gone","compliance":{"state":"InstalledNotRunning"}}}`
	l.Kubectl("patch", "nodeupdate", "n1", "--subresource=status", "--type=merge", "-p", needsAReboot)
	p.shows("#overview .halt", "Needs attention", "refit retry n1 --kubeconfig")
	p.fitsEverywhere("untidy")
	p.must(p.Do("location.hash = 'q=needs a reboot'"))
	p.shows("#matches", "1 of 3")
	p.must(p.Do("location.hash = 'compliance=Unknown&q=bare'"))
	p.must(p.Wait(`document.querySelector('#nodes tbody tr')?.dataset.node === 'bare'`))
	l.Kubectl("delete", "node", "bare")
	p.shows("#matches", "0 of 2")
}

func TestDashboardKeepsTextAsText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b id=x>"'&amp;</b>`
	long := strings.Repeat("a-very-long-name.", 3) + strings.Repeat("x", 12)
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{{Name: long, Zone: strings.Repeat("z", 63)}}})
	l.ApplyPolicy("all", "paused: true")
	l.WaitForNode(long, v1.PhaseWaiting, v1.ReasonPaused)
	l.Admin().Refit("hold", long, "--reason", "held "+markup)
	l.Apply(fmt.Sprintf("{apiVersion: refit.dev/v1, kind: MaintenanceRequest, metadata: {name: odd}, spec: {nodeName: absent, reason: %q}}", "asked "+markup))
	p := newDashboardPage(t).open(l.Kubeconfig())
	p.shows(".policy", "held <img src=x")
	p.shows(".plain-table", "asked <img src=x")

	// This goes past the services, which clean what they pass on.
	l.Service(lab.StatusWriter).Kill()
	update, err := l.Refit.RefitV1().NodeUpdates().Get(t.Context(), long, metav1.GetOptions{})
	l.Must(err)
	s := &update.Status
	s.Message, s.Version, s.Target, s.OS, s.Kernel, s.Compliance.Lacks = "said\x1b[2J\u202e "+markup, markup, markup+"2", markup, markup, markup
	s.Reason, s.Compliance.State, s.SelfUpdate.Programs = markup, markup, markup
	s.History = []v1.Attempt{{Grant: "g", Started: metav1.Now(), Finished: metav1.Now(), Target: markup, Cause: v1.Cause{Reason: v1.ReasonUpdated, Message: "ended " + markup}}}
	_, err = l.Refit.RefitV1().NodeUpdates().UpdateStatus(t.Context(), update, metav1.UpdateOptions{})
	l.Must(err)
	p.shows(rowOf(long), "said "+markup)
	p.fitsEverywhere("odd-text")
	p.click("#nodes td a")
	p.shows("#why", "said "+markup)
	p.shows("#timeline", "ended "+markup)
	p.fitsEverywhere("odd-text-node")
	const nothingWasParsed = "!document.querySelector('img, #x')"
	p.expect(nothingWasParsed)
	p.must(p.Do(fmt.Sprintf("location.hash = new URLSearchParams({node: %[1]q, q: %[1]q, zone: %[1]q})", markup)))
	p.shows("#node-name", markup)
	p.shows(".chip", markup)
	p.expect(nothingWasParsed)
	p.expect("performance.getEntriesByType('resource').every(loaded => loaded.name.startsWith(location.origin + '/'))")
}

func TestDashboardIsRefusedToAnotherSite(t *testing.T) {
	l := labtest.New(t, lab.Options{})
	p := newDashboardPage(t).open(l.Kubeconfig())
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!DOCTYPE html><a href="%sapi/fleet">link</a>`, p.command.URL)
	}))
	defer other.Close()
	p.must(p.Open(other.URL))
	p.click("a")
	p.shows("body", "refuses requests from other websites")

	_, port, _ := net.SplitHostPort(p.command.Address)
	p.must(p.Open("http://localhost:" + port))
	p.shows("main", "The cluster has no UpdatePolicy")
}

func TestDashboardSaysWhenItsDataIsOldAndRecovers(t *testing.T) {
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{}), Stopped: []lab.ServiceName{lab.Drainer, lab.Verifier, lab.Integrator}})
	l.ApplyPolicy("all", "paused: true")
	l.OnCall()
	kubeconfig, link := filepath.Join(t.TempDir(), "kubeconfig"), newLink(t, strings.TrimPrefix(l.Config.Host, "https://"))
	defer func() { _ = link.Close() }()
	logIn := func() {
		l.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: on-call}}")
		token, err := l.Token(t.Context(), controlplane.TokenRequest{Namespace: "default", Account: "on-call"})
		l.Must(err)
		l.Must(l.WriteKubeconfig(kubeconfig, "https://"+link.Addr().String(), token))
	}
	logIn()
	p := newDashboardPage(t).open(kubeconfig)
	p.shows(rowOf("n1"), "Paused")
	p.shows("#liveness", "Live")

	l.Kubectl("-n", lab.Namespace, "scale", "deployment/refit-status-writer", "--replicas=0")
	p.shows("#banner", "This may be out of date", "refit-status-writer has no ready replica", "refit doctor")
	p.shows(rowOf("n1"), "Unknown")
	p.screenshot("stale")
	l.Kubectl("-n", lab.Namespace, "scale", "deployment/refit-status-writer", "--replicas=1")
	p.shows("#liveness", "Live")

	// The observer takes a rejected token for an agent's, and an API server refuses everyone until it has read the roles.
	l.Observer.Allow(observer.AgentRequest, "refit-agent")
	l.Observer.Allow(observer.Forbidden, lab.Bus.Account(), lab.Scheduler.Account(), lab.StatusWriter.Account())
	apiServer := l.Servers()["kube-apiserver"]
	for i, fault := range []struct {
		name, says  string
		cause, mend func()
	}{
		{"black-hole", "does not answer", link.cut, link.mend},
		{"credentials", "log in again", func() { l.Kubectl("delete", "serviceaccount", "on-call") }, logIn},
		{"command-ended", "Start it again", func() { l.Must(p.command.Terminate(time.Minute)) }, func() { p.startCommand(p.command.Address) }},
		{"command-stopped", "Start it again", func() { p.command.Freeze() }, func() { p.command.Thaw() }},
		{"api-server-stopped", "does not answer", apiServer.Freeze, apiServer.Thaw},
		{"api-server-gone", "Cannot reach the cluster", l.KillAPIServer, func() { l.Must(l.StartAPIServer(t.Context())) }},
	} {
		fault.cause()
		began := time.Now()
		p.shows("#banner", fault.says, "What you see is old")
		noticed := time.Since(began)
		p.shows(rowOf("n1"), "Paused")
		p.expect("document.title.startsWith('Not live') && getComputedStyle(document.querySelector('main h2'), '::after').content.includes('Old data')")
		p.screenshot("lost-" + fault.name)

		fault.mend()
		began = time.Now()
		zone := fmt.Sprint("zone-", i)
		l.Kubectl("label", "node", "n1", "--overwrite", "topology.kubernetes.io/zone="+zone)
		p.shows(rowOf("n1"), zone)
		p.must(p.Wait("!document.body.matches('.old')"))
		t.Logf("%s: noticed after %.1f s, and recovered after %.1f s", fault.name, noticed.Seconds(), time.Since(began).Seconds())
	}
	p.expect("neverReloaded")
}
