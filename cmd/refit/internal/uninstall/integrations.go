package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// owedHooks lists the closing hooks that have yet to undo what an opening hook did.
func owedHooks(hooks []v1.HookRun) []v1.HookRun {
	if !slices.ContainsFunc(hooks, func(h v1.HookRun) bool { return h.Runs > 0 }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(hooks), func(h v1.HookRun) bool {
		return !h.At.Closes() || h.State == v1.HookPassed || h.State == v1.HookFailed
	})
}

// warnOfOwedHooks tells of what only a person can undo now, such as Ceph's noout.
func (u *uninstaller) warnOfOwedHooks(ctx context.Context) error {
	ledger, err := u.readLedger(ctx)
	sequences := ledger.HookSequences
	for _, g := range ledger.Grants {
		sequences = append(sequences, g.HookSequence())
	}
	for _, s := range sequences {
		for _, h := range owedHooks(s.Hooks) {
			u.note("Warning: the %s hook %s of policy %s will not run for %s; do its work by hand", h.At, h.Name, s.Policy, cmp.Or(s.Node, "the open rollout"))
		}
	}
	return err
}

// undoIntegrations removes what the integrator has made in other namespaces.
func (u *uninstaller) undoIntegrations(ctx context.Context) error {
	jobs, err := u.kube.BatchV1().Jobs("").List(ctx, metav1.ListOptions{LabelSelector: v1.GrantLabelKey + "," + v1.HookLabel})
	if err != nil {
		return fmt.Errorf("cannot list the hooks' Jobs: %w", err)
	}
	for i := range jobs.Items {
		if err := u.delete(ctx, jobKind, cache.MetaObjectToName(&jobs.Items[i])); err != nil {
			return err
		}
	}
	pods, err := u.kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: v1.GrantLabelKey})
	if err != nil {
		return fmt.Errorf("cannot list the surged and placeholder pods: %w", err)
	}
	for i := range pods.Items {
		switch pod := &pods.Items[i]; {
		case pod.DeletionTimestamp != nil:
		case cluster.SurgedFrom(pod) != nil:
			err = u.endSurge(ctx, pod)
		case pod.Labels[v1.PlaceholderLabel] != "":
			err = u.delete(ctx, podKind, cache.MetaObjectToName(pod))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *uninstaller) endSurge(ctx context.Context, surged *corev1.Pod) error {
	pods := u.kube.CoreV1().Pods(surged.Namespace)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pod, err := pods.Get(ctx, surged.Name, metav1.GetOptions{})
		if err != nil || cluster.SurgedFrom(pod) == nil {
			return err
		}
		if _, err = pods.Update(ctx, cluster.BackInReplicaSet(pod), metav1.UpdateOptions{}); err == nil {
			u.did("Put Pod %s/%s back into its ReplicaSet", pod.Namespace, pod.Name)
		}
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("cannot put pod %s/%s back into its ReplicaSet: %w", surged.Namespace, surged.Name, err)
	}
	return nil
}
