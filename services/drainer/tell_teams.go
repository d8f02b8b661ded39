package drainer

import (
	"fmt"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
)

// These events name a pod or a PodDisruptionBudget, so that they reach the application's own namespace.

// holdsUpAfter is how long a PodDisruptionBudget may pace a drain before its team is told. Most open again sooner.
const holdsUpAfter = time.Minute

func (d *Drainer) announceEviction(task bus.Task, node bus.Node, pod *cluster.Pod, event bus.Event) {
	event.Grant = task.Grant
	event.Object = bus.Object{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID)}
	d.runtime.Announce(bus.Topic{Node: node}, event)
}

// tellOfRefusal warns of a PodDisruptionBudget once in each drain: at once if it can never allow an eviction, and
// otherwise once it has refused for a while. An operator's budget may be closed on purpose, and open by itself.
func (d *Drainer) tellOfRefusal(task bus.Task, node bus.Node, pod *cluster.Pod, budgets []*cluster.Budget, leftToOperator bool, refusedFor time.Duration) {
	for _, b := range budgets {
		advice := "It has allowed no eviction for " + text.Duration(holdsUpAfter) + ". Check that its other pods are ready"
		switch {
		case len(budgets) > 1:
			advice = "Kubernetes evicts no pod that several PodDisruptionBudgets select. Keep one of " + budgetNames(budgets)
		case b.NeverAllows && !leftToOperator && !pod.Surged:
			advice = "It allows no eviction even while all its pods are ready. " + waysToOpenBudget(pod)
		case refusedFor < holdsUpAfter:
			continue
		}
		if d.evictions.firstWarning(node.Name, task.Grant, b.UID) {
			d.runtime.Announce(bus.Topic{Node: node}, bus.Event{
				Reason: "DrainBlocked", Warning: true, Grant: task.Grant,
				Message: fmt.Sprintf("PodDisruptionBudget %s keeps pod %s on node %s, which Refit must drain. %s", b.Key(), pod.Key(), node.Name, advice),
				Object:  bus.Object{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Namespace: b.Namespace, Name: b.Name, UID: string(b.UID)},
			})
		}
	}
}

func waysToOpenBudget(pod *cluster.Pod) string {
	if pod.OfDeployment() {
		return "Add a replica, let it allow one disruption, or ask for the pod to be listed in the policy's drain.surge"
	}
	return "Add a replica, or let it allow one disruption"
}
