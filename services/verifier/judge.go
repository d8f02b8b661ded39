package verifier

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/services/tasks"
)

// Judge answers verify and settle tasks. It reads nothing but its fields.
type Judge struct {
	// Node and Pods are caches.
	Node func(name string) *corev1.Node
	Pods cluster.Pods
	// Wanted says whether a DaemonSet still exists and wants a pod on the node.
	Wanted func(ctx context.Context, daemonSet string, node *corev1.Node) (bool, error)
	// Desired says how many pods a workload wants, or ScaleUnknown.
	Desired func(ctx context.Context, workload string) (int32, error)
}

// Reconcile is the verifier's tasks.ReconcileFunc for those two steps.
func (j Judge) Reconcile(ctx context.Context, ref bus.Node, task bus.Task) (bus.Result, error) {
	switch {
	case task.Step == bus.StepVerify && task.Verify != nil:
		node := j.Node(ref.Name)
		if node == nil || string(node.UID) != ref.UID {
			return bus.Result{}, tasks.ErrObsolete
		}
		return judgeNode(*task.Verify, node, j.Pods, func(daemonSet string) (bool, error) { return j.Wanted(ctx, daemonSet, node) })
	case task.Step == bus.StepSettle && task.Settle != nil:
		return judgeWorkloads(task.Settle.Workloads, j.Pods, func(workload string) (int32, error) { return j.Desired(ctx, workload) })
	default:
		return bus.Result{}, tasks.ErrObsolete
	}
}
