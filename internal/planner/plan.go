// Package planner is the scheduler's core: a pure function from what is known of
// a cluster to the next ledger, the work to hand out, and why each node is
// where it is. It does no I/O and reads no clock.
package planner

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/policy/schedule"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Input is all that a decision depends on. Plan changes none of it but the Memo.
type Input struct {
	Now time.Time
	// Outage is one that the Ledger does not have yet, if any.
	Outage Outage
	// Listening is since when agents have been able to reach the scheduler.
	Listening time.Time
	// Epoch is new with each term and each connection to the bus. Results of another epoch do not count.
	Epoch string
	// Term is new with each term of leadership.
	Term string
	// NewID returns a random grant ID.
	NewID func() string
	// Namespace is where Refit's own pods run.
	Namespace string

	// Ledger is nil if the cluster has none.
	Ledger *v1.UpdateLedgerSpec
	// Frozen, if set, says why the ledger cannot be written. Plan then only explains.
	Frozen string
	// FrozenReason is what policies show for Frozen. The default is LedgerUnusable.
	FrozenReason v1.Reason

	Policies    []*v1.UpdatePolicy
	Nodes       []*corev1.Node
	NodeUpdates []*v1.NodeUpdate
	Pods        cluster.Pods
	Budgets     cluster.Budgets
	// Agents has each agent's latest state in each of its last few boots.
	Agents  map[types.UID][]Agent
	Results map[bus.Ticket]bus.Result
	// Live answers the LiveChecks of a Decision made a moment ago.
	Live map[types.UID]Live

	// Memo, if set, saves work from one call to the next. It changes no decision.
	Memo *Memo
}

// Outage is a time without a scheduler, the bus or the API server. It counts toward no timeout.
type Outage struct {
	// Began is zero if there was none, and Ended while it lasts.
	Began, Ended time.Time
}

// Agent is an agent's state, and when it was heard.
type Agent struct {
	bus.State
	Heard time.Time
}

// LiveCheck asks for a node, its pods and a policy, read past all caches.
type LiveCheck struct {
	Node   bus.Node
	Policy string
	// Occasion changes when an answer is needed at once, not just again.
	Occasion string
	// Leisurely checks only keep an accepted command from lapsing.
	Leisurely bool
}

// Live answers a LiveCheck. Node and Policy are nil if they do not exist.
type Live struct {
	Node   *corev1.Node
	Policy *v1.UpdatePolicy
	Pods   []*cluster.Pod
}

// Decision is what should be so now. Nothing in it may be acted on unless its
// Ledger has been stored in place of the Input's.
type Decision struct {
	Ledger v1.UpdateLedgerSpec

	// Commands, Tasks and LiveChecks are in every Decision for as long as they are open.
	Commands   []Command
	Tasks      []Task
	LiveChecks []LiveCheck

	Nodes    []NodeView
	Policies []PolicyView
	// Events tell how Ledger differs from the Input's.
	Events []Event
	// OutageSettled means that later Inputs need not have this one's Outage.
	OutageSettled bool
	// Busy is set while a change of a pod, or of a budget's status, could change the decision.
	Busy bool
	// Wake is when the passing of time alone could change the decision. It is zero for never.
	Wake time.Time
}

// Command is addressed to one agent.
type Command struct {
	Node bus.Node
	bus.Command
}

// Task is about one node.
type Task struct {
	Node bus.Node
	bus.Task
}

// Event is about one node or policy.
type Event struct {
	About bus.Topic
	bus.Event
}

// NodeView says where a node is, and why.
type NodeView struct {
	Node bus.Node
	v1.NodeFacts
	// Finished is the attempt that this Decision ends, if any.
	Finished *v1.Attempt
}

// PolicyView is the status that a policy should show.
type PolicyView struct {
	Name   string
	Status v1.UpdatePolicyStatus
	// Paused and Schedule are what the decision went by.
	Paused   bool
	Schedule schedule.Moment
}

// Plan decides.
func Plan(in Input) Decision {
	p := newPass(in)
	if p.Frozen != "" {
		p.explainFrozen()
		return p.finish()
	}

	p.honourRequests()
	p.adoptOrphans()
	// Committed nodes go first, so that a failure among them stops the others in this same pass.
	p.advanceAll(func(step v1.Step) bool { return step != v1.StepDrain })
	for _, pol := range p.policies {
		p.chooseTargets(pol)
		p.watchReleases(pol)
	}
	p.advanceAll(func(step v1.Step) bool { return step == v1.StepDrain })
	p.startNodes()
	for _, pol := range p.policies {
		p.closeRollouts(pol)
		p.trackRunToEnd(pol)
	}
	p.abandonStrays()
	p.markNodes()
	return p.finish()
}
