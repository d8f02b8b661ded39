package planner

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Memo spares a pass from parsing the annotations that the last one parsed. It
// serves one call of Plan at a time. Its zero value is ready for use.
type Memo struct{ last, now map[types.UID]annotations }

// annotations are Refit's on one Node, and what they say.
type annotations struct {
	grantText, marksText string
	// grant is read-only.
	grant         *v1.Grant
	shielded      bool
	shieldedSince time.Time
}

// turn begins a pass, and forgets the Nodes that the last one did not ask about.
func (m *Memo) turn() { m.last, m.now = m.now, make(map[types.UID]annotations, len(m.now)) }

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
