package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func hostsOn(l *labtest.Lab, version string) (names []string) {
	for _, host := range l.Hosts() {
		if host.Version() == version {
			names = append(names, host.Name)
		}
	}
	return names
}

func waitUntilReady(l *labtest.Lab, app string, want int) {
	l.Wait(app+" to be ready", func() bool {
		pods := l.Pods(app)
		return len(pods) == want && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !lab.PodReady(pod) })
	})
}

func hasCrashed(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Terminated != nil || c.RestartCount > 0 })
}

// haltOnBadRelease returns the one node that took the release.
func haltOnBadRelease(t *testing.T, l *labtest.Lab, spec string) (canary string, heal func()) {
	t.Helper()
	heal = startBadRelease(l, spec)
	return expectHaltAfterOneNode(t, l), heal
}

func startBadRelease(l *labtest.Lab, spec string) (heal func()) {
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2", "n3", "n4"}})
	heal = l.SetFate(lab.Match{App: "web", OSVersion: lab.NewVersion}, kubelet.Crashes)
	l.Must(l.Lab.ApplyPolicy("all", spec))
	return heal
}

func expectHaltAfterOneNode(t *testing.T, l *labtest.Lab) (canary string) {
	t.Helper()
	halt := l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonBadRelease)
	rebooted := slices.DeleteFunc(l.Hosts(), func(h *lab.Host) bool { return h.Reboots() == 0 })
	if len(rebooted) != 1 {
		t.Fatalf("%d nodes took the release", len(rebooted))
	}
	expectMentions(t, halt.Message, "Deployment default/web", "node "+rebooted[0].Name, lab.NewVersion+" is barred")
	return rebooted[0].Name
}

func TestReleaseOnWhichPodsCrashCostsOneNodeUnderAnEmptyPolicy(t *testing.T) {
	l := start(t, 4, lab.NodeSpec{})
	heal := startBadRelease(l, "")
	l.Wait("a pod to crash", func() bool { return slices.ContainsFunc(l.Pods("web"), hasCrashed) })
	firstCrash := time.Now()
	canary := expectHaltAfterOneNode(t, l)
	// A slow machine would break any bound on this, so bounds on time are left to the benchmarks.
	t.Logf("The halt came %s after the first crash", time.Since(firstCrash).Round(time.Second))

	l.WaitForNode(canary, v1.PhaseFailed, v1.ReasonBadRelease)
	waitUntilReady(l, "web", 4)
	for _, name := range hostsOn(l, lab.OldVersion) {
		l.WaitForNode(name, v1.PhaseBlocked, v1.ReasonBarred)
		l.Wait(name+" to lose its taint", func() bool { return len(l.Node(name).Spec.Taints) == 0 })
	}
	expectReboots(t, l, canary)

	heal()
	l.ApplyPolicy("all", "{resume: fixed, canary: {soak: 1s}}")
	l.WaitUntilUpdated()
}

func TestBadReleaseIsRolledBackIfAskedTo(t *testing.T) {
	l := start(t, 4, lab.NodeSpec{})
	canary, _ := haltOnBadRelease(t, l, "version: {autoRollback: true}")

	l.WaitForNode(canary, v1.PhaseBlocked, v1.ReasonBarred)
	waitUntilInService(l, canary)
	waitUntilReady(l, "web", 4)
	expectReboots(t, l, canary, canary)
	if bad := hostsOn(l, lab.NewVersion); len(bad) > 0 {
		t.Errorf("%v still run the release", bad)
	}
}

func TestBadReleaseCostsOneNodeWhenKubernetesIsSlowToUntaintTheCanary(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(4, lab.NodeSpec{})})
	// Only a Node's own update makes Kubernetes try again, so the label both allows the removal and brings it about.
	l.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: taint-stays}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}]
  validations:
  - expression: >-
      object.metadata.?labels.untaint.hasValue() ||
      object.spec.?taints.orValue([]).exists(t, t.key == 'node.kubernetes.io/unschedulable') ||
      !oldObject.spec.?taints.orValue([]).exists(t, t.key == 'node.kubernetes.io/unschedulable')
  - {expression: "!object.metadata.?labels.probe.hasValue()", message: the policy is in force}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: taint-stays}
