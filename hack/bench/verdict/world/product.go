package world

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/verifier"
)

// This file has all that the world uses of Refit and that the last release lacks, or names otherwise.
// To measure that release, testdata/product.go takes its place.

type (
	input    = planner.Input
	decision = planner.Decision
	agent    = planner.Agent
	live     = planner.Live
	memo     = planner.Memo
)

const (
	scaleUnknown     = verifier.ScaleUnknown
	suspectCondition = v1.PolicySuspect
	suspicionLasts   = bus.ReasonSuspicionLasts
)

var (
	plan         = planner.Plan
	cordoned     = nodestate.Cordoned
	restored     = nodestate.Restored
	troubled     = (*cluster.Pod).Troubled
	defaultDrain = policy.Default().Drain
)

func seriesOf(p *cluster.Pod) string { return p.Series }

func marked(node *corev1.Node, want *bus.MarkTask) *corev1.Node { return nodestate.Idle(node, *want) }

// evicts reports whether a task asks for a single pod's eviction, and the ledger allows it.
func evicts(task bus.Task, ledger *v1.UpdateLedgerSpec, p *cluster.Pod) bool {
	allows := func(r v1.Rollout) bool { return slices.Contains(r.Evictions, v1.Eviction{Node: p.Node, UID: p.UID}) }
	return task.Step == bus.StepEvict && slices.Contains(task.Evict.Pods, string(p.UID)) &&
		slices.ContainsFunc(ledger.Policies, func(record v1.PolicyRecord) bool { return slices.ContainsFunc(record.Rollouts, allows) })
}

// dueToLeave lists the pods that a drain evicts or awaits now.
func dueToLeave(pods []*cluster.Pod, budgets cluster.Budgets, began, now time.Time, task *bus.DrainTask) []*cluster.Pod {
	d := defaultDrain.At("", began, now)
	d.Overdue, d.Quarantine = task.Overdue, task.Quarantine
	return d.Next(pods, budgets).Pods
}

func judge(j verifier.Judge, node bus.Node, task bus.Task) (bus.Result, error) {
	return j.Reconcile(context.Background(), node, task)
}
