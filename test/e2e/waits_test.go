package e2e

import (
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

func TestDelaysLabelsAndASelectiveDrainWorkTogether(t *testing.T) {
	t.Parallel()
	const key = "example.com/state"
	l := labtest.NewAlone(t, controlplane.Options{Manifests: labtest.Manifests(t, "admissionPolicy: {extraNodeLabels: ["+key+"]}")},
		lab.Options{Nodes: []lab.NodeSpec{{Name: "n1", Labels: map[string]string{key: "new"}}, {Name: "n2", Labels: map[string]string{v1.IgnoreLabel: "true"}}}})
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}}, lab.Workload{Name: "cache", On: []string{"n1"}})
	l.HoldStop(lab.Match{App: "web", Node: "n1"})
	l.CollectEvents()

	// The admission policy does not allow the label example.com/other.
	l.Observer.Allow(observer.Forbidden, "refit-drainer")
	l.ApplyPolicy("all", `
drain: {delay: 2s, gracePeriod: 1s, stuckPodTimeout: 1s, podSelector: {matchLabels: {app: web}}}
reboot: {delay: 1s}
budget: {gap: 1h}
nodeLabels: {during: {example.com/state: rebooting}, after: {example.com/other: done}}`)
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDrainDelay)
	if got := l.Node("n1").Labels[key]; got != "rebooting" {
		t.Errorf("the cordoned node's label is %q", got)
	}
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonRebootDelay)
	l.WaitForNode("n1", v1.PhaseSettling, v1.ReasonCoolingDown)
	expectMentions(t, waitForEvent(l, "n1", v1.ReasonLabelsRefused).Message, "admissionPolicy.extraNodeLabels")
	if node := l.Node("n1"); node.Labels[key] != "new" || node.Spec.Unschedulable {
		t.Errorf("the node came back with the labels %v and cordon %t", node.Labels, node.Spec.Unschedulable)
	}
	if evictions := l.Report().Evictions; len(evictions) != 1 {
		t.Errorf("evicted %v, want only the pod of web", evictions)
	}

	l.Kubectl("patch", "updatepolicy", "all", "--type=merge", "-p", `{"spec":{"budget":{"gap":"0s"}}}`)
	l.WaitUntilUpdated("n1")
	expectReboots(t, l, "n1")
}
