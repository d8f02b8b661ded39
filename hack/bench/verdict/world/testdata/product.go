package world

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/marks"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	planner "github.com/refit-operator/refit/services/scheduler/plan"
	"github.com/refit-operator/refit/services/verifier"
)

// This file takes the place of ../product.go in the source tree of the last release.

type (
	input    = planner.Input
	decision = planner.Decision
	agent    = planner.Agent
	live     = planner.Live
	memo     = planner.Memo
)

const (
	scaleUnknown = 0
	// The release has neither of these.
	suspectCondition = "Suspect"
	suspicionLasts   = "SuspicionLasts"
)

var (
	plan     = planner.Plan
	cordoned = marks.Cordoned
	restored = marks.Restored
)

// The release's planner asks for no series and no troubled pods, and evicts only in a drain.
func seriesOf(*cluster.Pod) string { return "" }
func troubled(*cluster.Pod) bool   { return false }

func evicts(bus.Task, *v1.UpdateLedgerSpec, *cluster.Pod) bool { return false }

func marked(node *corev1.Node, want *bus.MarkTask) *corev1.Node {
	return marks.Idle(node, want.Pending, want.Unshield)
}

// dueToLeave follows the release's drainer, which does not export its order: pods with a budget go first.
func dueToLeave(pods []*cluster.Pod, budgets cluster.Budgets, began, now time.Time, task *bus.DrainTask) []*cluster.Pod {
	leaving := cluster.Drain{Began: began, Now: now}.Leaving(pods)
	if task.Quarantine {
		return where(leaving, func(p *cluster.Pod) bool { return !p.Ready })
	}
	if budgeted := func(p *cluster.Pod) bool { return len(budgets.Covering(p)) > 0 }; slices.ContainsFunc(leaving, budgeted) {
		return where(leaving, budgeted)
	}
	return leaving
}

func judge(j verifier.Judge, node bus.Node, task bus.Task) (bus.Result, error) {
	return j.Pass(context.Background(), node, task)
}
