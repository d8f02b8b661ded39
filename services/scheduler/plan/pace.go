package plan

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// crowd is what the nodes in flight, of all policies, are doing to workloads.
type crowd struct {
	// controlPlane names a control-plane node that is out of service.
	controlPlane string
	// moving has the workloads that a node in flight had a pod of.
	moving map[string]bool
	// pending counts, by disruption budget, the ready pods that are about to be evicted.
	pending map[*cluster.Budget]int32
	// safe counts, by workload, the ready pods on nodes that stay in service.
	safe map[string]int32
}

func (p *pass) inCrowd() *crowd {
	if p.crowd == nil {
		p.crowd = &crowd{moving: map[string]bool{}, pending: map[*cluster.Budget]int32{}, safe: map[string]int32{}}
		for _, n := range p.nodes {
			if n.unavailable() {
				p.addToCrowd(n)
			}
		}
	}
	return p.crowd
}

func (p *pass) addToCrowd(n *node) {
	c := p.crowd
	if n.controlPlane() && exclusion(n.Node) == nil {
		c.controlPlane = n.Name
	}
	if n.grant == nil {
		return
	}
	for _, w := range n.grant.Workloads {
		c.moving[w.Name] = true
		delete(c.safe, w.Name)
	}
	for _, pod := range p.Pods.OnNode(n.Name) {
		if draining := n.grant.Step == v1.StepDrain && n.grant.Purpose != v1.PurposeQuarantine; draining && p.moves(pod) {
			for _, b := range p.Budgets.Covering(pod) {
				c.pending[b]++
			}
		}
	}
}

func (p *pass) safePods(workload string) int32 {
	safe, known := p.crowd.safe[workload]
	if !known {
		for _, pod := range p.Pods.OfWorkload(workload) {
			if n := p.nodeNamed[pod.Node]; pod.Ready && n != nil && (n.grant == nil || n.grant.Step == v1.StepSettle) {
				safe++
			}
		}
		p.crowd.safe[workload] = safe
	}
	return safe
}

// workloadAtRisk holds a node that may not go together with those in flight. Alone, any node may.
func workloadAtRisk(p *pass, n *node) *status {
	c := p.inCrowd()
	byWorkload, byBudget := map[string]int32{}, map[*cluster.Budget]int32{}
	var risks []string
	for _, pod := range p.Pods.OnNode(n.Name) {
		if !p.moves(pod) {
			continue
		}
		if byWorkload[pod.Workload]++; c.moving[pod.Workload] && byWorkload[pod.Workload] >= p.safePods(pod.Workload) {
			risks = append(risks, "it runs the last ready pods of "+cluster.DescribeWorkload(pod.Workload))
		}
		for _, b := range p.Budgets.Covering(pod) {
			if byBudget[b]++; (c.moving[pod.Workload] || c.pending[b] > 0) && byBudget[b]+c.pending[b] > b.Allowed {
				risks = append(risks, "PodDisruptionBudget "+b.Key()+" has no room for its pods too")
			}
		}
	}
	if len(risks) > 0 {
		return held(v1.PhaseWaiting, v1.ReasonWorkloadAtRisk, "Waiting for the nodes in flight, since %s", slices.Min(risks))
	}
	return nil
}

func controlPlaneBusy(p *pass, n *node) *status {
	if n.controlPlane() && p.inCrowd().controlPlane != "" {
		return held(v1.PhaseWaiting, v1.ReasonControlPlaneBusy, "Control-plane nodes go one at a time, and %s is out of service", p.crowd.controlPlane)
	}
	return nil
}

// domain is the node's value of its policy's topology key.
func (n *node) domain() string { return n.Labels[n.policy().Spec.Budget.TopologyKey] }

func otherDomain(_ *pass, n *node) *status {
	pol := n.policy()
	key := pol.Spec.Budget.TopologyKey
	if key == "" {
		return nil
	}
	for _, other := range pol.granted {
		if domain := other.Labels[key]; other.grant != nil && domain != n.domain() {
			return held(v1.PhaseWaiting, v1.ReasonOtherDomain, "Nodes with %s=%s are being updated", key, domain)
		}
	}
	return nil
}
