package planner

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/internal/planner/verdict"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// readLedger hands each part of the stored ledger to its node or policy.
func (f *fleet) readLedger(out *output) {
	if f.Ledger == nil {
		// A lost ledger may have handled the requests that are there now.
		for _, n := range f.nodes {
			n.handled = v1.NodeRequests{NodeUID: n.UID, Retry: n.requests.Retry, Reboot: n.requests.Reboot}
		}
		f.clock.outages = f.Outage.addTo(nil, f.Now)
		return
	}
	if f.Ledger.SchemaVersion > v1.LedgerSchemaVersion {
		f.Frozen = fmt.Sprintf("The ledger has schema version %d, and this scheduler knows only %d: run the newer release of Refit again",
			f.Ledger.SchemaVersion, v1.LedgerSchemaVersion)
	}

	ledger := f.Ledger.DeepCopy()
	f.bars, f.clock.outages = ledger.Bars, f.Outage.addTo(ledger.Outages, f.Now)
	for _, seen := range ledger.Versions {
		f.firstSeen[firstSeenKey{seen.Version, seen.Node}] = seen.FirstSeen
	}
	for _, record := range ledger.Policies {
		if pol := f.index.policies[record.Name]; pol != nil {
			pol.record, pol.record.Deleted = record, nil
			for _, r := range record.Rollouts {
				pol.rollouts = append(pol.rollouts, &rollout{Rollout: r})
			}
		} else {
			f.keepRecordOfDeleted(record)
		}
	}
	for _, sequence := range ledger.HookSequences {
		f.sequences = append(f.sequences, &hookSequence{HookSequence: sequence})
		f.size.bytes += sizeOfHooks(sequence.Hooks)
	}
	for _, b := range f.sharedBudgets {
		if i := slices.IndexFunc(ledger.Budgets, func(record v1.BudgetRecord) bool { return record.Name == b.Name }); i >= 0 && b.rules.TopologyKey != "" {
			b.domain = ledger.Budgets[i].Domain
		}
	}
	for i := range ledger.Grants {
		if g := &ledger.Grants[i]; f.index.nodesByUID[g.NodeUID] != nil {
			f.attachGrant(f.index.nodesByUID[g.NodeUID], g)
		} else if f.Frozen == "" {
			endGrantOfDeletedNode(f, out, g)
		}
	}
	for i := range ledger.Backoffs {
		if n := f.index.nodesByUID[ledger.Backoffs[i].NodeUID]; n != nil {
			n.backoff = &ledger.Backoffs[i]
		}
	}
	requests := ReadHandledRequests(ledger)
	for _, n := range f.nodes {
		n.handled = requests.Of(n.UID)
	}
}

// attachGrant gives a node a grant. It counts against the policy that made it, and
// against any policy or UpdateBudget that covers the node now.
func (f *fleet) attachGrant(n *node, g *v1.Grant) {
	n.grant = g
	f.size.grants++
	f.size.bytes += sizeOf(g)
	for _, pol := range f.policies {
		if (pol.Name == g.Policy || slices.Contains(n.policies, pol)) && !slices.Contains(pol.granted, n) {
			pol.granted = append(pol.granted, n)
		}
	}
	for _, b := range n.sharedBudgets {
		if !slices.Contains(b.granted, n) {
			b.granted = append(b.granted, n)
		}
	}
}

func (f *fleet) detachGrant(n *node) {
	f.size.grants--
	f.size.bytes -= sizeOf(n.grant)
	n.grant = nil
}

// nextLedger puts the ledger together again. out has the grants whose Node the cache lacks.
func nextLedger(f *fleet, out *output) v1.UpdateLedgerSpec {
	if f.Frozen != "" && f.Ledger != nil {
		return *f.Ledger
	}
	ledger := v1.UpdateLedgerSpec{Grants: out.Ledger.Grants, Backoffs: backoffsToStore(f), Versions: firstSeenToStore(f), Bars: f.bars, Budgets: budgetRecords(f)}
	for _, s := range f.sequences {
		ledger.HookSequences = append(ledger.HookSequences, s.HookSequence)
	}
	ledger.Outages, out.OutageSettled = outagesToStore(f)
	var requests []v1.NodeRequests
	for _, n := range f.nodes {
		if n.grant != nil {
			ledger.Grants = append(ledger.Grants, *n.grant)
		}
		if n.handled != (v1.NodeRequests{NodeUID: n.handled.NodeUID}) {
			requests = append(requests, n.handled)
		}
	}
	for _, pol := range f.policies {
		pol.record.Rollouts = nil
		for _, r := range pol.rollouts {
			pol.record.Rollouts = append(pol.record.Rollouts, r.Rollout)
		}
		ledger.Policies = append(ledger.Policies, pol.record)
	}
	ledger.Policies = append(ledger.Policies, deletedToStore(f)...)
	f.steering.Store(&ledger)
	writeHandledRequests(&ledger, requests)
	shrink(&ledger)
	if ledger.SchemaVersion = schemaVersionOf(ledger); heldOnlyByOverrides(f) {
		ledger.SchemaVersion = v1.LedgerSchemaVersion
	}
	return ledger
}

// schemaVersionOf is the lowest version that holds all that matters in the ledger, so that an idle cluster can go back to an older release.
func schemaVersionOf(ledger v1.UpdateLedgerSpec) int32 {
	// An older release would go on past a suspect, and would never remove the taint that steers pods off a suspect or bad release.
	suspects := func(record v1.PolicyRecord) bool {
		return record.Deleted == nil && (record.Halt != nil && record.Halt.Reason == v1.ReasonBadRelease ||
			slices.ContainsFunc(record.Rollouts, func(r v1.Rollout) bool { return verdict.Suspected(r.Suspects) }))
	}
	if len(ledger.Grants)+len(ledger.RequestDigests)+len(ledger.HookSequences) > 0 || slices.ContainsFunc(ledger.Policies, suspects) {
		return v1.LedgerSchemaVersion
	}
	return 1
}
