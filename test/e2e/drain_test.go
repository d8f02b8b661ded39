package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

func TestNoRebootWhileAPodIsStillStopping(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "slow", On: []string{"n1"}})
	slow := l.Pods("slow")[0].Name
	release := l.HoldStop(lab.Match{Pod: slow})

	// The other node's whole update gives n1 time to go wrong.
	l.ApplyPolicy("all", "budget: {maxUnavailable: 2}")
	l.Wait("n1 to wait for its pod", func() bool { return l.Status("n1").Reason == v1.ReasonEvicting })
	l.WaitUntilUpdated("n2")
	expectMentions(t, l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonEvicting).Message, slow)
	expectReboots(t, l, "n2")

	release()
	l.WaitUntilUpdated()
}

func TestNoRebootWhileAnEvictionIsForbidden(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}})
	l.Observer.Allow(observer.Forbidden, "refit-drainer")
	l.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-evictions}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]
  validations: [{expression: "false", reason: Forbidden, message: evictions are off today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-evictions}
spec: {policyName: no-evictions, validationActions: [Deny]}
`)
	pod := l.Pods("web")[0].Name
	l.Wait("the admission policy to be in force", func() bool {
		eviction := `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"` + pod + `"},"deleteOptions":{"dryRun":["All"]}}`
		_, err := l.Lab.Kubectl(l.Context(), eviction, "create", "--raw", "/api/v1/namespaces/default/pods/"+pod+"/eviction", "-f", "-")
		return err != nil && strings.Contains(err.Error(), "evictions are off")
	})

	l.ApplyPolicy("all", "drain: {timeout: 4s}")
	expectMentions(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout).Message, pod, "evictions are off today")
	waitUntilInService(l, "n1")
	expectReboots(t, l)
}

func TestStatefulSetsNewPodOfTheSameNameIsLeftAlone(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", On: []string{"n1"}, MaxUnavailable: "0"})
	old := l.Pods("db")[0].UID
	l.ApplyPolicy("all", "nodeSelector: {matchLabels: {kubernetes.io/hostname: n1}}")
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDisruptionBudget)

	// The pod moves, and loses its protection, between two of the drainer's tries.
	l.Service(lab.Drainer).Freeze()
	l.Kubectl("delete", "pod", "db-0", "--wait=false")
	var moved *corev1.Pod
	l.Wait("db-0 to run on n2", func() bool { moved = l.PodOn("db", "n2"); return moved != nil && lab.PodReady(moved) })
	l.Kubectl("delete", "pdb", "db")
	l.Service(lab.Drainer).Thaw()

	l.WaitUntilUpdated("n1")
	if now := l.PodOn("db", "n2"); now == nil || now.UID != moved.UID || now.DeletionTimestamp != nil {
		t.Error("the new db-0 was evicted")
	}
	requests, err := l.Observer.Requests()
	l.Must(err)
	evictions := slices.DeleteFunc(requests, func(r controlplane.Request) bool { return r.Subresource != "eviction" })
	if len(evictions) == 0 || slices.ContainsFunc(evictions, func(r controlplane.Request) bool { return r.UID != old }) {
		t.Errorf("want evictions that all name the old pod's UID, got %+v", evictions)
	}
}

func TestNodeThatRunsRefitItselfIsVisiblyDrainedAndUpdated(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{
		Nodes: lab.Nodes(1, lab.NodeSpec{}), ServicesFollowPods: true,
		ServiceFlags: map[lab.ServiceName][]string{lab.Scheduler: {"--lease-duration=3s"}},
	})
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}}, lab.Workload{Kind: lab.DaemonSet, Name: "logs"})
	web := l.Pods("web")[0].Name
	release := l.HoldStop(lab.Match{Pod: web})

	l.ApplyPolicy("all", "")
	status := l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonEvicting)
	expectMentions(t, status.Message, "evicted pods to stop: default/"+web, "stay: default/logs-", "refit-system/refit-")

	release()
	l.WaitUntilUpdated()
	expectReboots(t, l, "n1")
	l.Wait("the evicted pod to run again", func() bool { pod := l.PodOn("web", "n1"); return pod != nil && lab.PodReady(pod) })
}

func TestPodThatToleratesTheCordonIsNotChased(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{}), PodStopTime: time.Second})
	l.Run(lab.Workload{Name: "operator", Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}})
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()
	if evictions := l.Report().Evictions; len(evictions) != 1 {
		t.Errorf("evictions: %v", evictions)
	}
}
