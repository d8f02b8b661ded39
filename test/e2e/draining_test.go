package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func evictionRequests(l *labtest.Lab) []controlplane.Request {
	requests, err := l.Observer.Requests()
	l.Must(err)
	return slices.DeleteFunc(requests, func(r controlplane.Request) bool { return r.Subresource != "eviction" })
}

func expectNoEvictions(t *testing.T, l *labtest.Lab) {
	t.Helper()
	if evictions := l.Report().Evictions; len(evictions) > 0 {
		t.Errorf("evicted %v", evictions)
	}
}

func TestNodeThatOthersUncordonAfterItsDrainBacksOffUnrebooted(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}})
	release := l.HoldStop(lab.Match{App: "web"})
	l.ApplyPolicy("all", "")
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonEvicting)
	// Without its agent's word, the drained node waits just short of the reboot.
	l.Host("n1").Agent().Freeze()
	release()
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDrained)

	l.Uncordon("n1")
	l.Wait("a pod to run on n1", func() bool { pod := l.PodOn("web", "n1"); return pod != nil && lab.PodReady(pod) })
	l.Host("n1").Agent().Thaw()

	expectMentions(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonUncordoned).Message, "uncordoned")
	waitUntilInService(l, "n1")
	expectReboots(t, l)
	if evictions := l.Report().Evictions; len(evictions) != 1 {
		t.Errorf("evicted %v, want only the first pod", evictions)
	}
}

func TestClosedBudgetIsSteppedAroundUntilItIsRelaxed(t *testing.T) {
	l := start(t, 3, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "db", On: []string{"n1"}, MaxUnavailable: "0"}, lab.Workload{Name: "web", On: []string{"n1"}})
	l.ApplyPolicy("all", "drain: {timeout: 5s}")

	l.WaitUntilUpdated("n2", "n3")
	expectMentions(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout).Message, l.Pods("db")[0].Name, "PodDisruptionBudget default/db")
	waitUntilInService(l, "n1")
	expectReboots(t, l, "n2", "n3")
	expectNoEvictions(t, l)

	until := l.Ledger().Backoffs[slices.IndexFunc(l.Ledger().Backoffs, func(b v1.Backoff) bool { return b.Node == "n1" })].Until
	l.Kubectl("patch", "pdb", "db", "--type=merge", "-p", `{"spec":{"maxUnavailable":1}}`)
	l.WaitUntilUpdated()
	if time.Now().After(until.Time) {
		t.Error("n1 sat out its whole back-off")
	}
}

func TestOperatorThatMovesItsOwnPodGetsItsCue(t *testing.T) {
	for name, cue := range map[string]func(*labtest.Lab) bool{
		"Cordon": func(l *labtest.Lab) bool { return l.Node("n1").Spec.Unschedulable },
		"RefusedEviction": func(l *labtest.Lab) bool {
			return slices.ContainsFunc(evictionRequests(l), func(r controlplane.Request) bool { return r.Code == http.StatusTooManyRequests })
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := start(t, 2, lab.NodeSpec{})
			l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", On: []string{"n1"}, MaxUnavailable: "0"})
			l.ApplyPolicy("all", "")

			l.Wait("the operator's cue", func() bool { return cue(l) })
			l.Kubectl("delete", "pod", "db-0", "--wait=false")

			l.WaitUntilUpdated()
			expectReboots(t, l, "n1", "n2")
			expectNoEvictions(t, l)
		})
	}
}

func TestProtectedJobFinishesBeforeItsNodeIsDrained(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	protect := func(pod *corev1.PodTemplateSpec) {
		pod.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
	}
	l.SetFate(lab.Match{App: "done"}, kubelet.Succeeds)
	l.Run(
		lab.Workload{Kind: lab.Job, Name: "render", On: []string{"n1"}, Edit: protect},
		lab.Workload{Kind: lab.Job, Name: "done", On: []string{"n1"}, Edit: protect, Unready: true},
		lab.Workload{Name: "web", On: []string{"n1"}},
	)
	l.ApplyPolicy("all", "budget: {maxUnavailable: 2}")

	message := l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonPodMustFinish).Message
	if expectMentions(t, message, l.Pods("render")[0].Name); strings.Contains(message, "default/done") {
		t.Errorf("it waits for a pod that has finished: %s", message)
	}
	l.WaitUntilUpdated("n2")
	l.Run(lab.Workload{Kind: lab.Job, Name: "next", Edit: protect})
	if l.PodOn("next", "n2") == nil {
		t.Error("the waiting node took a new job")
	}
	expectNoEvictions(t, l)

	l.SetFate(lab.Match{App: "render"}, kubelet.Succeeds)
	l.WaitUntilUpdated()
	if evictions := l.Report().Evictions; len(evictions) != 1 {
		t.Errorf("evicted %v, want only web", evictions)
	}
}

