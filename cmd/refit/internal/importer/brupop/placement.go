package brupop

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

const ownPriorityClass = "brupop-controller-high-priority"

// placeAgent also chooses the policy's nodes, because brupop updated those that ran its agent.
func placeAgent(r *importer.Result, w workload) {
	name := cmp.Or(w.placementName, "agent")
	pool := importer.Pool{Name: "bottlerocket", Driver: "bottlerocket", Placement: w.placement}
	pool.NodeSelector = with(pool.NodeSelector, optInLabel, optInValue)
	pool.Affinity = ownAffinity(pool.Affinity, optInLabel)
	r.Policy.NodeSelector = &metav1.LabelSelector{MatchLabels: maps.Clone(pool.NodeSelector)}
	expressions, exact := selectorOf(pool.Affinity)
	r.Policy.NodeSelector.MatchExpressions = expressions
	if !exact {
		r.Note(importer.ToDo, name, "A policy cannot hold its node affinity, so only the agent pool has it. Labelled nodes outside it get no agent and are not updated: narrow spec.nodeSelector to leave them out")
	}
	if len(pool.Tolerations) == 0 {
		r.Note(importer.Differs, name, "With no tolerations brupop left out tainted nodes. Refit's agent tolerates every taint, so it updates each labelled node")
	}
	r.Values.Agent = importer.Agent{
		Pools:             []importer.Pool{pool},
		PriorityClassName: priorityClass(r, w),
		Resources:         agentSize.fit(r, w),
	}
}

func placeServices(r *importer.Result, w workload) {
	service := importer.Service{Placement: w.placement, PriorityClassName: priorityClass(r, w)}
	// The chart's empty defaults would print as an empty block for each service.
	if len(service.NodeSelector)+len(service.Tolerations) == 0 {
		service.NodeSelector, service.Tolerations = nil, nil
	}
	service.Affinity = ownAffinity(service.Affinity, "")
	if a := service.Affinity; a != nil && (a.PodAffinity != nil || a.PodAntiAffinity != nil) {
		r.Note(importer.ToDo, w.placementName, "Its pod affinity now holds for six pods, which lack brupop's labels: check it in the values")
	}
	v := &r.Values
	service.Resources = serviceSize.fit(r, w)
	v.Scheduler, v.Drainer, v.Verifier, v.StatusWriter, v.Integrator = service, service, service, service, service
	service.Resources = busSize.fit(r, w)
	v.Bus = service
}

func priorityClass(r *importer.Result, w workload) string {
	if w.priorityClass == ownPriorityClass {
		r.Note(importer.Differs, w.placementName, "The priority class %s is removed with brupop, so Refit keeps its default", ownPriorityClass)
		return ""
	}
	return w.priorityClass
}

// ownAffinity returns what the user added to the chart's affinity, or nil. selected names a label that
// the node selector already requires to be optInValue.
func ownAffinity(affinity *corev1.Affinity, selected string) *corev1.Affinity {
	if affinity == nil {
		return nil
	}
	a := affinity.DeepCopy()
	if terms := requiredTerms(a); len(terms) == 1 {
		charts := map[string][]string{corev1.LabelOSStable: {"linux"}, corev1.LabelArchStable: {"amd64", "arm64"}, selected: {optInValue}}
		terms[0].MatchExpressions = slices.DeleteFunc(terms[0].MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return e.Operator == corev1.NodeSelectorOpIn && slices.Equal(e.Values, charts[e.Key])
		})
		if len(terms[0].MatchExpressions)+len(terms[0].MatchFields) == 0 {
			a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
		}
	}
	if a.NodeAffinity.Size() == 0 {
		a.NodeAffinity = nil
	}
	if a.PodAffinity.Size() == 0 {
		a.PodAffinity = nil
	}
	if a.PodAntiAffinity.Size() == 0 {
		a.PodAntiAffinity = nil
	}
	if *a == (corev1.Affinity{}) {
		return nil
	}
	return a
}

func requiredTerms(a *corev1.Affinity) []corev1.NodeSelectorTerm {
	if a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}

// selectorOf converts a node affinity into label requirements. exact is false if it has what a label
// selector cannot express: several terms, matchFields, Gt or Lt.
func selectorOf(a *corev1.Affinity) (expressions []metav1.LabelSelectorRequirement, exact bool) {
	terms := requiredTerms(a)
	if len(terms) != 1 {
		return nil, len(terms) == 0
	}
	exact = len(terms[0].MatchFields) == 0
	for _, e := range terms[0].MatchExpressions {
		if e.Operator == corev1.NodeSelectorOpGt || e.Operator == corev1.NodeSelectorOpLt {
			exact = false
			continue
		}
		expressions = append(expressions, metav1.LabelSelectorRequirement{Key: e.Key, Operator: metav1.LabelSelectorOperator(e.Operator), Values: e.Values})
	}
	return expressions, exact
}

// selectorKeys select Refit's pods, so the value podLabels refuses them.
var selectorKeys = []string{"app.kubernetes.io/name", "app.kubernetes.io/component", "refit.dev/agent-pool", "pod-template-hash"}

// podLabels returns the labels to carry over. It drops brupop's own, with which Refit's agents would
// be mistaken for brupop's.
func podLabels(r *importer.Result, subject string, labels map[string]string) (kept map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if slices.Contains(selectorKeys, key) {
			r.Note(importer.NoEquivalent, subject, "Refit sets the pod label %s itself", key)
		} else if key != componentLabel {
			kept = with(kept, key, labels[key])
		}
	}
	return kept
}

// with returns a copy of labels, which may be nil, with one more.
func with(labels map[string]string, key, value string) map[string]string {
	more := map[string]string{}
	maps.Copy(more, labels)
	more[key] = value
	return more
}
