package planner

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// noteOutdatedCRD keeps the status writer's complaint about a CRD. Of several
// it keeps the same one in whatever order they come.
func (p *pass) noteOutdatedCRD(conditions []metav1.Condition) {
	if c := meta.FindStatusCondition(conditions, v1.ConditionCRDOutdated); c != nil && c.Message > p.outdatedCRD {
		p.outdatedCRD = c.Message
	}
}

// crdOutdated starts no node, since an old CRD may also have dropped what a
// user asked for. Nodes that are under way finish.
func crdOutdated(p *pass, _ *node) *status {
	if p.outdatedCRD == "" {
		return nil
	}
	return held(v1.PhaseBlocked, v1.ReasonCRDOutdated, "%s", p.outdatedCRD)
}
