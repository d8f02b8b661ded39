package planner

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	"github.com/refit-operator/refit/internal/planner/verdict"
	"github.com/refit-operator/refit/internal/promotion"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// index holds the lookups, and the answers that are too costly to work out for
// each node. Nothing in it is a rule, and nothing in it is stored.
type index struct {
	fleet *fleet
	memo  *Memo

	nodes      map[string]*node
	nodesByUID map[types.UID]*node
	policies   map[string]*policyState

	// These are worked out when first needed.
	versions       version.Order
	sharedVersions sharedVersions
	newerOffers    map[offerKey]offers
	workloads      map[string]*workload
	// evictions counts, by disruption budget, the ready pods that nodes in flight are about to lose.
	evictions map[*cluster.Budget]int32
	down      map[*policyState][]*node
	// updates has an entry for each Node, which is nil if that has no NodeUpdate.
	updates     map[string]*v1.NodeUpdate
	room        int32
	homelessIn  map[*policyState]*status
	promotions  map[promotionKey]*promotion.Refusal
	versionLack versionLack
}

// rolloutIndex is one rollout's part of the index. The rollout holds it, which spares each waiting node a lookup.
type rolloutIndex struct {
	sharedVersions           sharedVersions
	provable, runsDaemonSets *bool
	// inFlight counts the rollout's grants. It is valid while the policy has countedAt-1 grants.
	inFlight, countedAt int
	described           []verdict.Node
	byName              map[string]verdict.Node
	types               map[string]typeProof
	suspicion           *v1.Cause
	// toldOfSuspicion counts the waiting nodes that show it.
	toldOfSuspicion int
	othersInstall   *bool
	// noWayBack is the warning about the patch set noWayBackOf.
	noWayBack   *string
	noWayBackOf string
}

func newIndex(f *fleet) index {
	memo := cmp.Or(f.Memo, &Memo{})
	memo.forgetUnused()
	return index{
		fleet: f, memo: memo,
		nodes: make(map[string]*node, len(f.Nodes)), nodesByUID: make(map[types.UID]*node, len(f.Nodes)), policies: map[string]*policyState{},
		versions: version.Order{}, newerOffers: map[offerKey]offers{}, workloads: map[string]*workload{}, down: map[*policyState][]*node{},
		homelessIn: map[*policyState]*status{}, promotions: map[promotionKey]*promotion.Refusal{},
	}
}

// nodeUpdateOf serves before the nodes have been read.
func (x *index) nodeUpdateOf(name string) (_ *v1.NodeUpdate, nodeExists bool) {
	if x.updates == nil {
		x.updates = make(map[string]*v1.NodeUpdate, len(x.fleet.Nodes))
		for _, n := range x.fleet.Nodes {
			x.updates[n.Name] = nil
		}
		for _, update := range x.fleet.NodeUpdates {
			if _, exists := x.updates[update.Name]; exists {
				x.updates[update.Name] = update
			}
		}
	}
	update, exists := x.updates[name]
	return update, exists
}

// inFlight counts a rollout's grants.
func (*index) inFlight(pol *policyState, r *rollout) int {
	if r.index.countedAt != pol.budget.granted+1 {
		r.index.inFlight, r.index.countedAt = len(r.grants(pol)), pol.budget.granted+1
	}
	return r.index.inFlight
}

// provable remembers canBeProven.
func (x *index) provable(r *rollout) bool {
	if r.index.provable == nil {
		r.index.provable = new(canBeProven(x.fleet, r))
	}
	return *r.index.provable
}

// downWithoutGrant remembers nodesDownWithoutGrant, less the nodes that are being removed.
func (x *index) downWithoutGrant(pol *policyState) []*node {
	down, known := x.down[pol]
	if !known {
		down = slices.DeleteFunc(pol.nodesDownWithoutGrant(), func(n *node) bool { return nodeLeaving(x.fleet, n) != nil })
		x.down[pol] = down
	}
	return down
}

// homeless remembers homelessPods.
func (x *index) homeless(pol *policyState) *status {
	why, known := x.homelessIn[pol]
	if !known {
		why = homelessPods(x.fleet, pol)
		x.homelessIn[pol] = why
	}
	return why
}

// nodesForPods counts the nodes that can take pods, or will once Refit is done with them.
func (x *index) nodesForPods() int32 {
	if x.room == 0 {
		for _, n := range x.fleet.nodes {
			if !n.downWithoutGrant() {
				x.room++
			}
		}
	}
	return x.room
}

// Memo saves a call of Plan from parsing the annotations that the last one parsed.
// It serves one call at a time. Its zero value is ready for use.
type Memo struct {
	last, now map[types.UID]annotations
	packageMemo
	complianceMemo
}

// annotations are Refit's on one Node, and what they say.
type annotations struct {
	grantText, marksText string
	// grant is read-only.
	grant         *v1.Grant
	shielded      bool
	shieldedSince time.Time
}

// forgetUnused drops the Nodes that the last call of Plan did not ask about.
func (m *Memo) forgetUnused() {
	m.last, m.now = m.now, make(map[types.UID]annotations, len(m.now))
	m.packageMemo.forgetUnused()
	m.complianceMemo.forgetUnused()
}

func (m *Memo) annotationsOn(node *corev1.Node) annotations {
	next := annotations{grantText: node.Annotations[v1.GrantAnnotation], marksText: node.Annotations[v1.MarksAnnotation]}
	if next == (annotations{}) {
		return next
	}
	if last := m.last[node.UID]; last.grantText == next.grantText && last.marksText == next.marksText {
		next = last
	} else if next.grant = cluster.GrantOn(node); next.grant == nil {
		next.shieldedSince, next.shielded = nodestate.ShieldedSince(node)
	}
	m.now[node.UID] = next
	return next
}
