package advice

import v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"

// What Refit does next, for the reasons that share it.
const (
	drainDeadline  = "Refit keeps trying until drain.timeout. It then returns the node to service, and updates other nodes."
	verifyDeadline = "Refit waits until verify.timeout. The node then fails, which halts the rollout."
	backsOff       = "Refit tries again after 10 minutes, and doubles that wait each time, up to a day. Other nodes are still updated."
	halts          = "The rollout is halted until the node is healthy on its target version, or someone retries it."
	awaitsOwner    = "This is not a failure of the node. It counts against budget.maxUnavailable until the pod is ready, so that no further pod is taken down."
	plannedAgain   = "If the node needs an update, it waits for its turn again."
	keepsChecking  = "The agent keeps checking for updates."
)

var skipPod = Action{"To stop waiting for that pod", "refit retry NODE"}

// inFlight has the reasons of a node between the start of its drain and the end of its update.
var inFlight = []entry{
	when(v1.ReasonCordoning, "The node's update is starting.", "Once its agent has answered, Refit cordons the node and evicts its pods."),
	when(v1.ReasonEvicting, "Refit has evicted pods from the node, and is waiting for them to stop.", drainDeadline, pods),
	when(v1.ReasonDisruptionBudget, "A PodDisruptionBudget does not allow one of the node's pods to be evicted.", drainDeadline,
		budgets, Action{Text: "Add a replica, fix an unready one, or loosen that PodDisruptionBudget"}, hold),
	when(v1.ReasonEvictionRefused, "The API server or an admission webhook refused an eviction.", drainDeadline,
		Action{Text: "Fix the cause of the refusal, which the message quotes"}, hold),
	when(v1.ReasonOwnerlessPod, "A pod on the node has no controller to recreate it, so Refit does not evict it.", drainDeadline,
		edit("Delete the pod yourself, or list it in spec.drain.evictOwnerless"), hold),
	when(v1.ReasonPodReturns, "Each time that some pods were evicted, their replacements were put on the cordoned node again.",
		"Refit leaves them there, and the reboot restarts them."),
	when(v1.ReasonNoAnswer, "One of Refit's services, the drainer, the verifier or the integrator, is not answering the scheduler.", "The scheduler keeps asking.", services, doctor),
	when(v1.ReasonLeavingLoadBalancers, "Refit is giving load balancers time to stop sending traffic to the node.", "Evictions start after drain.loadBalancerDelay."),
	when(v1.ReasonLabelsRefused, "The API server refused to set the policy's nodeLabels on the node, so it is not cordoned.", drainDeadline,
		Action{Text: "Add the labels' keys to the installation's value admissionPolicy.extraNodeLabels"}),
	when(v1.ReasonDrainDelay, "The node is cordoned, and the policy asks for a wait before the first eviction.", "Evictions start after drain.delay."),
	when(v1.ReasonPodMustFinish, "The node runs pods that must finish, so Refit has not started evicting.",
		"The drain continues when they end. After drain.mustFinish.timeout, Refit returns the node to service instead.", pods, hold),
	when(v1.ReasonVolumeAttached, "The pods have left the node, but their volumes are still attached to it.",
		"The node reboots once they have detached. After drain.volumeTimeout it reboots anyway, with a warning.",
		Action{"Look at the attachments, and at their CSI driver", "kubectl get volumeattachments"}),
	when(v1.ReasonDrained, "The node is drained, and Refit is making its last checks.", "If they pass, Refit tells the agent to reboot the host, or lends the node to its MaintenanceRequest."),
	when(v1.ReasonRebootDelay, "The node is drained, and the policy asks for a wait before the reboot.", "After reboot.delay, Refit makes its last checks and reboots it."),
	when(v1.ReasonRebootRequested, "Refit has told the agent to reboot the host.",
		"It waits for the node to come back with a new boot ID. After reboot.timeout the node fails, which halts the rollout."),
	when(v1.ReasonInstalling, "The agent is installing the update.", "It then reboots the host."),
	when(v1.ReasonCancelling, "Refit has asked the agent to cancel the reboot.", "If the agent confirms in time, the node returns to service. Otherwise it may still reboot."),
	when(v1.ReasonAwaitingAgent, "The node has rebooted, and its agent has not reported since.", verifyDeadline, agentPod),
	when(v1.ReasonDaemonSetNotReady, "A DaemonSet's pod that was ready on the node before the reboot is not ready now.", verifyDeadline, pods),
	when(v1.ReasonStaticPodNotReady, "A static pod that was ready on the node before the reboot is not ready now.", verifyDeadline, pods),
	when(v1.ReasonNodeTakesNoPods, "The node is Ready, but has a new condition or start-up taint that keeps pods off it.", verifyDeadline,
		Action{"Look at the node's conditions and taints", "kubectl describe node NODE"}),
	when(v1.ReasonProbeFailed, "A network probe that passed on the node before the reboot fails now.", verifyDeadline,
		Action{Text: "Check the node's network and DNS"}, pods),
	when(v1.ReasonUncordoning, "Refit is uncordoning the node, or waits for Kubernetes to remove its own taints from an uncordoned canary.", "The update ends once the workloads that were evicted from it have recovered."),
	when(v1.ReasonWorkloadNotReady, "A workload whose pods were evicted from the node has fewer ready pods than before the drain.",
		"Refit waits until verify.timeout. If the node was updated, it then fails, which halts the rollout.",
		Action{"Look at the workload that the message names", "kubectl get deployments,statefulsets -A"}),
	when(v1.ReasonPodUnschedulable, "The replacement of an evicted pod is Pending, because it fits on no node.", awaitsOwner,
		Action{"Find the pod, and make room for it", "kubectl get pods -A --field-selector status.phase=Pending"}, skipPod),
	when(v1.ReasonPodMissing, "An operator has not recreated a pod that Refit evicted.", awaitsOwner,
		Action{Text: "Check that the operator runs, and that the workload was not scaled down"}, skipPod),
	when(v1.ReasonNewTemplateNotReady, "An evicted pod was recreated from a newer pod template, and is not ready.", awaitsOwner,
		Action{Text: "Fix that pod, or undo the change to its template"}, skipPod),
	when(v1.ReasonPackageManagerRunning, "A package manager is running on the host.", "Refit does not cordon or reboot the node until it has finished.",
		Action{Text: "If this lasts, look on the host for a package manager that hangs, for example at a prompt"}),
	when(v1.ReasonCoolingDown, "The node is back in service, and the policy asks for a wait before the next node.",
		"The node counts against budget.maxUnavailable until budget.gap has passed."),
	when(v1.ReasonAPIError, "A request from one of Refit's services to the API server failed.", "The service tries again.", doctor),
}

