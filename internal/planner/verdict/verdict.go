// Package verdict judges a release by how pods fare on the nodes that run it.
// Facts go in and a verdict comes out: it does no I/O, and changes no ledger.
package verdict

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Facts is all that a verdict depends on.
type Facts struct {
	// Workloads are those that the rollout's drains moved, as healthy as they were before.
	Workloads []v1.WorkloadBaseline
	Pods      cluster.Pods
	// NodeKind says what the pods on a node can show.
	NodeKind func(node string) NodeKind
	// ReadyWithin is how long a pod may be unready before it counts as failing.
	ReadyWithin time.Duration
	// Soak is nil if the release needs no proof. It can still be found bad.
	Soak  *Soak
	Clock Clock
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

// Soak is how far the proof of a release has come.
type Soak struct {
	Length time.Duration
	// Since is nil until the soak has begun.
	Since *metav1.Time
	// CanariesBack is set once all canaries are back in service.
	CanariesBack bool
	// PodsMoving is set while a witness's pods have yet to find their nodes.
	PodsMoving bool
}

// Clock answers questions about time. The caller learns from them when to ask for a new verdict.
type Clock interface {
	Reached(t time.Time) bool
	// TimedOut leaves out the time for which Refit itself was down.
	TimedOut(since time.Time, limit time.Duration) bool
}

// Finding is what follows from the evidence.
type Finding int

// The findings.
const (
	// Unchanged means that nothing new is known.
	Unchanged Finding = iota
	// NoEvidence means that no moved pod is ready on an updated node, so a soak must begin again.
	NoEvidence
	SoakBegins
	Proven
	// Bad means that pods fail on updated nodes, and not on the others.
	Bad
)

// Verdict is a finding, with the evidence for it.
type Verdict struct {
	Finding Finding
	Evidence
}

// Judge gives the verdict on one release.
func Judge(facts Facts) Verdict {
	evidence := gather(facts)
	return Verdict{Finding: find(evidence, facts.Soak, facts.Clock), Evidence: evidence}
}

func find(evidence Evidence, soak *Soak, clock Clock) Finding {
	switch {
	case len(evidence.Failing) > 0:
		return Bad
	case soak == nil:
		return Unchanged
	case !evidence.AnyReady:
		return NoEvidence
	case evidence.Starting > 0 || !soak.CanariesBack:
		return Unchanged
	case soak.Since == nil && !soak.PodsMoving:
		return SoakBegins
	// Stored times are rounded down to the second.
	case soak.Since != nil && clock.Reached(soak.Since.Add(time.Second+soak.Length)):
		return Proven
	default:
		return Unchanged
	}
}
