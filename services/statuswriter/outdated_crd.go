package statuswriter

import (
	"fmt"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The scheduler resends a status for as long as its object reports an outdated CRD. Copies beyond this
// rate are dropped until the CRD is fixed.
const (
	refusalsPerSecond = 1
	refusalBurst      = 50
	maxRefusalBytes   = 500
)

var (
	unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)
	listIndex    = regexp.MustCompile(`\[\d+\]`)
)

// outdatedCRDCondition turns the API server's answer into a condition, if a CRD is the cause.
func outdatedCRDCondition(resource string, err error) (_ metav1.Condition, refused bool) {
	if !apierrors.IsBadRequest(err) && !apierrors.IsInvalid(err) {
		return metav1.Condition{}, false
	}
	var fields []string
	for _, match := range unknownField.FindAllStringSubmatch(err.Error(), -1) {
		fields = append(fields, listIndex.ReplaceAllString(match[1], "[]"))
	}
	problem := "refuses the status: " + bus.CleanText(err.Error(), maxRefusalBytes)
	if len(fields) > 0 {
		problem = "lacks " + text.List(fields)
	}
	return metav1.Condition{
		Type: v1.ConditionCRDOutdated, Status: metav1.ConditionTrue, Reason: string(v1.ReasonCRDOutdated),
		Message: fmt.Sprintf("No node starts until you apply the CRDs of this release of Refit. CRD %s.%s %s", resource, v1.SchemeGroupVersion.Group, problem),
	}, true
}

// statusWrite is one write of a status of type S.
type statusWrite[S any] struct {
	resource     string
	generation   int64
	stored, next S
	conditions   func(*S) *[]metav1.Condition
	update       func(S, metav1.UpdateOptions) error
}

// run stores the next status. If the CRD refuses that, it stores as much as
// fits, with a condition that says what is wrong.
func (s statusWrite[S]) run(w *writer) error {
	before := meta.FindStatusCondition(*s.conditions(&s.stored), v1.ConditionCRDOutdated)
	if before != nil && w.refusals.Tokens() < 1 {
		return nil
	}
	err := s.update(s.next, metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: strict})
	condition, refused := outdatedCRDCondition(s.resource, err)
	if !refused {
		return err
	}
	w.refusals.Allow()
	w.env.Log.Warn("the CRD of "+s.resource+" is outdated", "error", err)
	if condition.ObservedGeneration = s.generation; before != nil {
		condition.LastTransitionTime = before.LastTransitionTime
	}
	// A missing field is left out. A value that the CRD does not allow leaves only the stored status.
	for _, status := range []S{s.next, s.stored} {
		conditions := s.conditions(&status)
		*conditions = slices.Clone(*conditions)
		meta.SetStatusCondition(conditions, condition)
		if err = s.update(status, metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationIgnore}); !apierrors.IsInvalid(err) {
			break
		}
	}
	return err
}
