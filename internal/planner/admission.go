package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/drain"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxStaging limits the downloads that run at once, across the cluster.
const maxStaging = 100

// startNodes gives every node without a grant its next move, or its reason for none.
func (p *pass) startNodes() {
	for _, pol := range p.policies {
		pol.takeStock()
		p.quarantineBadNodes(pol)
	}
	queue := p.queue()
	p.stageAll(queue)

	var later [lastOfAll + 1][]*node
	for _, n := range queue {
		if n.status.phase != "" {
			continue
		}
		if hold := firstHold(p, n, turnChecks); hold != nil {
			n.status = *hold
		} else if rank := p.rank(n); rank != inTurn {
			later[rank] = append(later[rank], n)
		} else {
			p.start(n)
		}
	}
	for _, n := range slices.Concat(later[:]...) {
		if hold := firstHold(p, n, turnChecks, []check{othersStaging}); hold != nil {
			n.status = *hold
		} else {
			p.start(n)
		}
	}
}

// stageAll gives a status to each node of the queue that is not yet staged.
func (p *pass) stageAll(queue []*node) {
	downloads := 0
	for _, n := range p.nodes {
		if n.agent != nil && n.agent.Stage.Phase == bus.StageRunning {
			downloads++
		}
	}
	for _, n := range queue {
		switch phase := n.stage(n.rollout.Target).Phase; {
		case n.plain, phase == bus.StageDone:
			continue
		case phase == "" && downloads >= maxStaging:
			n.status = *held(v1.PhaseWaiting, v1.ReasonStageQueued, "Waiting to download; %d nodes do so at a time", maxStaging)
			continue
		case phase == "":
			downloads++
		}
		p.staged(n, n.rollout.Target)
		n.status = *held(v1.PhaseStaging, v1.ReasonDownloading, "Preparing the update while the node stays in service")
		n.rollout.downloads++
	}
}

// rank puts off the nodes whose drain is less likely to go well.
type rank int

const (
	inTurn rank = iota
	// afterOthers is a node that needs an operator's consent, or would make a witness of no use.
	afterOthers
	// lastOfAll is a node whose drain would wait, or could not finish.
	lastOfAll
)

func (p *pass) rank(n *node) rank {
	if n.requested() {
		return inTurn
	}
	switch worst, _ := p.obstacles(n); {
	case worst > drain.OperatorDecides:
		return lastOfAll
	case worst == drain.OperatorDecides, p.needsWitness(n) && len(p.moving(n)) == 0:
		return afterOthers
	default:
		return inTurn
	}
}

func othersStaging(p *pass, n *node) *status {
	if p.worthWaiting(n.rollout, n.rollout.downloads) {
		return held(v1.PhaseWaiting, v1.ReasonWaitingForSlot, "Waiting its turn, after nodes that are still downloading")
	}
	return nil
}

// start grants a node whose turn has come, if the gates are open.
func (p *pass) start(n *node) {
	pol, r := n.policy(), n.rollout
	if cause := p.gateBeforeDrain(pol); cause != nil {
		n.status = status{v1.PhaseWaiting, *cause}
		// Gates close at each return of a node, which must not rewrite the status of all who wait.
		if pol.budget.atGate++; pol.budget.atGate > pol.budget.room() {
			n.status = *waitingForSlot(pol)
		}
		return
	}
	g := p.newGrant(n, pol)
	g.Workloads = p.workloadBaseline(n)
	if n.plain {
		g.Purpose = v1.PurposeReboot
	} else {
		g.Target, g.Group, g.Witness = r.Target, r.Group, p.needsWitness(n)
		if r.FirstGrant == nil {
			r.FirstGrant, r.From = new(p.stamp()), cmp.Or(r.From, g.From)
		}
	}
	asked := ""
	if n.requested() {
		n.honoured.NodeUID, n.honoured.Reboot = n.UID, n.overrides.Reboot
		g.Unscheduled, asked = n.overrides.IgnoreSchedule, ", on request"
	}
	pol.record.Domain = n.domain
	p.tellGrant(g, "DrainStarted", fmt.Sprintf("Draining for a reboot%s, under policy %s%s", into(g.Target), pol.Name, asked))
	p.open(n, pol, g)
}

func (p *pass) newGrant(n *node, pol *policyState) *v1.Grant {
	g := &v1.Grant{
		ID: p.NewID(), Node: n.Name, NodeUID: n.UID, Policy: pol.Name, BootID: n.bootID(), From: p.version(n),
		Started: p.stamp(), Step: v1.StepDrain, Since: p.stamp(), Labels: grantLabels(pol.Spec.NodeLabels, n.Labels),
	}
	// The commit does this again. This goes into the Node's annotation, for an adoption.
	recordHealth(g, n.Node, p.Pods.OnNode(n.Name))
	return g
}

// grantLabels fixes what a grant does to labels, so that no later edit of the policy strands one.
func grantLabels(wanted v1.NodeLabels, present map[string]string) []v1.GrantLabel {
	valueIn := func(set map[string]string, key string) *string {
		if value, ok := set[key]; ok {
			return &value
		}
		return nil
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(wanted.During)), maps.Keys(wanted.After))
	slices.Sort(keys)
	var labels []v1.GrantLabel
	for _, key := range slices.Compact(keys) {
		labels = append(labels, v1.GrantLabel{Key: key, Before: valueIn(present, key), During: valueIn(wanted.During, key), After: valueIn(wanted.After, key)})
	}
	return labels
}

func (p *pass) open(n *node, pol *policyState, g *v1.Grant) {
	p.attach(n, g)
	pol.budget.ours++
	if p.crowd != nil {
		p.addToCrowd(n)
	}
	p.advance(n)
}
