//go:build real

package real

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/pkg/generated/clientset/versioned"
	"github.com/refit-operator/refit/test/lab/browser"
	"github.com/refit-operator/refit/test/lab/process"
)

// TestDashboardDuringTheDemo follows each scenario of make demo KEEP=1. It logs how far the page was behind, and does not judge that.
func TestDashboardDuringTheDemo(t *testing.T) {
	for scenario, follow := range map[string]func(*dashboardPage){
		"rollout": func(p *dashboardPage) {
			p.shows(".policy", "RollingOut", "Finish")
			if *screenshots != "" {
				p.takeThePictureForTheReadme()
			}
			p.shows(".policy", "9/9 up to date")
		},
		"bad-release": func(p *dashboardPage) {
			p.shows(".policy", "Evidence", "HALTED by BadRelease", "The release is the cause", "Ran well on", "refit rollback workers --kubeconfig")
			p.fitsEverywhere("bad-release")
			p.click("#nodes td a")
			p.shows("#timeline", "Rebooted")
			p.fitsEverywhere("bad-release-node")
		},
		"blocked": func(p *dashboardPage) {
			p.shows("#nodes", "PodDisruptionBudget")
			p.shows(".legend", "1 blocked")
			p.screenshot("blocked")
			p.shows(".policy", "9/9 up to date")
		},
		"noisy": func(p *dashboardPage) {
			p.shows(".policy", "Suspect", "Evidence")
			p.screenshot("noisy")
		},
	} {
		t.Run(scenario, func(t *testing.T) {
			p := newDashboardPage(t)
			demo, err := process.Start(process.Spec{
				Path: "make", Args: []string{"-C", "../..", "demo", "SCENARIO=" + scenario, "KEEP=1"}, Env: os.Environ(), Log: filepath.Join(t.TempDir(), "demo.log"),
			})
			p.must(err)
			defer func() { _ = demo.Terminate(time.Minute) }()
			await := func(pattern string) (found []string) {
				if wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, 10*time.Minute, true, wait.ConditionFunc(func() (bool, error) {
					found = regexp.MustCompile(pattern).FindStringSubmatch(demo.Output())
					return found != nil || !demo.Running(), nil
				}).WithContext()) != nil || found == nil {
					t.Fatalf("the demo did not print %s:\n%s", pattern, demo.Output())
				}
				return found
			}
			p.open(await(`KUBECONFIG='(.*)'[^$]*\$PATH"\s+refit watch\s+refit dashboard`)[1])
			delays := p.timePhases()
			follow(p)
			await("The cluster is still running")
			t.Log(delays())
			p.expect("neverReloaded")
			p.losesTheClusterAndRecovers()
		})
	}
}

// losesTheClusterAndRecovers moves the command onto a link to the same cluster, and cuts that for a while.
func (p *dashboardPage) losesTheClusterAndRecovers() {
	config, err := clientcmd.LoadFromFile(p.kubeconfig)
	p.must(err)
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	link := newLink(p.t, strings.TrimPrefix(cluster.Server, "https://"))
	defer func() { _ = link.Close() }()
	cluster.Server, p.kubeconfig = "https://"+link.Addr().String(), filepath.Join(p.t.TempDir(), "kubeconfig")
	p.must(clientcmd.WriteToFile(*config, p.kubeconfig))
	p.must(p.command.Terminate(time.Minute))
	p.shows("#banner", "Start it again")
	p.startCommand(p.command.Address)
	p.shows("#liveness", "Live")

	link.cut()
	p.shows("#banner", "does not answer", "What you see is old")
	link.mend()
	p.shows("#liveness", "Live")
	p.expect("neverReloaded")
}

// takeThePictureForTheReadme waits for a moment without a warning, at which the statuses of the policy and of its nodes agree.
func (p *dashboardPage) takeThePictureForTheReadme() {
	p.must(p.Resize(1100, 724))
	p.must(p.Wait(`(legend => !document.body.className && /^[2-8] up to date, . in flight/.test(legend) && legend === document.querySelector('.policy .bar').ariaLabel)(
		[...document.querySelectorAll('.legend a')].map(count => count.lastChild.data).join(', '))`))
	p.screenshot("dashboard")
}

// timePhases notes when each change of a node's phase reaches a watch, and when the page.
func (p *dashboardPage) timePhases() (report func() string) {
	p.must(p.Do(`
		window.shown = [];
		const phases = {};
		new MutationObserver(() => document.querySelectorAll('#nodes tbody tr').forEach(({ dataset: { node }, cells }) => {
			const phase = cells[1].childNodes[1].data;
			if (phases[node] !== phase) shown.push({ node, phase, at: Date.now() });
			phases[node] = phase;
		})).observe(document.body, { subtree: true, childList: true, characterData: true })`))
	type sighting struct {
		Node  string   `json:"node"`
		Phase v1.Phase `json:"phase"`
		At    int64    `json:"at"`
	}
	config, err := clientcmd.BuildConfigFromFlags("", p.kubeconfig)
	p.must(err)
	watch, err := versioned.NewForConfigOrDie(config).RefitV1().NodeUpdates().Watch(p.t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	p.must(err)
	var watching sync.WaitGroup
	changes := map[string][]sighting{}
	watching.Go(func() {
		for event := range watch.ResultChan() {
			if u, ok := event.Object.(*v1.NodeUpdate); ok {
				if past := changes[u.Name]; past == nil || past[len(past)-1].Phase != u.Status.Phase {
					changes[u.Name] = append(past, sighting{u.Name, u.Status.Phase, time.Now().UnixMilli()})
				}
			}
		}
	})
	return func() string {
		watch.Stop()
		watching.Wait()
		for node, seen := range changes {
			p.shows(rowOf(node), string(seen[len(seen)-1].Phase))
		}
		shown, err := browser.Eval[[]sighting](p.Page, "shown")
		p.must(err)
		var worst int64
		timed := 0
		for _, s := range shown {
			var since int64
			for i, change := range changes[s.Node] {
				// The first is the phase that the node already had.
				if i > 0 && change.Phase == s.Phase && change.At <= s.At {
					since = change.At
				}
			}
			if since > 0 {
				worst, timed = max(worst, s.At-since), timed+1
			}
		}
		if timed == 0 {
			p.t.Errorf("the page showed %v, and the watch %v", shown, changes)
		}
		return fmt.Sprintf("The page showed %d changes of phase, each within %d ms of a watch", timed, worst)
	}
}