func TestWaitForAPodThatMustFinishHasItsOwnLimit(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.Run(lab.Workload{Kind: lab.Job, Name: "render"}, lab.Workload{Name: "web"})
	l.ApplyPolicy("all", "drain: {mustFinish: {timeout: 2s, pods: [{selector: {matchLabels: {app: render}}}]}}")

	expectMentions(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout).Message, l.Pods("render")[0].Name)
	waitUntilInService(l, "n1")
	expectReboots(t, l)
	expectNoEvictions(t, l)
}

func TestBrokenAndOwnerlessPodsGoOnlyByOptIn(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.SetFate(lab.Match{App: "broken"}, kubelet.NeverReady)
	l.Run(
		lab.Workload{Namespace: "scratch", Name: "broken", On: []string{"n1"}, MaxUnavailable: "0", Unready: true},
		lab.Workload{Namespace: "scratch", Name: "bare", Kind: lab.BarePod, On: []string{"n1"}},
		// This pod makes n2 overdue too, which must not cost its neighbour.
		lab.Workload{Namespace: "scratch", Name: "cache", On: []string{"n2"}, MaxUnavailable: "0"},
		lab.Workload{Namespace: "shop", Name: "db", On: []string{"n2"}, MaxUnavailable: "0"},
	)
	broken, db := "scratch/"+l.Pods("broken")[0].Name, "shop/"+l.Pods("db")[0].Name
	l.ApplyPolicy("all", "{budget: {maxUnavailable: 2}, drain: {timeout: 4s}}")
	expectMentions(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout).Message, "scratch/bare", broken)
	l.WaitForNode("n2", v1.PhaseBlocked, v1.ReasonDrainTimeout)
	expectNoEvictions(t, l)

	l.ApplyPolicy("all", `
budget: {maxUnavailable: 2}
drain:
  timeout: 4s
  evictOwnerless: [{namespaces: [scratch]}]
  deletePastBudget: [{namespaces: [scratch]}]`)
	l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionTrue, "")
	retry(l, "n1", "1")
	retry(l, "n2", "1")
	l.Wait("n2 to be overdue", func() bool { return grantOf(l, "n2").Overdue })
	l.WaitUntilUpdated("n1")
	waitUntilInService(l, "n2")

	expectReboots(t, l, "n1")
	report := l.Report()
	if report.Deletions[broken] != 1 || report.Evictions["scratch/bare"] != 1 || report.Evictions[db] != 0 {
		t.Errorf("deleted %v of %v", report.Deletions, report.Evictions)
	}
	for reason, pod := range map[string]string{"DeletedPastBudget": broken, "EvictedOwnerless": "scratch/bare"} {
		l.Wait("a warning about "+pod, func() bool {
			events, err := l.Kube.CoreV1().Events("").List(l.Context(), metav1.ListOptions{FieldSelector: "type=Warning,reason=" + reason})
			return err == nil && slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, pod) })
		})
	}
}

