package verifier

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// wantedFunc says whether a DaemonSet still exists and wants a pod on the node.
type wantedFunc func(daemonSet string) (bool, error)

// judgeNode requires a new boot if the update needed one, the target version, and a node that can do all
// that it did before: take pods, run its static and DaemonSet pods, and pass its probes.
func judgeNode(task bus.VerifyTask, node *corev1.Node, all cluster.Pods, wanted wantedFunc) (bus.Result, error) {
	if result := judgeBoot(task, node); result.Outcome != bus.OutcomeDone {
		return result, nil
	}
	pods, change, proof := all.OnNode(node.Name), "reboot", "has a new boot ID"
	if task.Borrowed {
		change, proof = "maintenance", "has been given back"
	} else if task.OldBootID == "" {
		change, proof = "install", "has installed its update"
	}
	if down := staticPodsDown(task.StaticPods, pods); len(down) > 0 {
		return worker.Waiting(v1.ReasonStaticPodNotReady, "These static pods were ready before the "+change+", and are not now: "+text.List(down)), nil
	}
	var missing, redeployed []string
	for _, before := range task.DaemonSets {
		own := slices.DeleteFunc(slices.Clone(pods), func(pod *cluster.Pod) bool { return pod.DaemonSet() != before.Name })
		if slices.ContainsFunc(own, func(pod *cluster.Pod) bool { return runsAgain(pod, before.Run) }) {
			continue
		}
		if len(own) == 0 {
			if still, err := wanted(before.Name); err != nil {
				return bus.Result{}, err
			} else if !still {
				continue
			}
		}
		if slices.ContainsFunc(own, func(pod *cluster.Pod) bool { return unprovenTemplate(pod, before, all) }) {
			redeployed = append(redeployed, before.Name)
		} else {
			missing = append(missing, before.Name)
		}
	}
	if len(missing) > 0 {
		return worker.Waiting(v1.ReasonDaemonSetNotReady, "These DaemonSets had a ready pod here before the "+change+", and have none now: "+text.List(missing)), nil
	}
	if conditions := slices.DeleteFunc(cluster.ConditionsAgainstPods(node), func(c string) bool { return slices.Contains(task.Conditions, c) }); len(conditions) > 0 {
		return worker.Waiting(v1.ReasonNodeTakesNoPods, "The node is Ready, but since its "+change+" these conditions or taints keep pods off it: "+text.List(conditions)), nil
	}
	var failures []string
	for _, probe := range task.Probes {
		if probe.Failure != "" {
			failures = append(failures, fmt.Sprintf("%s (%s)", probe.Name, probe.Failure))
		}
	}
	if len(failures) > 0 {
		return worker.Waiting(v1.ReasonProbeFailed, "These network probes passed before the "+change+", and fail now: "+text.List(failures)), nil
	}
	if len(redeployed) > 0 {
		return worker.Waiting(v1.ReasonNewTemplateNotReady, "These DaemonSets have a new template, whose pods are not ready on any node: "+text.List(redeployed)), nil
	}
	return worker.Done(v1.ReasonUpdated, "The node "+proof+", is Ready, and runs its DaemonSet pods"), nil
}

func judgeBoot(task bus.VerifyTask, node *corev1.Node) bus.Result {
	boot := node.Status.NodeInfo.BootID
	switch {
	case task.Borrowed && !cluster.NodeReady(node):
		return worker.Waiting(v1.ReasonNodeNotReady, "The node has been given back, but is not Ready")
	case task.Borrowed:
	case boot == "" || boot == task.OldBootID:
		return worker.Waiting(v1.ReasonDidNotReturn, "The Node still shows its old boot ID")
	case task.AgentBootID != boot, task.Target != "" && task.AgentVersion == "":
		return worker.Waiting(v1.ReasonAwaitingAgent, "The node has rebooted, but its agent has not reported since")
	case task.Target != "" && task.AgentVersion != task.Target:
		return worker.Failed(v1.ReasonWrongVersion, fmt.Sprintf("The node came back on %s, not on %s", task.AgentVersion, task.Target))
	case !cluster.NodeReady(node) && task.OldBootID == "":
		return worker.Waiting(v1.ReasonNodeNotReady, "The node has installed its update, but is not Ready")
	case !cluster.NodeReady(node):
		return worker.Waiting(v1.ReasonNodeNotReady, "The node has rebooted, but is not Ready")
	}
	return worker.Done("", "")
}

// runsAgain ignores a Ready status left over from before the reboot, which remains if the reboot was
// too quick for Kubernetes to notice.
func runsAgain(pod *cluster.Pod, runBefore string) bool {
	return pod.Ready && (runBefore == "" || pod.Run != runBefore)
}

func staticPodsDown(before []bus.StaticPodSeen, pods []*cluster.Pod) (down []string) {
	for _, static := range before {
		if !slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.Key() == static.Name && runsAgain(pod, static.Run) }) {
			down = append(down, static.Name)
		}
	}
	return down
}

// unprovenTemplate reports whether the pod comes from a template that is new, and that works on no node.
func unprovenTemplate(pod *cluster.Pod, before bus.DaemonSetSeen, all cluster.Pods) bool {
	return before.Revision != "" && pod.Revision != before.Revision &&
		!slices.ContainsFunc(all.OfWorkload(pod.Workload), func(other *cluster.Pod) bool { return other.Ready && other.Revision == pod.Revision })
}

// wants reports whether a DaemonSet's controller would put a pod on the node.
func wants(ds *appsv1.DaemonSet, node *corev1.Node) bool {
	spec := ds.Spec.Template.Spec
	// An affinity that cannot be read selects no node.
	selects, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec}).Match(node)
	_, repelled := cluster.TaintAgainstDaemonSet(node, spec.Tolerations)
	return selects && !repelled && ds.DeletionTimestamp == nil
}
