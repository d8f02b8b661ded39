package planner

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// silenceLimit is three missed heartbeats.
	silenceLimit = 3*bus.HeartbeatInterval + 15*time.Second
	// reconnectGrace is how long agents get to find a new bus before their silence shows.
	reconnectGrace = 2 * time.Minute
)

// node is a Node with all that is known about it.
type node struct {
	*corev1.Node
	// These are read from the Node once, since reaching into its maps is most of Plan's time.
	ready, controlPlane, excluded bool
	// impaired is set if a condition or a start-up taint keeps pods off it.
	impaired  bool
	leftovers []cluster.Leftover
	// annotated is the grant in the Node's annotation, or nil.
	annotated *v1.Grant
	// badAnnotation is set if that annotation is there, but holds no grant.
	badAnnotation bool
	// shielded is set if Refit keeps autoscalers from removing the restored node, as it has since shieldedSince.
	shielded      bool
	shieldedSince time.Time
	// domain is its value of its policy's topology key.
	domain string

	// requests is the spec of its NodeUpdate, and shown is the status.
	requests v1.NodeUpdateSpec
	shown    v1.NodeFacts
	// previous is the status that the last call of Plan gave it, or else shown.
	previous *v1.NodeFacts
	// holds are the overrides that hold it.
	holds steering.Overrides
	// lastUpdated is when the last update in its history ended, and lastUpdateBegan when it began. Both are zero if there is none.
	lastUpdated, lastUpdateBegan time.Time
	lastUpdatedTo                string
	// agent is the state of the Node's current boot, or nil if the agent is absent.
	agent *Agent
	// packages is nil unless that agent patches the host with a package manager.
	packages *packageHost
	// policies are those that select it.
	policies      []*policyState
	sharedBudgets []*sharedBudget
	// maintenance has the MaintenanceRequests that name it, oldest first.
	maintenance []*request
	// pin is the version that its policy's pin means for it. A release of Amazon Linux means the newest set of that release.
	pin string

	// These are its part of the ledger.
	grant   *v1.Grant
	backoff *v1.Backoff
	handled v1.NodeRequests

	// candidates are the versions that it could take, best first.
	candidates []string
	rollout    *rollout
	// newest is the newest version that a host without packages lacks, whether or not it may take it.
	newest   string
	standing standing
	// turn is the turn that it needs, or nil.
	turn   *turn
	status status
	// finished is the attempt that this call of Plan has ended, if any.
	finished *v1.Attempt
	// advanced is set once the engine has run its grant in this call of Plan.
	advanced bool
}

// noFacts is read-only.
var noFacts = &v1.NodeFacts{}

func (n *node) read(f *fleet, object *corev1.Node) {
	own := f.index.memo.annotationsOn(object)
	n.Node, n.annotated, n.shielded, n.shieldedSince = object, own.grant, own.shielded, own.shieldedSince
	n.previous = noFacts
	n.ready, n.controlPlane, n.excluded = cluster.NodeReady(object), hasControlPlaneRole(object.Labels), exclusion(object) != nil
	n.leftovers, n.badAnnotation = cluster.LeftByPeer(object), own.grant == nil && nodestate.HasLeftoverAnnotation(object)
	n.impaired = len(cluster.ConditionsAgainstPods(object)) > 0

	// Only the boot that the Node's status names counts. States of other boots are old, or ahead of the kubelet.
	boots := f.Agents[n.UID]
	for i := range boots {
		if boots[i].BootID == n.bootID() && !f.clock.Reached(boots[i].Heard.Add(silenceLimit)) {
			n.agent = &boots[i]
		}
	}
	for _, pol := range f.policies {
		if !n.excluded && pol.rules.Selector.Matches(labels.Set(n.Labels)) {
			n.policies, pol.nodes = append(n.policies, pol), append(pol.nodes, n)
		}
	}
	if pol := n.policy(); pol != nil {
		if n.pin = pol.rules.Pin; pol.Spec.Budget.TopologyKey != "" {
			n.domain = n.Labels[pol.Spec.Budget.TopologyKey]
		}
	}
	if n.agent != nil && n.agent.Packages != nil && n.agent.Host.Versioned {
		n.readPackages(f)
	}
}

// lastUpdate is empty if the history has none.
func lastUpdate(history []v1.Attempt) v1.Attempt {
	for i := range history {
		if history[i].Reason == v1.ReasonUpdated {
			return history[i]
		}
	}
	return v1.Attempt{}
}

func (n *node) ref() bus.Node { return bus.Node{UID: string(n.UID), Name: n.Name} }

func (n *node) bootID() string { return n.Status.NodeInfo.BootID }

// cordonedFor reports whether the drainer has cordoned and annotated the Node for this grant.
func (n *node) cordonedFor(g *v1.Grant) bool { return n.annotated != nil && n.annotated.ID == g.ID }

func (n *node) hasPurpose(purpose v1.Purpose) bool {
	return n.grant != nil && n.grant.Purpose == purpose
}

// policy is the one policy that covers the node, or nil.
func (n *node) policy() *policyState {
	if len(n.policies) != 1 {
		return nil
	}
	return n.policies[0]
}

// version is the running version or, without an agent, the last one shown.
func (n *node) version() string {
	if n.agent == nil || n.agent.Host.Version == "" {
		return n.shown.Version
	}
	return n.agent.Host.Version
}

// checked reports whether the agent knows what the host needs.
func (n *node) checked() bool {
	return n.agent != nil && (n.agent.Check.Result == bus.CheckCurrent || n.agent.Check.Result == bus.CheckWanted)
}

// staging is how far the agent is with downloading this target.
func (n *node) staging(target string) bus.Stage {
	if n.agent == nil || n.agent.Stage.Target != target {
		return bus.Stage{}
	}
	return n.agent.Stage
}

// reconnecting reports whether an absent agent may just not have found the bus yet.
func reconnecting(f *fleet, n *node) bool {
	return len(f.Agents[n.UID]) == 0 && !f.clock.Reached(f.Listening.Add(reconnectGrace))
}
