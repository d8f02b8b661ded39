package verifier

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// ScaleUnknown stands for the replica count of a workload whose kind Refit cannot read, such as an operator's.
const ScaleUnknown = -1

// desiredFunc says how many pods a workload wants.
type desiredFunc func(workload string) (int32, error)

// shortfalls are the reasons why a workload may not have recovered. The first may be the node's fault,
// so it is reported first.
var shortfalls = []v1.Cause{
	{Reason: v1.ReasonWorkloadNotReady, Message: "Fewer pods are ready than before the drain: "},
	{Reason: v1.ReasonPodUnschedulable, Message: "Moved pods are Pending, since no node has room for them: "},
	{Reason: v1.ReasonNewTemplateNotReady, Message: "Moved pods came back with a newer template, and are not ready: "},
	{Reason: v1.ReasonPodMissing, Message: "Evicted pods have not been created again by their operator: "},
}

// judgeWorkloads requires each moved workload to be as healthy as before.
func judgeWorkloads(workloads []bus.WorkloadSeen, pods cluster.Pods, desired desiredFunc) (bus.Result, error) {
	short := map[v1.Reason][]string{}
	for _, before := range workloads {
		own := pods.OfWorkload(before.Name)
		reason, pod, err := shortfall(before, own, desired)
		if err != nil {
			return bus.Result{}, err
		}
		text := fmt.Sprintf("%s (%d of %d)", cluster.DescribeWorkload(before.Name), cluster.CountReady(own), before.Ready)
		if pod != "" {
			text = pod + " of " + text
		}
		short[reason] = append(short[reason], text)
	}
	for _, kind := range shortfalls {
		if names := short[kind.Reason]; len(names) > 0 {
			return worker.Waiting(kind.Reason, kind.Message+text.List(names)), nil
		}
	}
	return worker.Done(v1.ReasonUpdated, "The moved workloads have recovered"), nil
}

// shortfall says why a workload has not recovered, and may name a pod. The reason is empty if it has.
func shortfall(before bus.WorkloadSeen, pods []*cluster.Pod, desired desiredFunc) (_ v1.Reason, pod string, _ error) {
	ready := cluster.CountReady(pods)
	if ready >= before.Ready {
		return "", "", nil
	}
	// A Deployment replaces an evicted pod from the same template, so a newer
	// one is its owner's deploy. Other controllers use the newest template, so
	// each eviction would spread one that is broken.
	deploys := strings.HasPrefix(before.Name, "Deployment/")
	var pending, redeployed []string
	for _, pod := range pods {
		switch {
		case !pod.Active() || pod.Ready:
		case pod.Unschedulable && (pod.Revision == before.Revision || !deploys):
			pending = append(pending, pod.Key())
		case pod.Revision != before.Revision:
			redeployed = append(redeployed, pod.Key())
		default:
			return v1.ReasonWorkloadNotReady, "", nil
		}
	}
	switch {
	case len(pending) > 0:
		return v1.ReasonPodUnschedulable, slices.Min(pending), nil
	case len(redeployed) > 0 && deploys:
		return "", "", nil
	case len(redeployed) > 0:
		return v1.ReasonNewTemplateNotReady, slices.Min(redeployed), nil
	}
	// Pods are missing, not unready: scaled down, or not created again.
	switch want, err := desired(before.Name); {
	case want == ScaleUnknown:
		return v1.ReasonPodMissing, "", err
	case ready < want:
		return v1.ReasonWorkloadNotReady, "", err
	default:
		return "", "", err
	}
}
