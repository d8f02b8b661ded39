// Package uninstall removes Refit from a cluster. It pauses every UpdatePolicy, undoes Refit's changes
// to Nodes, and deletes Refit's workloads, roles, admission policies, namespace, ledger, NodeUpdates,
// UpdateOverrides, PatchSets and MaintenanceRequests, and what the integrator has made. It deletes the
// CRDs, and with them the policies, UpdateBudgets, PromotionRecords, UpdateCatalogs and the NodeHistory,
// only if asked to.
package uninstall

import (
	"context"
	"fmt"
	"io"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/pkg/generated/clientset/versioned"
)

const pollEvery = 500 * time.Millisecond

// Options say how to uninstall.
type Options struct {
	Timeout        time.Duration
	Force          bool
	DeletePolicies bool
	// UncordonBorrowed goes on although a MaintenanceRequest has a node.
	UncordonBorrowed bool
	// Done gets a line for each change, and Progress gets the waits and warnings.
	Done, Progress io.Writer
}

type uninstaller struct {
	Options
	client  *kubeclient.Client
	kube    kubernetes.Interface
	refit   versioned.Interface
	objects metadata.Interface
	acts    int
}

// Run uninstalls Refit. It can be interrupted at any point, and run again.
func Run(ctx context.Context, client *kubeclient.Client, opts Options) error {
	objects, err := metadata.NewForConfig(client.Config)
	if err != nil {
		return fmt.Errorf("cannot make a Kubernetes client: %w", err)
	}
	u := &uninstaller{Options: opts, client: client, kube: client.Kube, refit: client.Refit, objects: objects}

	schedulers, err := u.kube.AppsV1().Deployments("").List(ctx, metav1.ListOptions{LabelSelector: kubeclient.SchedulerSelector})
	if err != nil {
		return fmt.Errorf("cannot look for Refit: %w", err)
	}
	if err := u.refuseIfBorrowed(ctx, "nothing was changed"); err != nil {
		return err
	}
	if err := u.pause(ctx); err != nil {
		return err
	}
	if err := u.awaitNodes(ctx, !u.Force && anyWanted(schedulers.Items)); err != nil {
		return err
	}
	// A node that was draining for a request may have been lent meanwhile.
	if err := u.refuseIfBorrowed(ctx, "the policies are paused, and nothing was removed"); err != nil {
		return err
	}
	// The services stop first, or they would cordon and taint the Nodes again.
	for _, step := range []func(context.Context) error{
		u.stopServices, u.endRequests, u.warnOfOwedHooks, u.cleanNodes, u.undoIntegrations, u.deleteState, u.deleteInstallation,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if u.acts == 0 {
		u.note("There was nothing of Refit's to remove")
	}
	return nil
}

func anyWanted(deployments []appsv1.Deployment) bool {
	for _, d := range deployments {
		if d.DeletionTimestamp == nil && (d.Spec.Replicas == nil || *d.Spec.Replicas > 0) {
			return true
		}
	}
	return false
}

const maxLineBytes = 1000

func (u *uninstaller) did(format string, args ...any) {
	u.acts++
	_, _ = fmt.Fprintln(u.Done, bus.CleanText(fmt.Sprintf(format, args...), maxLineBytes))
}

func (u *uninstaller) note(format string, args ...any) {
	_, _ = fmt.Fprintln(u.Progress, bus.CleanText(fmt.Sprintf(format, args...), maxLineBytes))
}
