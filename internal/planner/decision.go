package planner

import (
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/policy/schedule"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Decision is what should be so now. Nothing in it may be acted on unless its
// Ledger has been stored in place of the Input's.
type Decision struct {
	Ledger v1.UpdateLedgerSpec

	// Commands, Tasks and LiveChecks are in every Decision for as long as they are open.
	Commands   []Command
	Tasks      []Task
	LiveChecks []LiveCheck

	// SpentOverrides count no more, and are to be deleted.
	SpentOverrides []*v1.UpdateOverride
	// NewSets are to be created, and SpentSets to be deleted.
	NewSets   []NewSet
	SpentSets []*v1.PatchSet
	// WantedLists are those that belong in later Inputs.
	WantedLists []patchset.Wanted
	// Catalogs has that of each group with a checked host. One that is not the Input's is to be stored.
	Catalogs map[string]*compliance.Catalog

	Nodes    []NodeView
	Policies []PolicyView
	Budgets  []Reported[v1.UpdateBudgetStatus]
	Requests []Reported[v1.MaintenanceRequestStatus]
	// Events tell how Ledger differs from the Input's.
	Events []Event
	// OutageSettled means that later Inputs need not have this one's Outage.
	OutageSettled bool
	// Busy is set while a change of a pod, or of a budget's status, could change the decision.
	Busy bool
	// Wake is when the passing of time alone could change the decision. It is zero for never.
	Wake time.Time
}

// NewSet is a patch set, and the events to publish once it is created.
type NewSet struct {
	*v1.PatchSet
	Events []Event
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

// Reported is the status that an UpdateBudget or a MaintenanceRequest should show.
type Reported[Status v1.UpdateBudgetStatus | v1.MaintenanceRequestStatus] struct {
	Name   string
	Status Status
}

// output collects a Decision's messages. Code that is not handed it cannot send any.
type output struct{ Decision }

func (o *output) command(n *node, command bus.Command) {
	command.NodeUID, command.BootID = string(n.UID), n.bootID()
	o.Commands = append(o.Commands, Command{Node: n.ref(), Command: command})
}

// requestDownload asks the agent to stage a target, unless it has begun to.
func (o *output) requestDownload(f *fleet, n *node, target string) {
	if n.staging(target).Phase != "" {
		return
	}
	command := bus.Command{Action: bus.ActionStage, Target: target}
	if set := n.patchSet(target); set != nil && f.index.versions.Newer(target, n.version()) {
		command.Set = f.index.memo.content(set)
	}
	o.command(n, command)
}

func (o *output) event(about bus.Topic, event bus.Event) {
	o.Events = append(o.Events, Event{About: about, Event: event})
}

func (o *output) grantEvent(g *v1.Grant, reason, message string) {
	o.event(grantTopic(g), bus.Event{Reason: reason, Message: message, Grant: g.ID, Policy: g.Policy})
}

func (o *output) grantWarning(g *v1.Grant, cause v1.Cause) {
	o.event(grantTopic(g), bus.Event{Reason: string(cause.Reason), Message: cause.Message, Grant: g.ID, Policy: g.Policy, Warning: true})
}

func (o *output) policyEvent(pol *policyState, reason, message string) {
	o.event(bus.Topic{Policy: pol.Name}, bus.Event{Reason: reason, Message: message})
}

func (o *output) policyWarning(pol *policyState, reason, message string) {
	o.event(bus.Topic{Policy: pol.Name}, bus.Event{Reason: reason, Message: message, Warning: true})
}

func grantTopic(g *v1.Grant) bus.Topic {
	return bus.Topic{Node: bus.Node{UID: string(g.NodeUID), Name: g.Node}}
}
