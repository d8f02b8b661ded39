package planner

import (
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// crowd is what the nodes in flight, of all policies, are doing to workloads.
type crowd struct {
	// pending counts, by disruption budget, the ready pods that are about to be evicted.
	pending map[*cluster.Budget]int32
}

func (p *pass) inCrowd() *crowd {
	if p.crowd == nil {
		p.crowd = &crowd{pending: map[*cluster.Budget]int32{}}
		for _, n := range p.nodes {
			if n.grant != nil {
				p.addToCrowd(n)
			}
		}
	}
	return p.crowd
}

func (p *pass) addToCrowd(n *node) {
	c := p.crowd
	for _, baseline := range n.grant.Workloads {
		w := p.workload(baseline.Name)
		w.moving, w.safe, w.allSafe = true, 0, false
	}
	if n.grant.Step != v1.StepDrain || n.grant.Purpose == v1.PurposeQuarantine {
		return
	}
	for _, pod := range p.moving(n) {
		for _, b := range p.covering(p.workload(pod.Workload), pod) {
			c.pending[b]++
		}
	}
}

// workloadAtRisk holds a node that may not go together with those in flight. Alone, any node may.
func workloadAtRisk(p *pass, n *node) *status {
	var (
		c         = p.inCrowd()
		workloads = make(tally[*workload], 0, 32)
		budgets   = make(tally[*cluster.Budget], 0, 32)
		last      *workload
		full      *cluster.Budget
		count     int32
	)
	for _, pod := range p.moving(n) {
		w := p.workload(pod.Workload)
		if workloads, count = workloads.add(w); w.moving && !p.survives(w, count) && (last == nil || w.name < last.name) {
			last = w
		}
		for _, b := range p.covering(w, pod) {
			budgets, count = budgets.add(b)
			if pending := c.pending[b]; (w.moving || pending > 0) && count+pending > b.Allowed && (full == nil || b.Compare(full) < 0) {
				full = b
			}
		}
	}
	switch {
	case full != nil:
		return held(v1.PhaseWaiting, v1.ReasonWorkloadAtRisk, "Waiting for the nodes in flight, since PodDisruptionBudget %s has no room for its pods too", full.Key())
	case last != nil:
		return held(v1.PhaseWaiting, v1.ReasonWorkloadAtRisk, "Waiting for the nodes in flight, since it runs the last ready pods of %s", cluster.DescribeWorkload(last.name))
	default:
		return nil
	}
}

// tally counts among the few things on one node, which is quicker without a map.
type tally[T comparable] []T

// add returns how often the thing has now been added.
func (t tally[T]) add(thing T) (_ tally[T], count int32) {
	t = append(t, thing)
	for _, other := range t {
		if other == thing {
			count++
		}
	}
	return t, count
}

func otherDomain(_ *pass, n *node) *status {
	pol := n.policy()
	key := pol.Spec.Budget.TopologyKey
	if key == "" {
		return nil
	}
	for _, other := range pol.granted {
		domain := other.domain
		if other.policy() != pol {
			domain = other.Labels[key]
		}
		if other.grant != nil && domain != n.domain {
			return held(v1.PhaseWaiting, v1.ReasonOtherDomain, "Nodes with %s=%s are being updated", key, domain)
		}
	}
	return nil
}
