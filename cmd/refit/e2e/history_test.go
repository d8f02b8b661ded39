package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// historyLab has Refit's pods on a node that no rollout drains.
func historyLab(t *testing.T, options lab.Options, nodes ...lab.NodeSpec) *labtest.Lab {
	t.Helper()
	options.Nodes = []lab.NodeSpec{{Name: "home", Labels: map[string]string{v1.IgnoreLabel: "true"}}}
	l := labtest.New(t, options)
	l.Wait("Refit's pods to run", func() bool {
		pods := slices.DeleteFunc(l.Pods(""), func(pod *corev1.Pod) bool { return pod.Namespace != lab.Namespace })
		return !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !lab.PodReady(pod) }) &&
			slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.ServiceAccountName == lab.Bus.Account() })
	})
	l.WaitForNode("home", v1.PhaseUnmanaged, v1.ReasonIgnored)
	l.AddNodes(nodes...)
	return l
}

// historyRacing matches the acts whose place among those of another sender is not fixed, and the names of pods that stay.
var historyRacing = regexp.MustCompile(`(?m)^\S+ +(DrainStarted|RebootCommitted|Rebooting) .*\n|; these pods stay.*`)

const historyReader = `[{apiGroups: [refit.dev], resources: [nodeupdates, updatepolicies], verbs: [list]}]`

func TestHistorySaysWhetherItWasRefitWithTheBusAndWithout(t *testing.T) {
	t.Parallel()
	l := historyLab(t, lab.Options{}, lab.NodeSpec{Name: "n1"}, lab.NodeSpec{Name: "idle", Version: lab.NewVersion})
	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", On: []string{"n1"}})
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated("n1")
	l.Wait("Kubernetes to have the whole rollout", func() bool {
		rollouts := l.Policy("all").Status.Rollouts
		return len(l.Status("n1").History) == 1 && len(rollouts) == 1 && rollouts[0].Finished != nil &&
			strings.Contains(l.Kubectl("events", "--for", "pod/db-0"), "Refit, on node n1: Evicted") &&
			!slices.ContainsFunc([]string{"DrainStarted", "Cordoned", "Rebooted", "Uncordoned", "Updated"}, func(reason string) bool {
				return !strings.Contains(l.Kubectl("events", "--for", "nodeupdate/n1"), " "+reason+" ")
			})
	})

	whole := refit(t, l, 0, "history", "n1")
	golden(t, "history-node", historyRacing.ReplaceAllString(whole.stdout, "")+whole.stderr)
	golden(t, "history-untouched", refit(t, l, 0, "history", "idle").stdout)
	fleet := refit(t, l, 0, "history")
	golden(t, "history-fleet", fleet.stdout+fleet.stderr)
	var node history.Node
	l.Must(json.Unmarshal([]byte(refit(t, l, 0, "history", "n1", "-o", "json").stdout), &node))
	if len(node.Updates) != 1 || !node.Updates[0].Rebooted || node.Acts[0].Grant != node.Updates[0].Grant {
		t.Errorf("the acts do not come from the bus, or belong to no update: %+v", node)
	}
	expectMentions(t, refit(t, l, 0, "history", "n1", "--since", "0s").stdout, "has not cordoned, drained or rebooted n1")
	expectMentions(t, refit(t, l, 1, "history", "n1.>").stderr, `there is no node "n1.>"`)
	expectMentions(t, refit(t, l, 1, "history", "").stderr, "the node's name is empty")

	limited := run(t, account(t, l.ControlPlane, "history-reader", historyReader), "", "history", "n1")
	expectMentions(t, limited.stdout, "rebooted it once", lab.NewVersion)
	expectMentions(t, limited.stderr, "The bus's events are missing", "Kubernetes Events are missing", "ask an administrator")

	l.Service(lab.Bus).Kill()
	down := refit(t, l, 0, "history", "n1")
	expectMentions(t, down.stdout, "rebooted it once", "Cordoned the node", "Evicted pod default/db-0")
	expectMentions(t, down.stderr, "The bus's events are missing", "cannot connect to the bus")

	l.Service(lab.Bus).Start()
	l.Wait("an empty bus", l.Service(lab.Bus).Ready)
	l.Kubectl("delete", "--raw", "/api/v1/namespaces/default/events")
	// Only a status written through the new bus shows that the old entries outlast it.
	l.ApplyPolicy("all", "paused: true")
	l.Wait("a new status", func() bool { return l.Policy("all").Status.ObservedGeneration == 2 })
	lost := refit(t, l, 0, "history", "n1")
	golden(t, "history-lost-bus", lost.stdout+lost.stderr)
	if after := refit(t, l, 0, "history"); after != fleet {
		t.Errorf("the loss of the bus changed the fleet's history from\n%s\nto\n%s", fleet.stdout, after.stdout)
	}
	expectMentions(t, refit(t, l, 0, "report").stdout, "Rollout of 1.21.0 under policy all", `<span title="n1">`, "<dd>Finished</dd>")
}
