// Package verifier checks that a node is healthy after its update, that its workloads have recovered,
// and that a policy's gates are open.
//
// It consumes gate, verify and settle tasks, and publishes their results. It reads from the API
// server, and writes only the ConfigMap refit-gate-urls.
package verifier

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/internal/worker"
	"github.com/refit-operator/refit/services/tasks"
	"github.com/refit-operator/refit/services/verifier/gatecheck"
)

type verifier struct {
	env   *service.Env
	judge Judge
	gates *gatecheck.Checker
}

// Run is the verifier service.
func Run(ctx context.Context, env *service.Env) error {
	caches := informer.NewSet(env)
	nodes, pods := caches.WatchNodes(), caches.WatchPods()
	v := &verifier{env: env, gates: gatecheck.New(env, caches)}
	v.judge = Judge{Node: nodes.Get, Pods: pods, Wanted: v.wanted, Desired: v.desired}
	w := worker.New(env, caches, v.reconcile)

	nodes.OnChange(func(before, after *corev1.Node) { w.NodeChanged(cmp.Or(after, before).Name) })
	pods.OnChange(func(before, after *cluster.Pod) {
		pod := cmp.Or(after, before)
		w.NodeChanged(pod.Node)
		w.Changed(func(task bus.Task) bool {
			return task.Settle != nil && slices.ContainsFunc(task.Settle.Workloads, func(w bus.WorkloadSeen) bool { return w.Name == pod.Workload })
		})
	})
	return caches.Run(ctx, w.Run, v.gates.Run)
}

func (v *verifier) reconcile(ctx context.Context, ref bus.Node, task bus.Task) (bus.Result, error) {
	if task.Step == bus.StepGate && task.Gate != nil {
		// The gate checker publishes the result later, so the worker can drop the task.
		v.gates.Ask(ref, task.Ticket, *task.Gate)
		return bus.Result{}, tasks.ErrObsolete
	}
	return v.judge.Reconcile(ctx, ref, task)
}

func (v *verifier) wanted(ctx context.Context, daemonSet string, node *corev1.Node) (bool, error) {
	namespace, name, _ := strings.Cut(daemonSet, "/")
	ds, err := v.env.Kube.AppsV1().DaemonSets(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("cannot read DaemonSet %s: %w", daemonSet, err)
	}
	return wants(ds, node), nil
}

// desired reads how many pods a workload wants. It is 0 for one that is gone.
func (v *verifier) desired(ctx context.Context, workload string) (int32, error) {
	kind, key, _ := strings.Cut(workload, "/")
	namespace, name, _ := strings.Cut(key, "/")
	var (
		apps  = v.env.Kube.AppsV1()
		scale *autoscalingv1.Scale
		err   error
	)
	switch kind {
	case "Deployment":
		scale, err = apps.Deployments(namespace).GetScale(ctx, name, metav1.GetOptions{})
	case "StatefulSet":
		scale, err = apps.StatefulSets(namespace).GetScale(ctx, name, metav1.GetOptions{})
	case "ReplicaSet":
		scale, err = apps.ReplicaSets(namespace).GetScale(ctx, name, metav1.GetOptions{})
	default:
		return ScaleUnknown, nil
	}
	if apierrors.IsNotFound(err) {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("cannot read the scale of %s: %w", cluster.DescribeWorkload(workload), err)
	}
	return scale.Spec.Replicas, nil
}
