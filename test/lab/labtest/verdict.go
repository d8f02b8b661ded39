package labtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
)

// Specs of a policy. The longer soak leaves a failure the time to show on a slow machine.
const (
	ShortSoak  = "canary: {soak: 5s}"
	LongerSoak = "canary: {soak: 20s}"
)

// NewForVerdict starts a lab for a parallel test of how the policy "all" judges a release.
// Deployment web has two pods on each node, and a failed test prints the events.
func NewForVerdict(t *testing.T, nodes []lab.NodeSpec) *Lab {
	t.Helper()
	t.Parallel()
	l := New(t, lab.Options{Nodes: nodes, Timeout: 3 * time.Minute})
	l.CollectEvents()
	web := lab.Workload{Name: "web"}
	for _, node := range nodes {
		web.On = append(web.On, node.Name, node.Name)
	}
	l.Run(web)
	return l
}

// CrashOnTheRelease makes a workload's pods crash on updated nodes.
func (l *Lab) CrashOnTheRelease(app string) (heal func()) {
	return l.SetFate(lab.Match{App: app, OSVersion: lab.NewVersion}, kubelet.Crashes)
}

// Rollout is the first in the ledger, and zero if there is none.
func (l *Lab) Rollout() v1.Rollout {
	if policies := l.Ledger().Policies; len(policies) > 0 && len(policies[0].Rollouts) > 0 {
		return policies[0].Rollouts[0]
	}
	return v1.Rollout{}
}

// Rebooted names the hosts that Refit has rebooted.
func (l *Lab) Rebooted() (names []string) {
	for _, host := range l.Hosts() {
		if host.Reboots() > 0 {
			names = append(names, host.Name)
		}
	}
	return names
}

// WaitWithoutBar is Wait, and fails the test as soon as a release is barred.
func (l *Lab) WaitWithoutBar(what string, done func() bool) {
	l.t.Helper()
	l.Wait(what, func() bool { return len(l.Ledger().Bars) > 0 || done() })
	if bars := l.Ledger().Bars; len(bars) > 0 {
		l.t.Fatalf("the release was barred during the wait for %s: %+v", what, bars)
	}
}

// WaitForCrashLoop waits until a pod of the workload is in CrashLoopBackOff on an updated node.
func (l *Lab) WaitForCrashLoop(app string) {
	l.t.Helper()
	backsOff := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff"
	}
	l.WaitWithoutBar(app+" to crash on the release", func() bool {
		return slices.ContainsFunc(l.Pods(app), func(pod *corev1.Pod) bool {
			return slices.ContainsFunc(pod.Status.ContainerStatuses, backsOff) && l.Host(pod.Spec.NodeName).Version() == lab.NewVersion
		})
	})
}

// WaitWithin is Wait, and fails the test as soon as more than that many nodes have rebooted.
func (l *Lab) WaitWithin(nodes int, what string, done func() bool) {
	l.t.Helper()
	l.Wait(what, func() bool { return len(l.Rebooted()) > nodes || done() })
	if rebooted := l.Rebooted(); len(rebooted) > nodes {
		l.t.Fatalf("%v took the release during the wait for %s, want at most %d", rebooted, what, nodes)
	}
}

// ExpectFor fails the test unless something stays true for that long.
func (l *Lab) ExpectFor(period time.Duration, what string, holds func() bool) {
	l.t.Helper()
	began, held := time.Now(), true
	l.Wait(what, func() bool { held = holds(); return !held || time.Since(began) > period })
	if !held {
		l.t.Fatalf("after %s it is no longer true that %s", time.Since(began).Round(time.Millisecond), what)
	}
}

// ReadyPods counts those of a workload that are ready and not being deleted.
func (l *Lab) ReadyPods(app string) int {
	return len(slices.DeleteFunc(l.Pods(app), func(pod *corev1.Pod) bool { return !lab.PodReady(pod) || pod.DeletionTimestamp != nil }))
}

