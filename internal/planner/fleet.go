package planner

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// pass is the working state of one call of Plan. The ledger is taken apart
// into its nodes and policies at the start, and put together again at the end.
type pass struct {
	Input
	out Decision

	// nodes and policies are sorted by name.
	nodes     []*node
	policies  []*policyState
	byUID     map[types.UID]*node
	byName    map[string]*policyState
	nodeNamed map[string]*node

	// unconfirmed is set while a Node seems to carry a grant that the ledger lacks, or the reverse. No budget can be trusted then.
	unconfirmed bool
	load        load
	versions    versionCache
	seen        map[sighting]metav1.Time
	bars        []v1.Bar
	outages     []v1.Outage
	// quorum lists the control-plane nodes.
	quorum []*node
	// outdatedCRD, if set, says which CRD is older than the status writer.
	outdatedCRD string
	// These are worked out when first needed.
	roomCounted int32
	crowd       *crowd
	shared      sharedVersions
	workloads   map[string]*workload
	offers      map[offerKey]offers
}

func newPass(in Input) *pass {
	p := &pass{
		Input: in, byUID: make(map[types.UID]*node, len(in.Nodes)), byName: map[string]*policyState{}, versions: versionCache{}, seen: map[sighting]metav1.Time{},
		workloads: map[string]*workload{}, offers: map[offerKey]offers{},
	}
	p.Memo = cmp.Or(p.Memo, &Memo{})
	p.Memo.turn()
	for _, object := range in.Policies {
		pol := p.newPolicy(object)
		p.noteOutdatedCRD(object.Status.Conditions)
		p.policies, p.byName[pol.Name] = append(p.policies, pol), pol
	}
	slices.SortFunc(p.policies, func(a, b *policyState) int { return cmp.Compare(a.Name, b.Name) })

	updates := make(map[string]*v1.NodeUpdate, len(in.NodeUpdates))
	for _, update := range in.NodeUpdates {
		updates[update.Name] = update
	}
	p.nodeNamed = make(map[string]*node, len(in.Nodes))
	nodes := make([]node, len(in.Nodes))
	p.nodes = make([]*node, len(in.Nodes))
	for i, object := range sortedByName(in.Nodes) {
		nodes[i] = p.readNode(object)
		n := &nodes[i]
		if update := updates[n.Name]; update != nil && update.IsFor(n.UID) {
			n.overrides, n.shown = update.Spec, update.Status.NodeFacts
			p.noteOutdatedCRD(update.Status.Conditions)
			n.lastUpdated = lastUpdated(update.Status.History)
		}
		p.nodes[i], p.byUID[n.UID], p.nodeNamed[n.Name] = n, n, n
		p.findAgent(n)
		p.findPolicy(n)
	}
	p.findQuorum()
	p.openLedger()
	p.noteOutage()
	return p
}

// sortedByName keeps the names beside each other while it sorts, which is quicker than reaching into the Nodes.
func sortedByName(nodes []*corev1.Node) []*corev1.Node {
	type named struct {
		name string
		node *corev1.Node
	}
	list := make([]named, len(nodes))
	for i, n := range nodes {
		list[i] = named{n.Name, n}
	}
	slices.SortFunc(list, func(a, b named) int { return strings.Compare(a.name, b.name) })
	sorted := make([]*corev1.Node, len(nodes))
	for i := range list {
		sorted[i] = list[i].node
	}
	return sorted
}

func (p *pass) finish() Decision {
	p.out.Ledger = p.closeLedger()
	p.out.Busy = p.out.Busy || len(p.out.Ledger.Grants) > 0
	p.out.Nodes = make([]NodeView, len(p.nodes))
	for i, n := range p.nodes {
		p.out.Nodes[i] = NodeView{Node: n.ref(), NodeFacts: p.facts(n), Finished: n.finished}
		n.shown = p.out.Nodes[i].NodeFacts
	}
	for _, pol := range p.policies {
		p.out.Policies = append(p.out.Policies, PolicyView{Name: pol.Name, Status: p.policyStatus(pol), Paused: pol.Spec.Paused, Schedule: pol.moment})
	}
	return p.out
}

func (p *pass) tell(about bus.Topic, event bus.Event) {
	p.out.Events = append(p.out.Events, Event{About: about, Event: event})
}

func (p *pass) tellGrant(g *v1.Grant, reason, message string) {
	p.tell(grantTopic(g), bus.Event{Reason: reason, Message: message, Grant: g.ID, Policy: g.Policy})
}

func (p *pass) warnGrant(g *v1.Grant, cause v1.Cause) {
	p.tell(grantTopic(g), bus.Event{Reason: string(cause.Reason), Message: cause.Message, Grant: g.ID, Policy: g.Policy, Warning: true})
}

func (p *pass) tellPolicy(pol *policyState, reason, message string) {
	p.tell(bus.Topic{Policy: pol.Name}, bus.Event{Reason: reason, Message: message})
}

func (p *pass) warnPolicy(pol *policyState, reason, message string) {
	p.tell(bus.Topic{Policy: pol.Name}, bus.Event{Reason: reason, Message: message, Warning: true})
}

func grantTopic(g *v1.Grant) bus.Topic {
	return bus.Topic{Node: bus.Node{UID: string(g.NodeUID), Name: g.Node}}
}
