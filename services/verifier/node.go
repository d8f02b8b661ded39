package verifier

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// wantedFunc says whether a DaemonSet still exists and selects the node.
type wantedFunc func(daemonSet string) (bool, error)

// judgeNode requires a new boot, the target version, a Ready node, and the
// DaemonSet pods and network probes that were well before.
func judgeNode(task bus.VerifyTask, node *corev1.Node, pods []*cluster.Pod, wanted wantedFunc) (bus.Result, error) {
	if result := judgeBoot(task, node); result.Outcome != bus.OutcomeDone {
		return result, nil
	}
	var missing []string
	for _, before := range task.DaemonSets {
		if slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return runsAgain(pod, before) }) {
			continue
		}
		if !slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.DaemonSet() == before.Name }) {
			if still, err := wanted(before.Name); err != nil {
				return bus.Result{}, err
			} else if !still {
				continue
			}
		}
		missing = append(missing, before.Name)
	}
	if len(missing) > 0 {
		return worker.Waiting(v1.ReasonDaemonSetNotReady, "These DaemonSets had a ready pod here before the reboot, and have none now: "+words.List(missing)), nil
	}
	var failures []string
	for _, probe := range task.Probes {
		if probe.Failure != "" {
			failures = append(failures, fmt.Sprintf("%s (%s)", probe.Name, probe.Failure))
		}
	}
	if len(failures) > 0 {
		return worker.Waiting(v1.ReasonProbeFailed, "These answered the node before its reboot, and do not now: "+words.List(failures)), nil
	}
	return worker.Done(v1.ReasonUpdated, "The node has a new boot ID, is Ready, and runs its DaemonSet pods"), nil
}

func judgeBoot(task bus.VerifyTask, node *corev1.Node) bus.Result {
	boot := node.Status.NodeInfo.BootID
	switch {
	case boot == "" || boot == task.OldBootID:
		return worker.Waiting(v1.ReasonDidNotReturn, "The Node still shows its old boot ID")
	case task.AgentBootID != boot, task.Target != "" && task.AgentVersion == "":
		return worker.Waiting(v1.ReasonAwaitingAgent, "The node has rebooted, but its agent has not reported since")
	case task.Target != "" && task.AgentVersion != task.Target:
		return worker.Failed(v1.ReasonWrongVersion, fmt.Sprintf("The node came back on %s, not on %s", task.AgentVersion, task.Target))
	case !cluster.NodeReady(node):
		return worker.Waiting(v1.ReasonNodeNotReady, "The node has rebooted, but is not Ready")
	}
	return worker.Done("", "")
}

// runsAgain disregards a Ready that is left over from before the reboot, as it
// is after one that was too quick for Kubernetes to notice.
func runsAgain(pod *cluster.Pod, before bus.DaemonSetSeen) bool {
	return pod.DaemonSet() == before.Name && pod.Ready && (before.Run == "" || pod.Run != before.Run)
}