func TestNodeLeavesLoadBalancersBeforeItsPodsDo(t *testing.T) {
	t.Parallel()
	const delay = 3 * time.Second
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{{Name: "n1"}, {Name: "n2", Labels: map[string]string{nodestate.BalancerLabel: "true"}}}})
	l.Run(lab.Workload{Kind: lab.DaemonSet, Name: "logs"}, lab.Workload{Name: "web", On: []string{"n1"}, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Volumes = []corev1.Volume{{Name: "cache", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}})
	excluded := func(node string) bool { return metav1.HasLabel(l.Node(node).ObjectMeta, nodestate.BalancerLabel) }
	stop := l.HoldStop(lab.Match{App: "web"})
	heal := l.SetFate(lab.Match{App: "logs", Node: "n1", OSVersion: lab.NewVersion}, kubelet.NeverReady)

	applyN1First(l, fmt.Sprintf("drain: {loadBalancerDelay: %s, gracePeriod: 7s}", delay))
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonLeavingLoadBalancers)
	l.Wait("web to be evicted", func() bool { return l.PodOn("web", "n1").DeletionTimestamp != nil && len(evictionRequests(l)) > 0 })
	left := nodestate.LeftBalancers(l.Node("n1"))
	if waited := evictionRequests(l)[0].Received.Sub(left); left.IsZero() || waited < delay {
		t.Errorf("the first eviction came %s after the label", waited)
	}
	if grace := *l.PodOn("web", "n1").DeletionGracePeriodSeconds; grace != 7 {
		t.Errorf("the pod got %d seconds, want 7", grace)
	}
	stop()
	l.WaitForNode("n1", v1.PhaseVerifying, v1.ReasonDaemonSetNotReady)
	if !excluded("n1") {
		t.Error("n1 takes traffic before it is healthy")
	}

	heal()
	l.WaitUntilUpdated()
	if excluded("n1") || !excluded("n2") {
		t.Errorf("excluded at the end: n1 %t, n2 %t; want only n2", excluded("n1"), excluded("n2"))
	}
}

// attachVolume attaches pv-NAME to n1, and returns the edit that makes a pod use it.
func attachVolume(l *labtest.Lab, name string) func(*corev1.PodTemplateSpec) {
	l.Apply(strings.ReplaceAll(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-NAME}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: lab.test, volumeHandle: NAME}
  claimRef: {namespace: default, name: NAME}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: default, name: NAME, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: pv-NAME}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: NAME}
