package planner

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// quorumRoles are the labels with which Kubernetes distributions mark a node that runs etcd or the API server.
var quorumRoles = []string{
	"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd",
	"node-role.kubernetes.io/controlplane", "node.kubernetes.io/microk8s-controlplane",
}

func hasQuorumRole(labels map[string]string) bool {
	return slices.ContainsFunc(quorumRoles, func(key string) bool {
		value, ok := labels[key]
		return ok && value != "false"
	})
}

// findQuorum lists the control-plane nodes: those with such a role, and those that run its static pods without one.
func (p *pass) findQuorum() {
	for _, pod := range p.Pods.OfWorkload(cluster.ControlPlane) {
		if n := p.nodeNamed[pod.Node]; n != nil {
			n.controlPlane = true
		}
	}
	for _, n := range p.nodes {
		// An ignored member is still a member. Only its cordon is taken to be meant.
		if n.controlPlane && (!n.excluded || !n.ready || !n.Spec.Unschedulable) {
			p.quorum = append(p.quorum, n)
		}
	}
}

// controlPlaneBusy holds a control-plane node while any other is not whole. It is asked before the drain, and until the reboot.
func controlPlaneBusy(p *pass, n *node) *status {
	if !n.controlPlane {
		return nil
	}
	for _, other := range p.quorum {
		if other == n {
			continue
		}
		if other.unavailable() {
			return held(v1.PhaseWaiting, v1.ReasonControlPlaneBusy, "Control-plane nodes go one at a time, and %s is out of service", other.Name)
		}
		var unready []string
		for _, pod := range p.Pods.OnNode(other.Name) {
			if pod.Owner == cluster.OwnerKubelet && pod.Active() && !pod.Ready {
				unready = append(unready, pod.Key())
			}
		}
		if len(unready) > 0 {
			p.out.Busy = true
			return held(v1.PhaseWaiting, v1.ReasonControlPlaneBusy, "Control-plane nodes go one at a time, and static pod %s on %s is not ready", slices.Min(unready), other.Name)
		}
	}
	return nil
}