spec: {policyName: taint-stays, validationActions: [Deny]}
`)
	l.Wait("the admission policy to be in force", func() bool {
		_, err := l.Lab.Kubectl(l.Context(), "", "label", "node", "n1", "probe=yes", "--dry-run=server")
		return err != nil && strings.Contains(err.Error(), "the policy is in force")
	})

	finishDrain := l.HoldStop(lab.Match{App: "web"})
	startBadRelease(l, "version: {autoRollback: true}")
	var canary string
	l.Wait("Kubernetes to taint the cordoned canary", func() bool {
		for _, host := range l.Hosts() {
			if slices.ContainsFunc(l.Node(host.Name).Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable }) {
				canary = host.Name
			}
		}
		return canary != ""
	})
	finishDrain()
	expectMentions(t, l.WaitForNode(canary, v1.PhaseSettling, v1.ReasonUncordoning).Message, corev1.TaintNodeUnschedulable)
	if grants := l.Ledger().Grants; len(grants) != 1 {
		t.Fatalf("another node started while the canary could take no pods: %+v", grants)
	}

	l.Kubectl("label", "nodes", "--all", "untaint=yes")
	expectHaltAfterOneNode(t, l)
	l.WaitForNode(canary, v1.PhaseBlocked, v1.ReasonBarred)
	waitUntilInService(l, canary)
}

func TestPodsThatCrashedBeforeDoNotHaltAndTheSoakIsServed(t *testing.T) {
	l := start(t, 3, lab.NodeSpec{})
	l.SetFate(lab.Match{App: "broken"}, kubelet.Crashes)
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2", "n3"}}, lab.Workload{Name: "broken", On: []string{"n1", "n2", "n3"}, Unready: true})

	l.ApplyPolicy("all", "canary: {soak: 1h}")
	l.Wait("the soak to begin", func() bool {
		policies := l.Ledger().Policies
		return len(policies) > 0 && len(policies[0].Rollouts) > 0 && policies[0].Rollouts[0].Soaking != nil
	})
	if updated := hostsOn(l, lab.NewVersion); len(updated) != 1 {
		t.Errorf("%v were updated before the proof", updated)
	}

	l.ApplyPolicy("all", "canary: {soak: 1s}")
	l.WaitUntilUpdated()
}

func TestClusterWithNoSpareRoomFinishes(t *testing.T) {
	l := start(t, 3, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "big", Replicas: 3, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	}})
	l.ApplyPolicy("all", "canary: {soak: 1s}")
	l.WaitUntilUpdated()
	waitUntilReady(l, "big", 3)
}

func TestClusterWithNoWorkloadsFinishesOnceApproved(t *testing.T) {
	l := start(t, 3, lab.NodeSpec{})
	l.ApplyPolicy("all", "canary: {requireApproval: true}")
	l.WaitForPolicy("all", v1.PolicyProgressing, metav1.ConditionFalse, v1.ReasonAwaitingApproval)
	if updated := hostsOn(l, lab.NewVersion); len(updated) != 1 {
		t.Errorf("%v were updated before the approval", updated)
	}
	l.ApplyPolicy("all", "{canary: {requireApproval: true}, approve: looks-good}")
	l.WaitUntilUpdated()
}

func TestMinimumAgeSurvivesARestartAndTheRolloutKeepsItsTarget(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{
		Nodes:        lab.Nodes(2, lab.NodeSpec{}),
		ServiceFlags: map[lab.ServiceName][]string{lab.Scheduler: {"--lease-duration=3s"}},
	})
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2"}})
	l.ApplyPolicy("all", "version: {minAge: 168h}")
	before := l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonTooNew).Message
	l.Service(lab.Scheduler).Restart()
	l.ApplyPolicy("all", "{version: {minAge: 168h}, resume: new-generation}")
	if after := l.WaitForPolicy("all", v1.PolicyProgressing, metav1.ConditionFalse, v1.ReasonTooNew).Message; after != before {
		t.Errorf("the clock moved from %q to %q", before, after)
	}

	release := l.HoldStop(lab.Match{App: "web"})
	l.ApplyPolicy("all", "version: {minAge: 2s}")
	l.Wait("a node to start", func() bool { return len(l.Ledger().Grants) > 0 })
	l.Repository.Publish("1.22.0")
	l.Wait("the newer release to be seen", func() bool {
		return slices.ContainsFunc(l.Ledger().Versions, func(v v1.VersionSeen) bool { return v.Version == "1.22.0" })
	})
	l.Host("n1").StayOff()
	l.Host("n2").StayOff()
	release()
	for range 2 {
		l.Wait("a host to go down", func() bool { return slices.ContainsFunc(l.Hosts(), (*lab.Host).Off) })
		if len(hostsOn(l, lab.NewVersion)) == 1 {
			l.Repository.Withdraw("1.22.0")
		}
		l.Hosts()[slices.IndexFunc(l.Hosts(), (*lab.Host).Off)].PowerOn()
	}
	l.WaitUntilUpdated()
	expectReboots(t, l, "n1", "n2")
	if updated := hostsOn(l, lab.NewVersion); len(updated) != 2 {
		t.Errorf("only %v run %s", updated, lab.NewVersion)
	}
}
