package planner

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// lossesThatHalt is how many nodes in a row may be deleted after their commit.
// One may be chance. More suggests that something replaces nodes which do not boot.
const lossesThatHalt = 2

func (p *pass) openLedger() {
	if p.Ledger == nil {
		// Tokens from before the ledger may have been honoured by a lost one.
		for _, n := range p.nodes {
			n.honoured = requestsOf(n)
		}
		return
	}
	if p.Ledger.SchemaVersion > v1.LedgerSchemaVersion {
		p.Frozen = fmt.Sprintf("The ledger has schema version %d, and this scheduler knows only %d: run the newer release of Refit again",
			p.Ledger.SchemaVersion, v1.LedgerSchemaVersion)
	}

	ledger := p.Ledger.DeepCopy()
	p.bars, p.outages = ledger.Bars, ledger.Outages
	for _, seen := range ledger.Versions {
		p.seen[sighting{seen.Version, seen.Node}] = seen.FirstSeen
	}
	for _, record := range ledger.Policies {
		if pol := p.byName[record.Name]; pol != nil {
			pol.record = record
			for _, r := range record.Rollouts {
				pol.rollouts = append(pol.rollouts, &rollout{Rollout: r})
			}
		}
	}
	for i := range ledger.Grants {
		if g := &ledger.Grants[i]; p.byUID[g.NodeUID] != nil {
			p.attach(p.byUID[g.NodeUID], g)
		} else if p.Frozen == "" {
			p.nodeMissing(g)
		}
	}
	for i := range ledger.Backoffs {
		if n := p.byUID[ledger.Backoffs[i].NodeUID]; n != nil {
			n.backoff = &ledger.Backoffs[i]
		}
	}
	requests := ReadHandledRequests(ledger)
	for _, n := range p.nodes {
		n.honoured = requests.Of(n.UID)
	}
}

// attach gives a node a grant. It counts against the policy that made it, and
// against any that covers the node now.
func (p *pass) attach(n *node, g *v1.Grant) {
	n.grant = g
	p.load.grants++
	p.load.bytes += sizeOf(g)
	for _, pol := range p.policies {
		if (pol.Name == g.Policy || slices.Contains(n.policies, pol)) && !slices.Contains(pol.granted, n) {
			pol.granted = append(pol.granted, n)
		}
	}
}

// nodeMissing frees the slot of a deleted Node. The cache may only be behind
// the ledger, so it takes a live check to be sure.
func (p *pass) nodeMissing(g *v1.Grant) {
	ref := grantTopic(g).Node
	if live, ok := p.Live[g.NodeUID]; !ok || live.Node != nil && live.Node.UID == g.NodeUID {
		p.out.LiveChecks = append(p.out.LiveChecks, LiveCheck{Node: ref, Policy: g.Policy, Occasion: "missing"})
		p.unconfirmed, p.out.Ledger.Grants = true, append(p.out.Ledger.Grants, *g)
		return
	}

	message := fmt.Sprintf("Node %s was deleted in step %s; its slot is free", g.Node, g.Step)
	p.warnGrant(g, v1.Cause{Reason: v1.ReasonNodeDeleted, Message: message})
	pol := p.byName[g.Policy]
	if pol == nil {
		return
	}
	p.warnPolicy(pol, string(v1.ReasonNodeDeleted), message)
	if g.Step != v1.StepReboot && g.Step != v1.StepVerify {
		return
	}
	if pol.record.Lost = append(pol.record.Lost, g.Node); len(pol.record.Lost) >= lossesThatHalt {
		p.haltPolicy(pol, because(v1.ReasonNodesLost,
			"Nodes %s were deleted after their reboot began, so the update may not boot. To go on, set spec.resume to any new text", text.List(pol.record.Lost)))
	}
}

func (p *pass) haltPolicy(pol *policyState, cause *v1.Cause) {
	if pol.record.Halt == nil {
		pol.record.Halt = stored(*cause)
		p.warnPolicy(pol, bus.ReasonRolloutHalted, cause.Message)
	}
}

func (p *pass) closeLedger() v1.UpdateLedgerSpec {
	if p.Frozen != "" && p.Ledger != nil {
		return *p.Ledger
	}
	ledger := v1.UpdateLedgerSpec{Grants: p.out.Ledger.Grants, Backoffs: p.keptBackoffs(), Versions: p.keptVersions(), Bars: p.bars, Outages: p.keptOutages()}
	var requests []v1.NodeRequests
	for _, n := range p.nodes {
		if n.grant != nil {
			ledger.Grants = append(ledger.Grants, *n.grant)
		}
		if n.honoured != (v1.NodeRequests{NodeUID: n.honoured.NodeUID}) {
			requests = append(requests, n.honoured)
		}
	}
	for _, pol := range p.policies {
		pol.record.Rollouts = nil
		for _, r := range pol.rollouts {
			pol.record.Rollouts = append(pol.record.Rollouts, r.Rollout)
		}
		ledger.Policies = append(ledger.Policies, pol.record)
	}
	writeHandledRequests(&ledger, requests)
	shed(&ledger)
	ledger.SchemaVersion = schemaVersionOf(ledger)
	return ledger
}

// schemaVersionOf is the lowest version that holds all that matters in the ledger, so that an idle cluster can go back to an older release.
func schemaVersionOf(ledger v1.UpdateLedgerSpec) int32 {
	if len(ledger.Grants)+len(ledger.RequestDigests) > 0 {
		return v1.LedgerSchemaVersion
	}
	return 1
}
