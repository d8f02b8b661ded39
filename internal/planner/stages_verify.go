package planner

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// podsStartWithin is how long a node's pods get before Refit looks for a cause that is not the node.
const podsStartWithin = 30 * time.Second

// Unhealthy reports whether a reason of the verifier's blames a node that is back from its reboot, and so can bar a release.
func Unhealthy(reason v1.Reason) bool {
	return slices.Contains([]v1.Reason{v1.ReasonNodeNotReady, v1.ReasonNodeTakesNoPods, v1.ReasonStaticPodNotReady, v1.ReasonDaemonSetNotReady, v1.ReasonProbeFailed}, reason)
}

// nodeHealthy keeps asking the verifier after a failure, so that a node which turns healthy later returns by itself.
func nodeHealthy(f *nodeFacts) outcome {
	task := verifyTask(f)
	judged := judgeNodeHealth(f, f.result(bus.StepVerify))
	// The work goes first, while the grant is still the one that the task is about.
	work := []effect{sendTask(bus.StepVerify, bus.Task{Verify: task})}
	if len(passedProbes(task.Probes)) < len(task.Probes) {
		work = append(work, sendCommand(probeAfterReboot(f.grant)))
	}
	judged.effects = append(work, judged.effects...)
	return judged
}

// judgeNodeHealth keeps its own limits, since some waits are not the node's fault, and a timeout may lead to a rollback.
func judgeNodeHealth(f *nodeFacts, result bus.Result) outcome {
	g, initial := f.grant, awaitingAgent(v1.PhaseVerifying)
	if g.Purpose == v1.PurposeMaintenance {
		initial = statusOf(v1.PhaseVerifying, v1.ReasonReturned, "The node has been given back. Checking its health")
	}
	waiting := f.statusFrom("verifier", result, initial)
	switch {
	case result.Outcome == bus.OutcomeDone:
		return done().whenStepIsDone(announce("Verified", result.Message), markVerified)
	case result.Outcome == bus.OutcomeFailed:
		return fail(&waiting.Cause)
	case waiting.Reason == v1.ReasonNewTemplateNotReady:
		return excuseNewTemplate(f, waiting)
	case !g.Unverified && !g.WithoutDrain && (waiting.Reason == v1.ReasonDaemonSetNotReady || waiting.Reason == v1.ReasonProbeFailed):
		if workload := workloadWithNoOtherNode(f); workload != "" && podsAreSlow(f) {
			return skipTo(v1.StepRestore).with(verifyAfterUncordon,
				announce("UncordonedEarly", waiting.Message+". They may depend on "+workload+", which has no other node to run on, so the node is uncordoned and checked again"))
		}
	}
	if !verifyTimedOut(f, result) {
		return waitWithoutTimeout(waiting)
	}
	cause := because(waiting.Reason, "Not healthy %s after its %s. %s", text.Duration(f.rules.VerifyTimeout), change(g), waiting.Message)
	if r := f.rollout(); Unhealthy(waiting.Reason) && r != nil && !r.Proven && canRollBack(f, r) {
		return repeat().with(markFailed(cause), rollBackAndBar(r))
	}
	// The node can run pods, and those that have no other node are no better off for its cordon.
	if (waiting.Reason == v1.ReasonDaemonSetNotReady || waiting.Reason == v1.ReasonStaticPodNotReady) && !g.Unverified && !g.WithoutDrain && podsAwaitNode(f) {
		return skipTo(v1.StepRestore).with(markFailed(cause), verifyAfterUncordon,
			announce("UncordonedEarly", "The node has failed, but is uncordoned, since some pods have no other node"))
	}
	return fail(cause)
}

// podsAwaitNode reports whether a pod fits no other node, or an operator is waiting for the uncordon to create one.
func podsAwaitNode(f *nodeFacts) bool {
	return podWithoutRoom(f.fleet, f.grant.Started) != "" || slices.ContainsFunc(f.grant.Workloads, func(w v1.WorkloadBaseline) bool {
		return cluster.OfOperator(w.Name) && countActive(f.Pods.OfWorkload(w.Name)) < max(w.Ready, w.Pods)
	})
}

func awaitingAgent(phase v1.Phase) *status {
	return statusOf(phase, v1.ReasonAwaitingAgent, "The node has rebooted, but its agent has not reported since")
}

func podsAreSlow(f *nodeFacts) bool { return f.overdue(min(podsStartWithin, f.rules.VerifyTimeout/2)) }

// verifyTimedOut is false for a failed node while the verifier is silent, so that silence does not replace the cause of the failure.
func verifyTimedOut(f *nodeFacts, result bus.Result) bool {
	return f.overdue(f.rules.VerifyTimeout) && (f.grant.Failure == nil || result.Reason != "")
}

// excuseNewTemplate returns a node to service, since a DaemonSet's broken template is not its fault. Kubernetes
// gives that template to each node that reboots, so the rollout waits while other nodes still run the old one.
func excuseNewTemplate(f *nodeFacts, waiting *status) outcome {
	g := f.grant
	// A template that comes after the node has failed, as from a restart of the DaemonSet, excuses nothing.
	if g.Failure != nil && Unhealthy(g.Failure.Reason) || !g.Unverified && !podsAreSlow(f) {
		return waitWithoutTimeout(waiting)
	}
	wouldSpread := slices.ContainsFunc(g.DaemonSets, func(ds v1.DaemonSetBaseline) bool {
		ready := slices.DeleteFunc(slices.Clone(f.Pods.OfWorkload("DaemonSet/"+ds.Name)), func(pod *cluster.Pod) bool { return !pod.Ready })
		return len(ready) > 0 && !slices.ContainsFunc(ready, func(pod *cluster.Pod) bool { return pod.Node == f.node.Name })
	})
	switch {
	case !wouldSpread:
		return done().whenStepIsDone(warn(because(waiting.Reason, "%s. That is not the node's fault", waiting.Message)), markVerified)
	case g.Unverified:
		return waitWithoutTimeout(awaitingOwner(f.node, waiting)).with(clearFailure)
	default:
		return skipTo(v1.StepRestore).with(clearFailure, verifyAfterUncordon)
	}
}

// workloadWithNoOtherNode names a moved workload that is wholly down because no other node takes pods, or is empty.
// If another node did, an uncordon would only draw pods to a node that may be broken.
func workloadWithNoOtherNode(f *nodeFacts) string {
	hard := func(taint corev1.Taint) bool { return cluster.HardTaint(&taint) }
	if slices.ContainsFunc(f.nodes, func(other *node) bool { return !other.outOfService() && !slices.ContainsFunc(other.Spec.Taints, hard) }) {
		return ""
	}
	for _, w := range awaited(f.grant) {
		pods := f.Pods.OfWorkload(w.Name)
		if cluster.CountReady(pods) == 0 && slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.Unschedulable && pod.Active() }) {
			return cluster.DescribeWorkload(w.Name)
		}
	}
	return ""
}
