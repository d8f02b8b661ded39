// Package kured converts kured's settings into an UpdatePolicy and Refit's values. Helm values are
// first turned into the pod that the chart would create, so that every kind of input takes the same
// path. It does no I/O.
package kured

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// conversion is one import: kured's pod and flags, and the Result that is built from them.
type conversion struct {
	importer.Result
	settings
	now time.Time

	// annotations are the DaemonSet's.
	annotations map[string]string
	pod         corev1.PodSpec
	container   corev1.Container
	pool        importer.Pool
}

// Import gives the policy and the values that do what kured did.
func Import(in importer.Input) (importer.Result, error) {
	in, err := in.ForChart("kured")
	if err != nil {
		return importer.Result{}, err
	}
	conv := &conversion{
		settings: settings{values: map[string][]string{}, hidden: map[string]string{}},
		now:      in.Now,
		pool:     importer.Pool{Name: "default", Driver: "sentinel"},
	}
	read := conv.readWorkloads
	if in.Values != nil {
		read = conv.readChart
	}
	if err := read(in); err != nil {
		return importer.Result{}, err
	}
	for _, step := range []func() error{conv.readFlags, conv.schedule, conv.placement, conv.drain, conv.nodeLabels, conv.alerts, conv.sentinel, conv.reboot} {
		if err := step(); err != nil {
			return importer.Result{}, err
		}
	}
	conv.budget()
	conv.lock()
	conv.notifications()
	conv.visibility()
	conv.Values.Agent.Pools = []importer.Pool{conv.pool}
	// Sorted, so that the output does not depend on the order of the input.
	slices.SortStableFunc(conv.Notes, func(a, b importer.Note) int { return strings.Compare(a.Subject, b.Subject) })
	return conv.Result, nil
}

// noteUsed adds a note on each of the flags that has a value.
func (conv *conversion) noteUsed(kind importer.NoteKind, note string, names ...string) {
	for _, name := range names {
		if conv.used(name) {
			conv.Note(kind, "--"+name, "%s", note)
		}
	}
}

// optionalDuration writes a duration for Refit. To kured, one that is not above zero means none.
func optionalDuration(d time.Duration) v1.Duration {
	if d <= 0 {
		return ""
	}
	return v1.Duration(text.Duration(max(d, time.Millisecond)))
}
