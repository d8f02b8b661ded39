package verdict

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Facts is all that a verdict depends on.
type Facts struct {
	// Suspects and Incidents are those of the last verdict.
	Suspects  []v1.Suspect
	Incidents []v1.Incident
	// Began is when the rollout began.
	Began time.Time
	// Updated is how many nodes the rollout has updated.
	Updated int32
	// Workloads are those that ran on the rollout's drained nodes, as healthy as they were before.
	Workloads []v1.WorkloadBaseline
	Pods      cluster.Pods
	Cluster   Cluster
	// Down lists the nodes that were well after their update, and are not now.
	Down []DownNode
	// Gates is nil unless the gates that are part of the proof are being asked.
	Gates *Gates

	// ReadyWithin is how long a new pod may be unready before it counts as failing.
	ReadyWithin time.Duration
	// SoakLength also sets how patient the verdict is with a failure.
	SoakLength time.Duration
	// Soak is nil if the release needs no proof. It can still be found bad.
	Soak *Soak
	// Proven is set once the soak has passed.
	Proven bool
	// Bad is set once the policy has halted on a bad release.
	Bad bool
	// Paused allows no eviction, and MayDisturb that of a ready pod.
	Paused, MayDisturb bool
	Clock              Clock
}

// Cluster answers the questions that are too costly to answer before they come up.
type Cluster interface {
	Node(name string) Node
	// Nodes lists those of the policy.
	Nodes() []Node
	// HasOldNode reports whether any node that does not run the release takes pods.
	HasOldNode() bool
	// Tied reports whether a pod's replacement could run only on the same node.
	Tied(pod *cluster.Pod) bool
	// Evictable reports whether a drain would evict the pod now.
	Evictable(pod *cluster.Pod) bool
	// Steered reports whether the nodes' taints already send new pods that way.
	Steered(steering Steering) bool
}

// Node is what a node's pods can show.
type Node struct {
	Name string
	Kind NodeKind
	// Type is its instance type, if it has one.
	Type string
	// Since is when its update began. It is zero if it joined on the release.
	Since time.Time
}

// NodeKind says whether a node runs the release.
type NodeKind int

// The kinds of node.
const (
	// Ignored is a node that is down, or whose pods its own reboot has upset.
	Ignored NodeKind = iota
	Old
	Updated
)

// DownNode is an updated node that fails.
type DownNode struct {
	Node
	Symptom v1.Symptom
	Detail  string
}

// Gates is the verifier's answer. Both fields are unset while there is none.
type Gates struct {
	Open bool
	// Closed says which gate is closed, and why.
	Closed string
}

// Soak is how far the proof of a release has come.
type Soak struct {
	// Since is nil until the soak has begun.
	Since *metav1.Time
	// CanariesBack is set once all canaries are back in service.
	CanariesBack bool
	// PodsMoving is set while a witness's pods have yet to find their nodes.
	PodsMoving bool
}

// Clock answers questions about time. The caller learns from them when to ask for a new verdict.
type Clock interface {
	// Stamp is now, as the ledger stores it.
	Stamp() metav1.Time
	Reached(t time.Time) bool
	// TimedOut leaves out the time for which Refit itself was down.
	TimedOut(since time.Time, limit time.Duration) bool
}
