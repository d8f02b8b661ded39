package advice

import v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"

const (
	drainDeadline  = "Refit keeps trying until drain.timeout, then returns the node to service and goes on with others."
	verifyDeadline = "Refit waits until verify.timeout. The node then fails, which halts the rollout."
	backsOff       = "Refit tries again after 10 minutes, doubling up to a day. Other nodes go on."
	halts          = "The rollout is halted until the node proves healthy, or is retried."
	awaitsOwner    = "The node is not blamed. It keeps its slot until the pod is ready, so that no further pod is taken down."
	plannedAgain   = "The node is planned again like any other."
)

var goOn = Action{"To go on without that pod", "refit retry NODE"}

var inFlight = []entry{
	when(v1.ReasonCordoning, "The node has a slot, and its drain is starting.", "Once its agent has answered, it is cordoned and its pods are evicted."),
	when(v1.ReasonEvicting, "Evicted pods are stopping.", drainDeadline, pods),
	when(v1.ReasonDisruptionBudget, "A PodDisruptionBudget does not let a pod go.", drainDeadline,
		budgets, Action{Text: "Add a replica, repair an unready one, or loosen that budget"}, hold),
	when(v1.ReasonEvictionRefused, "The API server or an admission webhook refused an eviction.", drainDeadline, Action{Text: "Clear the refusal that the message quotes"}, hold),
	when(v1.ReasonOwnerlessPod, "Nothing would create a pod again, so it is not evicted.", drainDeadline, edit("Delete the pod yourself, or list it in spec.drain.evictOwnerless"), hold),
	when(v1.ReasonPodReturns, "Evicted pods were put back on the cordoned node, again and again.", "They stay, and the reboot restarts them."),
	when(v1.ReasonNoAnswer, "The drainer or the verifier does not answer.", "The scheduler keeps asking.", services, doctor),
	when(v1.ReasonLeavingLoadBalancers, "Load balancers are given time to stop sending traffic.", "Evictions start after drain.loadBalancerDelay."),
	when(v1.ReasonLabelsRefused, "The API server refused the policy's nodeLabels, so the node is not cordoned.", drainDeadline,
		Action{Text: "Add their keys to the installation's value admissionPolicy.extraNodeLabels"}),
	when(v1.ReasonDrainDelay, "The node is cordoned, and its pods are left alone for now.", "Evictions start after drain.delay."),
	when(v1.ReasonPodMustFinish, "Pods that must finish still run, so none is evicted.", "The drain goes on when they end, and is undone after drain.mustFinish.timeout.", pods, hold),
	when(v1.ReasonVolumeAttached, "The pods have left, and their volumes are still attached.", "The node reboots when they have detached, or with a warning after drain.volumeTimeout.", Action{"Look at the attachments, and at their storage driver", "kubectl get volumeattachments"}),
	when(v1.ReasonDrained, "The pods have left, and Refit is making its last checks.", "It then commits to the reboot."),
	when(v1.ReasonRebootDelay, "The pods have left, and the policy asks for a wait.", "Refit makes its last checks after reboot.delay."),
	when(v1.ReasonRebootRequested, "Refit has committed to the reboot.", "It waits for a new boot ID. After reboot.timeout the node fails, which halts the rollout."),
	when(v1.ReasonInstalling, "The agent is installing the update.", "It then reboots the host."),
	when(v1.ReasonCancelling, "Refit has asked the agent not to reboot after all.", "The node returns to service if the agent agrees in time, and may otherwise still reboot."),
	when(v1.ReasonAwaitingAgent, "The node has rebooted, and its agent has not reported since.", verifyDeadline, agentPod),
	when(v1.ReasonDaemonSetNotReady, "A DaemonSet that was ready on the node before its reboot is not now.", verifyDeadline, pods),
	when(v1.ReasonStaticPodNotReady, "A static pod that was ready on the node before its reboot is not now.", verifyDeadline, pods),
	when(v1.ReasonNodeTakesNoPods, "The node is Ready, but has a new condition or start-up taint that keeps pods off it.", verifyDeadline, Action{"Look at the node's conditions and taints", "kubectl describe node NODE"}),
	when(v1.ReasonProbeFailed, "A network probe that passed before the reboot fails now.", verifyDeadline, Action{Text: "Check the node's network and DNS"}, pods),
	when(v1.ReasonUncordoning, "The drainer is removing Refit's cordon.", "The slot frees once the moved workloads have recovered."),
	when(v1.ReasonWorkloadNotReady, "A moved workload has fewer ready pods than before the drain.", "Refit waits until verify.timeout. If the node was updated it then fails, which halts the rollout.",
		Action{"Look at the workload that the message names", "kubectl get deployments,statefulsets -A"}),
	when(v1.ReasonPodUnschedulable, "A moved pod is Pending, since no node has room for it.", awaitsOwner,
		Action{"Find the pod, and make room for it", "kubectl get pods -A --field-selector status.phase=Pending"}, goOn),
	when(v1.ReasonPodMissing, "An operator has not created an evicted pod again.", awaitsOwner, Action{Text: "Look at that operator. It may also have been scaled down"}, goOn),
	when(v1.ReasonNewTemplateNotReady, "A pod came back with a newer template than it had, and is not ready.",
		awaitsOwner, Action{Text: "Make that pod ready, or undo the change to its template"}, goOn),
	when(v1.ReasonPackageManagerRunning, "A package manager is running on the host.", "Refit does not cordon or reboot the node until it has ended.",
		Action{Text: "If this lasts, look on the host for a package manager that hangs, such as at a question"}),
	when(v1.ReasonCoolingDown, "The node is back in service, and keeps its slot.", "The slot frees after budget.gap."),
	when(v1.ReasonAPIError, "A service's request to the API server failed.", "It tries again.", doctor),
}

