package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
)

const (
	dashboardPolicies, dashboardZones = 10, 50
	changesASecond                    = 50
)

// statusFleet is a cluster whose statuses show rollouts that are half done.
type statusFleet struct {
	plane *controlplane.ControlPlane
	nodes int
}

func policyOfNode(node int) string { return fmt.Sprint("pool-", node%dashboardPolicies) }

func (f statusFleet) store(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, service := range lab.ServiceNames {
		group.Go(func() error {
			_, err := f.plane.Kube.AppsV1().Deployments(lab.Namespace).
				Patch(ctx, service.Account(), types.MergePatchType, []byte(`{"status": {"replicas": 1, "readyReplicas": 1}}`), metav1.PatchOptions{}, "status")
			return err
		})
	}
	for i := range dashboardPolicies {
		group.Go(func() error { return f.storePolicy(ctx, policyOfNode(i)) })
	}
	for i := range f.nodes {
		group.Go(func() error {
			node := fullNode(i, "boot")
			node.Labels = map[string]string{corev1.LabelTopologyZone: fmt.Sprint("zone-", i/dashboardPolicies%dashboardZones)}
			if _, err := f.plane.Kube.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
				return err
			}
			if _, err := f.plane.Refit.RefitV1().NodeUpdates().Create(ctx, &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}, metav1.CreateOptions{}); err != nil {
				return err
			}
			return f.write(ctx, i, anyStatus(i))
		})
	}
	return group.Wait()
}

func (f statusFleet) storePolicy(ctx context.Context, name string) error {
	policies, total := f.plane.Refit.RefitV1().UpdatePolicies(), int32(f.nodes/dashboardPolicies)
	policy, err := policies.Create(ctx, &v1.UpdatePolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	policy.Status.PolicyFacts = v1.PolicyFacts{
		ObservedGeneration: policy.Generation, Target: lab.NewVersion, Nodes: v1.NodeCounts{Total: total, UpToDate: total * 4 / 10, Updating: total / 10, Waiting: total / 2},
		Rollouts: []v1.RolloutSummary{{Group: "bottlerocket", Target: lab.NewVersion, Started: metav1.Now(), Updated: total * 4 / 10}},
	}
	policy.Status.Conditions = []metav1.Condition{{Type: v1.PolicyProgressing, Status: metav1.ConditionTrue, Reason: string(v1.ReasonRollingOut), LastTransitionTime: metav1.Now()}}
	_, err = policies.UpdateStatus(ctx, policy, metav1.UpdateOptions{})
	return err
}

// anyStatus is up to date for four nodes in ten, draining for one, and waiting for the rest.
func anyStatus(node int) v1.NodeUpdateStatus {
	now := metav1.Now()
	s := v1.NodeUpdateStatus{Since: &now, NodeFacts: v1.NodeFacts{
		Phase: v1.PhaseWaiting, Reason: v1.ReasonWaitingForSlot, Message: "Waiting its turn; the budget allows up to 50 nodes at a time",
		Policy: policyOfNode(node), Version: lab.OldVersion, Target: lab.NewVersion, OS: "Bottlerocket OS 1.20.0 (aws-k8s-1.34)", Kernel: "6.1.112",
		Compliance: v1.Compliance{State: v1.CompliancePending, Lacks: lab.NewVersion},
	}}
	for i := range v1.KeptAttempts {
		s.History = append(s.History, v1.Attempt{
			Grant: fmt.Sprint("grant-", i), Started: metav1.NewTime(now.Add(-5 * time.Minute)), Finished: now, Rebooted: true,
			Cause: v1.Cause{Reason: v1.ReasonUpdated, Message: "Updated from 1.19.0 to 1.20.0, and back in service"},
		})
	}
	switch share := rand.IntN(10); {
	case share < 4:
		s.Phase, s.Reason, s.Message, s.Version, s.Compliance.State = v1.PhaseUpToDate, v1.ReasonUpToDate, "Runs the newest version", lab.NewVersion, v1.Compliant
	case share < 5:
		s.Phase, s.Reason, s.Message = v1.PhaseDraining, v1.ReasonEvicting, fmt.Sprint("Waiting for evicted pods to stop: shop/web-", node)
	}
	return s
}

func (f statusFleet) write(ctx context.Context, node int, status v1.NodeUpdateStatus) error {
	patch, err := json.Marshal(struct {
		Status v1.NodeUpdateStatus `json:"status"`
	}{status})
	if err == nil {
		_, err = f.plane.Refit.RefitV1().NodeUpdates().Patch(ctx, nodeName(node), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}

// failFirstNode puts a message at the top of the page's list.
func (f statusFleet) failFirstNode(ctx context.Context, message string) error {
	status := anyStatus(0)
	status.Phase, status.Reason, status.Message = v1.PhaseFailed, v1.ReasonDidNotReturn, message
	return f.write(ctx, 0, status)
}

// keepChanging rewrites the statuses of all nodes but the first. Stopping it returns the rate that it reached.
func (f statusFleet) keepChanging(ctx context.Context) (stop func() (float64, error)) {
	var group errgroup.Group
	var changes atomic.Int64
	began, ticks := time.Now(), time.Tick(time.Second/changesASecond)
	running, cancel := context.WithCancel(ctx)
	for range 4 {
		group.Go(func() error {
			for ; running.Err() == nil; changes.Add(1) {
				<-ticks
				node := 1 + rand.IntN(f.nodes-1)
				if err := f.write(ctx, node, anyStatus(node)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return func() (float64, error) {
		cancel()
		return float64(changes.Load()) / time.Since(began).Seconds(), group.Wait()
	}
}
