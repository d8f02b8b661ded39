// Package planner decides who goes next, and each step of a node's update. Plan is
// a pure function from what is known of a cluster to the next ledger, the work
// to hand out, and why each node is where it is. It does no I/O and reads no clock.
//
// Start with turns.go (who needs a turn), admission.go (who may go),
// workflows.go (the stages of an update) and engine.go (what runs them).
package planner

import (
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Plan decides. The scheduler, the preview and the simulation all call it.
func Plan(in Input) Decision {
	out := &output{}
	f := readFleet(in, out)
	if f.Frozen != "" {
		explainFrozen(f)
		assessCompliance(f, out)
		return decide(f, out)
	}
	rollouts := rolloutTracker{f, out}

	announceOverrides(f, out)
	handleRequests(f, out)
	followRollbacks(f, out)
	adoptOrphanedGrants(f, out)
	// Nodes that are past their drain go first, so that a failure among them stops the others at once.
	advanceGrants(f, out, func(step v1.Step) bool { return step != v1.StepDrain })
	for _, pol := range f.policies {
		rollouts.chooseTargets(pol)
		rollouts.judgeReleases(pol)
	}
	advanceGrants(f, out, func(step v1.Step) bool { return step == v1.StepDrain })
	makePatchSets(f, out)
	assessCompliance(f, out)
	runHookSequences(f, out)
	admitNodes(f, out)
	noteUnfinishedInstalls(f)
	warnOfNoWayBack(f)
	for _, pol := range f.policies {
		rollouts.finishRollouts(pol)
		rollouts.trackRunToEnd(pol)
		trackVersionsRun(f, pol)
	}
	closeRollouts(f)
	keepSilences(f, out)
	cancelLeftoverReboots(f, out)
	markNodes(f, out)
	prunePatchSets(f, out)
	return decide(f, out)
}

// decide completes the Decision with the next ledger and with every status.
func decide(f *fleet, out *output) Decision {
	out.Ledger = nextLedger(f, out)
	out.Nodes = make([]NodeView, len(f.nodes))
	for i, n := range f.nodes {
		out.Nodes[i] = NodeView{Node: n.ref(), NodeFacts: nodeView(f, n), Finished: n.finished}
		n.shown = out.Nodes[i].NodeFacts
	}
	for _, pol := range f.policies {
		out.Policies = append(out.Policies, PolicyView{Name: pol.Name, Status: policyStatus(f, pol), Paused: pol.paused(), Schedule: pol.moment})
	}
	if f.Frozen == "" {
		f.countSharedBudgets()
		for _, b := range f.sharedBudgets {
			out.Budgets = append(out.Budgets, Reported[v1.UpdateBudgetStatus]{b.Name, budgetStatus(b)})
		}
		for _, r := range f.requests {
			if status, known := requestStatus(f, r); known {
				out.Requests = append(out.Requests, Reported[v1.MaintenanceRequestStatus]{r.Name, status})
			}
		}
	}
	out.Wake, out.Busy = f.clock.wakeAt, f.clock.wakeOnPodChange || len(out.Ledger.Grants) > 0
	return out.Decision
}
