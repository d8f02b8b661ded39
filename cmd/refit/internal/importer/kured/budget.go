package kured

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

func (conv *conversion) budget() {
	conv.Policy.Budget.MaxUnavailable = new(intstr.FromInt(min(max(1, conv.number("concurrency")), importer.MaxUnavailable)))
	conv.Note(importer.Differs, "--concurrency", "Nodes that are not ready, or that someone else cordoned, count against budget.maxUnavailable too.")
	conv.Policy.Budget.Gap = optionalDuration(conv.duration("lock-release-delay"))
	conv.Policy.Canary.Nodes = new(int32(0))
	conv.Note(importer.ToDo, "canary", "kured has none, so it is off. Remove canary from the policy to have each rollout prove itself on one node first, which is recommended.")
	conv.Note(importer.Differs, "failures", "A node that does not come back healthy, or whose workloads do not recover, halts the rollout until it is healthy or you retry it.")
	if conv.given("node-id") {
		conv.Note(importer.NoEquivalent, "--node-id", "The agent learns its node from its token.")
	}
}

func (conv *conversion) lock() {
	conv.noteUsed(importer.NoEquivalent, "Refit keeps no lock on a DaemonSet. To hold reboots by hand, set paused in the policy.", "ds-name", "ds-namespace", "lock-annotation")
	if conv.duration("lock-ttl") > 0 {
		conv.Note(importer.NoEquivalent, "--lock-ttl", "A node's place in the budget never expires. Deleting its Node frees it.")
	}
	// A lock that kured took itself has a creation time. One without was set by hand.
	var lock struct{ NodeID, Created string }
	if json.Unmarshal([]byte(conv.annotations[conv.text("lock-annotation")]), &lock) == nil && lock.NodeID != "" && lock.Created == "" {
		conv.Policy.Paused = true
		conv.Note(importer.ToDo, "the lock", "Someone took it by hand to stop reboots, so the policy is paused. Remove paused when nodes may reboot again.")
	}
}
