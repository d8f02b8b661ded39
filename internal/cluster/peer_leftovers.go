package cluster

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const kuredInProgress = "weave.works/kured-reboot-in-progress"

// These are the parts of a node's message about an OS image that another program put on the host. API
// clients detect that case by matching this text, so it must not change.
const (
	StagedImage       = "The host holds an update that another program staged"
	StagedImageFix    = "Nothing is needed: it does not boot, and Refit uses or replaces it when it stages the node"
	ActivatedImage    = "The host holds an update that another program activated, so any reboot boots it"
	ActivatedImageFix = `Refit deactivates it when it stages the node; to do that now, run "apiclient update cancel" on the host`
)

// Leftover is something that another updater puts on a Node and removes when it finishes. Refit never removes it.
type Leftover struct {
	// What describes it, in the same words for all nodes.
	What string
	// verb and argument are kubectl's, to remove it.
	verb, argument string
}

// ForeignCordon is any cordon but Refit's. By default, neither kured nor brupop records that a cordon is its own.
var ForeignCordon = Leftover{What: "a cordon that is not Refit's", verb: "uncordon"}

// Fix is the command that removes it from a node.
func (l Leftover) Fix(node string) string {
	return strings.TrimSpace(fmt.Sprintf("kubectl %s %s %s", l.verb, node, l.argument))
}

// LeftByPeer lists what another updater may have left on a node. Call it only for a node that Refit has not cordoned.
func LeftByPeer(node *corev1.Node) []Leftover {
	var left []Leftover
	if node.Spec.Unschedulable {
		left = append(left, ForeignCordon)
	}
	if _, ok := node.Annotations[kuredInProgress]; ok {
		left = append(left, Leftover{"kured's annotation of a reboot in progress", "annotate node", kuredInProgress + "-"})
	}
	for _, taint := range node.Spec.Taints {
		// The key is the user's choice. kured's documentation suggests weave.works/kured-node-reboot.
		if taint.Effect == corev1.TaintEffectPreferNoSchedule && strings.Contains(taint.Key, "kured") {
			left = append(left, Leftover{"kured's taint " + taint.Key, "taint node", taint.Key + ":PreferNoSchedule-"})
		}
	}
	// Only brupop writes "True" with a capital letter. Refit, kubeadm and most people do not.
	if node.Labels[corev1.LabelNodeExcludeBalancers] == "True" {
		left = append(left, Leftover{"brupop's label that keeps it out of load balancers", "label node", corev1.LabelNodeExcludeBalancers + "-"})
	}
	return left
}
