package planner

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// fleet is what one call of Plan knows. The ledger is taken apart into its nodes
// and policies at the start, and put together again at the end.
//
// A function that takes only a fleet is a question: it sends nothing and leaves
// the ledger alone. Whatever acts also takes an output.
type fleet struct {
	Input
	clock clock
	index index

	// nodes and policies are sorted by name.
	nodes         []*node
	policies      []*policyState
	sharedBudgets []*sharedBudget
	// requests are the MaintenanceRequests, oldest first.
	requests []*request
	// controlPlane lists the nodes that run etcd or an API server.
	controlPlane []*node
	// groups has the patch sets, and series those that some node takes, in the order of their first node.
	groups map[string]*setGroup
	series []*setSeries

	// These are the parts of the ledger that belong to no one node or policy.
	steering  *steering.State
	deleted   []v1.PolicyRecord
	sequences []*hookSequence
	bars      []v1.Bar
	firstSeen map[firstSeenKey]metav1.Time
	size      ledgerSize

	// ledgerInDoubt is set while a Node seems to carry a grant that the ledger lacks, or the reverse. No budget can be trusted then.
	ledgerInDoubt bool
	// outdatedCRD, if set, says which CRD is older than the status writer.
	outdatedCRD string
}

func readFleet(in Input, out *output) *fleet {
	f := &fleet{Input: in, clock: clock{now: in.Now, outage: in.Outage}, firstSeen: map[firstSeenKey]metav1.Time{}, groups: map[string]*setGroup{}}
	f.Pods, f.index = readPodsOnce(in.Pods), newIndex(f)
	f.steering = readSteering(f, in.Overrides, in.Policies)
	f.readPolicies()
	f.readPatchSets()
	f.readNodes()
	f.attachHolds()
	f.findControlPlane()
	f.readSharedBudgets()
	f.readRequests()
	f.readLedger(out)
	f.countSharedBudgets()
	return f
}

func (f *fleet) readPolicies() {
	for _, object := range f.Policies {
		pol := readPolicy(f, object, f.steering)
		f.noteOutdatedCRD(object.Status.Conditions)
		f.policies, f.index.policies[pol.Name] = append(f.policies, pol), pol
	}
	slices.SortFunc(f.policies, func(a, b *policyState) int { return cmp.Compare(a.Name, b.Name) })
}

func (f *fleet) readNodes() {
	nodes := make([]node, len(f.Nodes))
	f.nodes = make([]*node, len(f.Nodes))
	for i, object := range sortedByName(f.Nodes) {
		n := &nodes[i]
		n.read(f, object)
		f.nodes[i], f.index.nodesByUID[n.UID], f.index.nodes[n.Name] = n, n, n
	}
	for _, update := range f.NodeUpdates {
		if n := f.index.nodes[update.Name]; n != nil && update.IsFor(n.UID) {
			n.requests, n.shown, n.previous = update.Spec, update.Status.NodeFacts, &update.Status.NodeFacts
			last := lastUpdate(update.Status.History)
			n.lastUpdateBegan, n.lastUpdated, n.lastUpdatedTo = last.Started.Time, last.Finished.Time, last.Target
			f.noteOutdatedCRD(update.Status.Conditions)
		}
	}
	for i := range f.Previous {
		if n := f.index.nodesByUID[types.UID(f.Previous[i].Node.UID)]; n != nil {
			n.previous = &f.Previous[i].NodeFacts
		}
	}
}

// noteOutdatedCRD keeps the status writer's complaint about a CRD. Of several
// it keeps the same one, in whatever order they come.
func (f *fleet) noteOutdatedCRD(conditions []metav1.Condition) {
	if c := meta.FindStatusCondition(conditions, v1.ConditionCRDOutdated); c != nil && c.Message > f.outdatedCRD {
		f.outdatedCRD = c.Message
	}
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
