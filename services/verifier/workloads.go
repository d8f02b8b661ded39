package verifier

import (
	"fmt"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// desiredFunc says how many pods a workload wants.
type desiredFunc func(workload string) (int32, error)

// judgeWorkloads requires each moved workload to be as healthy as before.
func judgeWorkloads(workloads []bus.WorkloadSeen, pods cluster.Pods, desired desiredFunc) (bus.Result, error) {
	var short []string
	for _, before := range workloads {
		own := pods.OfWorkload(before.Name)
		ok, err := recovered(before, own, desired)
		if err != nil {
			return bus.Result{}, err
		}
		if !ok {
			short = append(short, fmt.Sprintf("%s (%d of %d)", cluster.DescribeWorkload(before.Name), cluster.CountReady(own), before.Ready))
		}
	}
	if len(short) > 0 {
		return worker.Waiting(v1.ReasonWorkloadNotReady, "Fewer pods are ready than before the drain: "+words.List(short)), nil
	}
	return worker.Done(v1.ReasonUpdated, "The moved workloads have recovered"), nil
}

func recovered(before bus.WorkloadSeen, pods []*cluster.Pod, desired desiredFunc) (bool, error) {
	ready := cluster.CountReady(pods)
	if ready >= before.Ready {
		return true, nil
	}
	redeployed := false
	for _, pod := range pods {
		if !pod.Active() || pod.Ready {
			continue
		}
		if pod.Revision == before.Revision {
			return false, nil
		}
		redeployed = true
	}
	if redeployed {
		// Only pods of a newer template are unready: that is its owner's deploy.
		return true, nil
	}
	// Pods are missing, not unready: scaled down, or not created again.
	want, err := desired(before.Name)
	return ready >= want, err
}