spec: {attacher: lab.test, nodeName: n1, source: {persistentVolumeName: pv-NAME}}
`, "NAME", name))
	return func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Volumes = []corev1.Volume{{Name: name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
		}}}
	}
}

func TestRebootWaitsForTheVolumesOfPodsThatLeft(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "db", Edit: attachVolume(l, "data")}, lab.Workload{Kind: lab.DaemonSet, Name: "logs", Edit: attachVolume(l, "logs")})
	l.ApplyPolicy("all", "")
	message := l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonVolumeAttached).Message
	if expectMentions(t, message, "pv-data"); strings.Contains(message, "pv-logs") {
		t.Errorf("it waits for a DaemonSet's volume: %s", message)
	}

	expectReboots(t, l)

	l.Kubectl("delete", "volumeattachment", "data")
	l.WaitUntilUpdated()
}

func TestEachPodMovesAboutOnce(t *testing.T) {
	l := start(t, 10, lab.NodeSpec{})
	const pods = 50
	var workloads []lab.Workload
	for i := range 5 {
		workloads = append(workloads, lab.Workload{Name: fmt.Sprint("web", i), Replicas: pods / 5})
	}
	l.Run(workloads...)
	l.ApplyPolicy("all", "paused: true")
	for _, host := range l.Hosts() {
		l.WaitForNode(host.Name, v1.PhaseWaiting, v1.ReasonPaused)
	}
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()

	// The first node's pods have no updated node to go to, so the least is 1.1.
	each := float64(len(l.Report().Evictions)) / pods
	t.Logf("%.2f evictions per pod", each)
	if each < 1 || each > 1.4 {
		t.Errorf("%.2f evictions per pod, want 1 to 1.4", each)
	}
}

func TestWaitingNodesLoseTheirTaintWhenTheRolloutStops(t *testing.T) {
	for name, stop := range map[string]func(l *labtest.Lab, release func()){
		"Pause": func(l *labtest.Lab, _ func()) {
			l.ApplyPolicy("all", "paused: true")
			waitUntilInService(l, "n1")
		},
		"Halt": func(l *labtest.Lab, release func()) {
			l.Host("n1").StayOff()
			l.Observer.ExpectFailed("n1")
			release()
			l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := start(t, 2, lab.NodeSpec{Taints: []corev1.Taint{{Key: "theirs", Effect: corev1.TaintEffectPreferNoSchedule}}})
			l.Run(lab.Workload{Name: "web", On: []string{"n1"}})
			release := l.HoldStop(lab.Match{App: "web"})
			applyN1First(l, "reboot: {timeout: 2s}")
			l.Wait("n2 alone to be tainted", func() bool {
				return nodestate.HasPendingTaint(l.Node("n2")) && !nodestate.HasPendingTaint(l.Node("n1"))
			})

			stop(l, release)
			l.Wait("n2 to have only its own taint", func() bool {
				taints := l.Node("n2").Spec.Taints
				return len(taints) == 1 && taints[0].Key == "theirs"
			})
		})
	}
}

// autoscaler adds an old node for a web pod that fits nowhere, and removes a
// node that has been empty and unprotected for a while.
type autoscaler struct {
	l        *labtest.Lab
	added    bool
	unneeded map[string]time.Time
	removed  []string
}

func (a *autoscaler) scan() {
	fitsNowhere := func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }
	pod := a.l.PodOn("web", "")
	// Nodes are dated to the second, and one from the second of the first grant is part of the rollout.
	if pod != nil && !a.added && slices.ContainsFunc(pod.Status.Conditions, fitsNowhere) && time.Since(pod.CreationTimestamp.Time) > time.Second {
		a.added = true
		a.l.AddNodes(lab.NodeSpec{Name: "n3"})
	}
	for _, host := range a.l.Hosts() {
		node := a.l.Node(host.Name)
		switch since, seen := a.unneeded[host.Name]; {
		case node == nil, a.l.PodOn("web", host.Name) != nil, node.Annotations[nodestate.AutoscalerShield] == "true":
			delete(a.unneeded, host.Name)
		case !seen:
			a.unneeded[host.Name] = time.Now()
		case time.Since(since) > 3*time.Second:
			a.removed = append(a.removed, host.Name)
			host.DeleteNode()
		}
	}
}

func TestAutoscalerNeitherRemovesAnUpdatedNodeNorProlongsTheRollout(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{{Name: "n1"}, {Name: "n2", Annotations: map[string]string{nodestate.AutoscalerShield: "true"}}}})
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2"}, Edit: func(pod *corev1.PodTemplateSpec) {
		// One port fills a node.
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	}})
	scaler := &autoscaler{l: l, unneeded: map[string]time.Time{}}
	scaleUntil := func(what string, done func() bool) { l.Wait(what, func() bool { scaler.scan(); return done() }) }
	expectShields := func(when string) {
		if on := l.Node("n1").Annotations; on[nodestate.AutoscalerShield] != "true" || on[nodestate.KarpenterShield] != "true" {
			t.Errorf("n1 is unprotected %s: %v", when, on)
		}
	}
	l.Host("n1").StayOff()
	l.Host("n2").StayOff()

	applyN1First(l, "")
	scaleUntil("a new node to take n1's pod", func() bool { return l.PodOn("web", "n3") != nil && l.Host("n1").Off() })
	expectShields("while it is down")
	l.Host("n1").PowerOn()
	scaleUntil("n2 to go down", l.Host("n2").Off)
	expectShields("just after its return")
	l.Host("n2").PowerOn()
	scaleUntil("the rollout to end", func() bool { return l.Status("n2").Phase == v1.PhaseUpToDate && !l.Observer.Tidying() })

	l.WaitForNode("n3", v1.PhaseWaiting, v1.ReasonNextRollout)
	l.WaitForPolicy("all", v1.PolicyNewNodesOutdated, metav1.ConditionTrue, v1.ReasonStaleLaunchImage)
	expectReboots(t, l, "n1", "n2")
	if on := l.Node("n2").Annotations; len(scaler.removed) > 0 || on[nodestate.AutoscalerShield] != "true" || on[nodestate.KarpenterShield] != "" {
		t.Errorf("removed %v; n2 has %v, want only its own shield", scaler.removed, on)
	}
}

func TestNodeThatAnAutoscalerIsRemovingIsNotUpdated(t *testing.T) {
	l := start(t, 3, lab.NodeSpec{})
	l.Kubectl("taint", "node", "n1", "ToBeDeletedByClusterAutoscaler=1:NoSchedule")
	l.Kubectl("taint", "node", "n2", "karpenter.sh/disrupted:NoSchedule")
	l.ApplyPolicy("all", "budget: {maxUnavailable: 3}")

	l.WaitUntilUpdated("n3")
	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonNodeLeaving)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonNodeLeaving)
	expectReboots(t, l, "n3")
}
