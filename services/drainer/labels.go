package drainer

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// labelsValue is the installation value that Refit's admission policy names when it refuses a label.
const labelsValue = "admissionPolicy.extraNodeLabels"

func refusedLabels(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), labelsValue)
}

// patchRelabelled writes the first of the choices that the API server accepts. They differ only in
// labels: a refused label must not keep a node cordoned.
func (d *Drainer) patchRelabelled(ctx context.Context, ref bus.Node, task bus.Task, read *corev1.Node, choices ...*corev1.Node) error {
	var refusal error
	for _, next := range slices.CompactFunc(choices, func(a, b *corev1.Node) bool { return maps.Equal(a.Labels, b.Labels) }) {
		err := d.patchNode(ctx, read, next)
		if err == nil && refusal != nil {
			d.warn(ref, task, string(v1.ReasonLabelsRefused),
				"The node is back in service without all of its nodeLabels; check the installation value "+labelsValue+": "+bus.CleanText(refusal.Error(), maxRefusalBytes))
		}
		if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
			return err
		}
		refusal = err
	}
	return refusal
}