// outcomes has the reasons with which an update ends.
var outcomes = []entry{
	when(v1.ReasonUpdated, "The node rebooted, passed its health checks and returned to service.", keepsChecking),
	when(v1.ReasonPlainReboot, "Someone asked for a reboot. The node rebooted without an update, passed its health checks and returned to service.", plannedAgain),
	when(v1.ReasonDrainTimeout, "The drain did not finish in time, so Refit returned the node to service without updating it.", backsOff,
		Action{Text: "Fix what the message names. If a pod has no controller, delete it or list it in spec.drain.evictOwnerless"},
		Action{"If it names a PodDisruptionBudget, see what is wrong with that", "refit doctor"}, retryNow),
	when(v1.ReasonUncordoned, "Something uncordoned the node, or put pods on it, before its reboot, so Refit aborted the update.", backsOff,
		Action{"Look for another tool that manages nodes", "refit doctor"}, retryNow),
	when(v1.ReasonPolicyGone, "During the update, the policy was deleted or stopped selecting the node.", "The node is updated if another policy selects it."),
	when(v1.ReasonTargetChanged, "During the update, the node stopped needing its target version, or the policy stopped allowing that version.", plannedAgain),
	when(v1.ReasonUnplannedReboot, "Something other than Refit rebooted the node.", plannedAgain, history),
	when(v1.ReasonRebootRefused, "The agent could not, or would not, reboot the host. The message says why.", backsOff, agentPod, retryNow),
	when(v1.ReasonDidNotReboot, "Refit asked the host to reboot, but it has not: its boot ID is unchanged.", halts,
		Action{Text: "Find what keeps the host from shutting down, or reboot it yourself"}, agentPod),
	when(v1.ReasonDidNotReturn, "The node has not come back from its reboot.", halts,
		Action{Text: "Look at the machine's console, and start or repair it"},
		Action{"If the machine is gone for good, delete its Node", "kubectl delete node NODE"}),
	when(v1.ReasonWrongVersion, "The node came back from its reboot on a version other than the target.", halts,
		Action{Text: "Read the host's boot log, since the new image may have failed to boot"}, edit("To skip the release, add it to spec.version.deny")),
	when(v1.ReasonBadRelease, "An updated node, or pods on it, failed in a way that points to the new release.",
		"The rollout is halted, the version is barred for every policy, and new pods are steered away from updated nodes. The node on which it failed stays cordoned, unless that would keep a pod down.",
		Action{"To go back to the previous version", "refit rollback POLICY"},
		Action{"If the operating system is not the cause, lift the halt and the bar", "refit resume POLICY --lift-bar"}),
	when(v1.ReasonRolledBack, "Refit took the node back from a bad release to an earlier version.", "The node does not get that release again while it is barred or denied.", status),
	when(v1.ReasonResumed, "The node was cordoned because of a bad release. Refit uncordoned it when the bar was lifted, or the node no longer ran that release.", "If the bar was lifted, Refit tests the release again."),
	when(v1.ReasonRetried, "Someone retried the failed node, so Refit returned it to service.", plannedAgain),
	when(v1.ReasonNodeDeleted, "The Node was deleted during its update.",
		"Another node can start. The rollout halts if two nodes in a row are deleted after their reboot began."),
}