// WaitForReadyPods waits until a workload has that many.
func (l *Lab) WaitForReadyPods(app string, want int) {
	l.t.Helper()
	l.Wait(fmt.Sprintf("%d pods of %s to be ready", want, app), func() bool { return l.ReadyPods(app) == want })
}

// ExpectAccepted waits for the end of a good release: every node rebooted once, with no bar,
// cordon or taint left, and web whole again.
func (l *Lab) ExpectAccepted() {
	l.t.Helper()
	var all []string
	for _, host := range l.Hosts() {
		all = append(all, host.Name)
	}
	l.WaitWithoutBar("the rollout to end and leave no cordon or taint", func() bool {
		return len(l.Ledger().Grants) == 0 && !slices.ContainsFunc(all, func(name string) bool {
			node := l.Node(name)
			return l.Status(name).Phase != v1.PhaseUpToDate || l.Host(name).Reboots() == 0 || node.Spec.Unschedulable || len(node.Spec.Taints) > 0
		})
	})
	l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionFalse, "")
	l.WaitForReadyPods("web", 2*len(all))
	l.ExpectReboots(all...)
}

// ExpectHalt waits for the halt, which at most that many nodes may precede, and returns its message.
func (l *Lab) ExpectHalt(nodes int, reason v1.Reason) string {
	l.t.Helper()
	var message string
	l.WaitWithin(nodes, "a halt for "+string(reason), func() bool {
		policy := l.Policy("all")
		return policy != nil && slices.ContainsFunc(policy.Status.Conditions, func(c metav1.Condition) bool {
			message = c.Message
			return c.Type == v1.PolicyHalted && c.Status == metav1.ConditionTrue && c.Reason == string(reason)
		})
	})
	return message
}

// ExpectBarred waits for the end of a bad release: a bar that names the workload, a taint on each updated
// node, every other node in service, and web whole again.
func (l *Lab) ExpectBarred(nodes int, workload string) {
	l.t.Helper()
	if message := l.ExpectHalt(nodes, v1.ReasonBadRelease); !strings.Contains(message, workload) {
		l.t.Errorf("the halt does not name %s: %s", workload, message)
	}
	l.WaitWithin(nodes, "pods to be steered to the nodes that are not updated", func() bool {
		return len(l.Ledger().Bars) > 0 && !slices.ContainsFunc(l.Hosts(), func(host *lab.Host) bool {
			node, grant := l.Node(host.Name), l.Grant(host.Name)
			if host.Reboots() == 0 {
				return grant.ID != "" || node.Spec.Unschedulable || len(node.Spec.Taints) > 0
			}
			if grant.ID != "" {
				return grant.Purpose != v1.PurposeQuarantine || !node.Spec.Unschedulable
			}
			return !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == v1.AvoidTaint })
		})
	})
	l.WaitForReadyPods("web", 2*len(l.Hosts()))
	for _, grant := range l.Ledger().Grants {
		l.Observer.ExpectFailed(grant.Node)
	}
}

// ExpectNoBar fails the test if a release is barred.
func (l *Lab) ExpectNoBar() {
	l.t.Helper()
	if bars := l.Ledger().Bars; len(bars) > 0 {
		l.t.Errorf("the release is barred: %+v", bars)
	}
}

// ExpectOnlyDrainsEvicted fails the test if Refit has evicted a pod outside a drain.
func (l *Lab) ExpectOnlyDrainsEvicted() {
	l.t.Helper()
	if evicted := l.Report().ListedEvictions; len(evicted) > 0 {
		l.t.Errorf("pods were evicted outside a drain: %v", evicted)
	}
}

// ExpectEvictedOnce takes a pod's namespace/name.
func (l *Lab) ExpectEvictedOnce(pod string) {
	l.t.Helper()
	if times := l.Report().Evictions[pod]; times != 1 {
		l.t.Errorf("%s was evicted %d times, want only by its node's one drain", pod, times)
	}
}

// PodOn is a pod of the workload on that node, or nil.
func (l *Lab) PodOn(app, node string) *corev1.Pod {
	for _, pod := range l.Pods(app) {
		if pod.Spec.NodeName == node {
			return pod
		}
	}
	return nil
}
