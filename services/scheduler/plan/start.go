package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxStaging limits the downloads that run at once, across the cluster.
const maxStaging = 100

// startNodes gives every node without a grant its next move, or its reason for none.
func (p *pass) startNodes() {
	for _, pol := range p.policies {
		pol.takeStock()
	}
	var queue []*node
	downloads := 0
	for _, n := range p.nodes {
		if n.grant != nil {
			continue
		}
		if n.agent != nil && n.agent.Stage.Phase == bus.StageRunning {
			downloads++
		}
		if hold := firstHold(p, n, needChecks, policyChecks, nodeChecks); hold != nil {
			n.status = *hold
		} else {
			queue = append(queue, n)
		}
	}

	// Nodes that have failed before go last, so that they cannot starve the rest.
	slices.SortStableFunc(queue, func(a, b *node) int { return cmp.Compare(a.attempts(), b.attempts()) })
	for _, n := range queue {
		hold := p.stageNode(n, &downloads)
		if hold == nil {
			hold = firstHold(p, n, turnChecks)
		}
		if hold != nil {
			n.status = *hold
			continue
		}
		p.grant(n)
	}
}

func (n *node) attempts() int32 {
	if n.backoff == nil {
		return 0
	}
	return n.backoff.Attempts
}

func (p *pass) stageNode(n *node, downloads *int) *status {
	target := n.rollout.Target
	if n.stage(target).Phase == "" {
		if *downloads >= maxStaging {
			return held(v1.PhaseWaiting, v1.ReasonStageQueued, "Waiting to download; %d nodes do so at a time", maxStaging)
		}
		*downloads++
	}
	if p.staged(n, target) {
		return nil
	}
	return held(v1.PhaseStaging, v1.ReasonDownloading, "Preparing the update while the node stays in service")
}

func (p *pass) grant(n *node) {
	pol, pods := n.policy(), p.Pods.OnNode(n.Name)
	g := &v1.Grant{
		ID: p.NewID(), Node: n.Name, NodeUID: n.UID, Policy: pol.Name,
		BootID: n.bootID(), From: n.agent.Host.Version, Target: n.rollout.Target,
		Started: p.stamp(), Step: v1.StepDrain, Since: p.stamp(),
		// The commit takes the DaemonSets again. These go into the Node's annotation, for an adoption.
		DaemonSets: daemonSetBaseline(pods),
		Workloads:  p.workloadBaseline(pods),
	}
	p.attach(n, g)
	pol.budget.ours++
	if n.rollout.FirstGrant == nil {
		n.rollout.FirstGrant = new(p.stamp())
	}
	p.tellGrant(g, "DrainStarted", fmt.Sprintf("Draining for a reboot%s, under policy %s", into(g.Target), pol.Name))
	p.advance(n)
}
