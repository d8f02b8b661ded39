package brupop

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

// size is the smallest requests and limits that an import gives a kind of pod. brupop's own are too
// small for Refit: its agent's limit is 10m of CPU and 50Mi.
type size struct {
	pods string
	// requests are Refit's defaults, which any resources in the values replace as a whole.
	requests, limits corev1.ResourceList
}

var (
	agentSize   = size{"agent", amounts("5m", "32Mi"), amounts("100m", "128Mi")}
	serviceSize = size{"scheduler, drainer, verifier, status writer and integrator", amounts("10m", "64Mi"), amounts("100m", "512Mi")}
	busSize     = size{"bus", amounts("10m", "128Mi"), amounts("100m", "1Gi")}
)

func amounts(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// fit keeps the requests and limits that are large enough, and notes the others.
func (s size) fit(r *importer.Result, w workload) corev1.ResourceRequirements {
	fitted := corev1.ResourceRequirements{Requests: maps.Clone(s.requests), Limits: corev1.ResourceList{}}
	var changes []string
	own := false
	for _, name := range slices.Sorted(maps.Keys(w.resources.Requests)) {
		switch has, least := w.resources.Requests[name], s.requests[name]; has.Cmp(least) {
		case -1:
			changes = append(changes, fmt.Sprintf("the %s request rises from %s to %s", name, &has, &least))
		case 1:
			fitted.Requests[name], own = has, true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.resources.Limits)) {
		if has, least := w.resources.Limits[name], s.limits[name]; has.Cmp(least) < 0 {
			changes = append(changes, fmt.Sprintf("the %s limit of %s is left out, being under %s", name, &has, &least))
		} else {
			fitted.Limits[name], own = has, true
		}
	}
	if changes != nil {
		r.Note(importer.Differs, w.resourcesName, "For Refit's %s, %s", s.pods, strings.Join(changes, "; "))
	}
	if !own {
		return corev1.ResourceRequirements{}
	}
	return fitted
}