var outcomes = []entry{
	when(v1.ReasonUpdated, "The node rebooted, proved healthy and returned to service.", "The agent keeps checking."),
	when(v1.ReasonDrainTimeout, "The drain did not finish in time, and was undone.", backsOff,
		Action{Text: "Free the pods that the message names"}, budgets, retryNow),
	when(v1.ReasonUncordoned, "Something uncordoned the node, or put pods on it, before its reboot.", backsOff, Action{"Look for another tool that manages nodes", "refit doctor"}, retryNow),
	when(v1.ReasonPolicyGone, "The policy was deleted during the attempt, or stopped covering the node.", "Another policy may take the node."),
	when(v1.ReasonTargetChanged, "During the attempt the node stopped needing its target, or the policy ruled that out.", plannedAgain),
	when(v1.ReasonUnplannedReboot, "Something other than Refit rebooted the node.", plannedAgain, history),
	when(v1.ReasonRebootRefused, "The agent did not reboot the host.", backsOff, agentPod, retryNow),
	when(v1.ReasonDidNotReboot, "The host was asked to reboot, and is still in the same boot.", halts, Action{Text: "Find what keeps the host up, or reboot it yourself"}, agentPod),
	when(v1.ReasonDidNotReturn, "The node has not come back from its reboot.", halts,
		Action{Text: "Look at the machine's console, and start or repair it"}, Action{"If the machine is gone for good, delete its Node", "kubectl delete node NODE"}),
	when(v1.ReasonWrongVersion, "The node came back on another version than its target.", halts,
		Action{Text: "Read the host's boot log: the new image may not boot"}, edit("To skip the release, add it to spec.version.deny")),
	when(v1.ReasonBadRelease, "The release failed on an updated node.", "The rollout is halted, the version is barred, and a bad node stays cordoned.",
		Action{"To leave the release, go back", "refit rollback POLICY"}, Action{"If the release is not at fault, lift the halt and the bar", "refit resume POLICY --lift-bar"}),
	when(v1.ReasonRolledBack, "The node was taken back to the version that the rollout began from.", "The rollout stays halted.", status),
	when(v1.ReasonResumed, "The cordon of a bad release ended, since the policy was resumed.", "The release must prove itself again."),
	when(v1.ReasonRetried, "A person returned the failed node to service.", plannedAgain),
	when(v1.ReasonNodeDeleted, "The Node was deleted during its update.", "Its slot is free. Two in a row after their reboot began halt the rollout."),
}
