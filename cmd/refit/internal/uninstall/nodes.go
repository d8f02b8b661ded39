package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/refit-operator/refit/internal/nodestate"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (u *uninstaller) pause(ctx context.Context) error {
	client := u.refit.RefitV1().UpdatePolicies()
	policies, err := client.List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot list the policies: %w", err)
	}
	for _, policy := range policies.Items {
		if back := steering.Overrides(policy.Status.Overrides).NotEnded().Rollback(); back != nil {
			u.note("Warning: the rollback of policy %s is removed too. To keep it for a later installation, set spec.version.pin to %s and add %s to spec.version.deny",
				policy.Name, back.To, strings.Join(back.Versions, ", "))
		}
		if len(policy.Spec.Silences) > 0 {
			u.note("Any silence that policy %s still has in Alertmanager lapses by itself, after its lapsesAfter (5m by default)", policy.Name)
		}
		if err := u.pauseByOverride(ctx, &policy); err != nil {
			return err
		}
		if policy.Spec.Paused {
			continue
		}
		_, err := client.Patch(ctx, policy.Name, types.MergePatchType, []byte(`{"spec":{"paused":true}}`), metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot pause policy %s: %w", policy.Name, err)
		}
		u.did("Paused UpdatePolicy %s", policy.Name)
	}
	return nil
}

// pauseByOverride keeps a sync from Git from starting another node while the uninstall waits.
func (u *uninstaller) pauseByOverride(ctx context.Context, policy *v1.UpdatePolicy) error {
	if steering.ManagedBy(policy) == "" {
		return nil
	}
	_, err := u.refit.RefitV1().UpdateOverrides().Create(ctx, &v1.UpdateOverride{
		ObjectMeta: metav1.ObjectMeta{Name: "uninstall-" + string(policy.UID)},
		Spec:       v1.UpdateOverrideSpec{Action: v1.ActionPause, Policy: policy.Name, Reason: "refit uninstall"},
	}, metav1.CreateOptions{})
	// An earlier release has no such CRD.
	if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("cannot pause policy %s: %w", policy.Name, err)
	}
	return nil
}

// awaitNodes waits, if told to, until the nodes that are being updated are back in service. It warns
// of each node that has failed, or that will return unverified.
func (u *uninstaller) awaitNodes(ctx context.Context, shouldWait bool) error {
	var (
		grants  []v1.Grant
		waiting string
	)
	err := wait.PollUntilContextTimeout(ctx, pollEvery, u.Timeout, true, func(context.Context) (bool, error) {
		ledger, err := u.refit.RefitV1().UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			grants = nil
			return true, nil
		case err != nil && waiting != "":
			// The node being waited for may be the one that runs the API server.
			return false, nil
		case err != nil:
			return false, fmt.Errorf("cannot read the ledger: %w", err)
		}
		grants = ledger.Spec.Grants
		now := awaited(ledger.Spec)
		if now != waiting && now != "" && shouldWait {
			u.note("Waiting for %s", now)
		}
		waiting = now
		return !shouldWait || waiting == "", nil
	})
	if ctx.Err() == nil && wait.Interrupted(err) {
		return fmt.Errorf("after %s, these nodes are still being updated: %s; the policies are paused and nothing was removed, so run this again, or add --force",
			text.Duration(u.Timeout), waiting)
	}
	for _, g := range grants {
		switch {
		case err != nil:
		case g.Failure != nil:
			u.note("Warning: node %s failed its update, and returns to service anyway; check it, or cordon it. %s", g.Node, g.Failure.Message)
		case isLent(g):
		case g.Request != nil && g.Step == v1.StepVerify:
			u.note("Warning: node %s was given back after its maintenance, and returns to service unverified", g.Node)
		case g.Step == v1.StepReboot || g.Step == v1.StepVerify:
			u.note("Warning: node %s was told to reboot, and returns to service unverified", g.Node)
		}
	}
	return err
}

// awaited leaves out failed and borrowed nodes, which no wait would bring back, and settling ones that have no hook left to run.
func awaited(ledger v1.UpdateLedgerSpec) string {
	var nodes []string
	for _, g := range ledger.Grants {
		if g.Failure == nil && !isLent(g) && (g.Step != v1.StepSettle || len(owedHooks(g.Hooks)) > 0) {
			nodes = append(nodes, fmt.Sprintf("%s (%s)", g.Node, g.Step))
		}
	}
	for _, s := range ledger.HookSequences {
		if s.Result != "" {
			nodes = append(nodes, cmp.Or(s.Node, "policy "+s.Policy)+" (closing hooks)")
		}
	}
	return text.List(nodes)
}

// readLedger is empty if there is none.
func (u *uninstaller) readLedger(ctx context.Context) (v1.UpdateLedgerSpec, error) {
	switch ledger, err := u.refit.RefitV1().UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{}); {
	case err == nil:
		return ledger.Spec, nil
	case apierrors.IsNotFound(err):
		return v1.UpdateLedgerSpec{}, nil
	default:
		return v1.UpdateLedgerSpec{}, fmt.Errorf("cannot read the ledger: %w", err)
	}
}

func (u *uninstaller) cleanNodes(ctx context.Context) error {
	nodes, err := u.kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("cannot list the nodes: %w", err)
	}
	ledger, err := u.readLedger(ctx)
	if err != nil {
		return err
	}
	for i := range nodes.Items {
		if err := u.cleanNode(ctx, &nodes.Items[i], ledger.Grants); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("node %s: %w", nodes.Items[i].Name, err)
		}
	}
	return nil
}

func (u *uninstaller) cleanNode(ctx context.Context, node *corev1.Node, grants []v1.Grant) error {
	client, name := u.kube.CoreV1().Nodes(), node.Name
	return retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if node == nil {
			if node, err = client.Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		read, clean := node, nodestate.Clean(nodestate.LabelledAfter(node, nodestate.GrantedLabels(node, grants)))
		if node = nil; equality.Semantic.DeepEqual(read, clean) {
			return nil
		}
		if err := nodestate.Patch(ctx, client, read, clean); err != nil {
			return err
		}
		if read.Spec.Unschedulable && !clean.Spec.Unschedulable {
			u.did("Uncordoned Node %s", name)
		}
		u.did("Undid Refit's changes to Node %s", name)
		return nil
	})
}
