package advice

import v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"

var (
	hookJobs      = Action{"If the hook is a Job, find it and read its log", "kubectl get jobs -A -l " + v1.HookLabel}
	requests      = Action{"See who has asked for the node, and why", "kubectl get maintenancerequests"}
	giveBack      = Action{"If the work is over, give the node back. The message has the request's name", "kubectl delete maintenancerequest NAME"}
	updateBudgets = Action{"If the message names an UpdateBudget, see which nodes use it up", "kubectl get updatebudgets"}
)

// ofIntegrations has the reasons of hooks, silences, surge, spare room, promotion and UpdateBudgets.
var ofIntegrations = []entry{
	when(v1.ReasonHookRunning, "Refit is waiting for one of the policy's hooks, which the message names.",
		"It goes on when the hook passes. After the hook's timeout, the hook has failed.", hookJobs,
		Action{"If a node's own hook is stuck, stop it", "refit retry NODE"}, doctor),
	when(v1.ReasonHookFailed, "One of the policy's hooks has failed, or did not finish in time.",
		"After a BeforeDrain or AfterDrain hook, the node returns to service and is tried again later. After any other hook, the rollout is halted.",
		hookJobs, Action{"If a node's hook failed and you have fixed the cause, have Refit go on", "refit retry NODE"},
		Action{"If a BeforeRollout or AfterRollout hook failed, end the halt", "refit resume POLICY"}),
	when(v1.ReasonHookFailed, "A BeforeUncordon or AfterUncordon hook has failed on this node.", halts, hookJobs).in(v1.PhaseFailed),
	when(v1.ReasonSilencing, "Refit is asking Alertmanager to silence the node's alerts.", "The drain starts when Alertmanager has answered, or after 10 seconds."),
	when(v1.ReasonAwaitingSpareRoom, "The node is cordoned, and Refit is waiting for an autoscaler to add room for its pods.",
		"Evictions start when there is room, or after drain.spareRoom.timeout.",
		Action{"See why the placeholder pods have no node yet", "kubectl describe pods -A -l " + v1.PlaceholderLabel}),
	when(v1.ReasonSurging, "The node is cordoned, and Refit is waiting for the replacements of the pods in drain.surge to become ready.",
		"Evictions start when they are ready, or after half of drain.timeout.",
		Action{"Look for a replacement that has no node", "kubectl get pods -A --field-selector status.phase=Pending"}, hold),
	when(v1.ReasonNotPromoted, "The policy takes only versions that another policy has run for long enough, and this version is not one of them yet.",
		"The node is updated once that policy has run the version for version.after.for.",
		Action{"If that policy is in this cluster, see how far it has come", "refit status"},
		Action{Text: `If it is in another cluster, run "refit export" there, and apply its output here`}),
	when(v1.ReasonNotPromoted, "The policy that goes first has barred or denied this version, or has gone back from it.",
		"The node waits for another version.", edit("To take the version anyway, remove spec.version.after")).in(v1.PhaseBlocked),
	when(v1.ReasonInvalidBudget, "An UpdateBudget that covers the node is invalid.", "No node of that budget starts until its spec is corrected.",
		Action{"Correct the field that the message names", "kubectl edit updatebudgets"}),
}

// ofMaintenance has the reasons of a MaintenanceRequest, and of the node that it borrows.
var ofMaintenance = []entry{
	when(v1.ReasonBorrowed, "The node is cordoned and drained, and a MaintenanceRequest has borrowed it.",
		"It counts against the budgets until the request is deleted. Refit then checks its health, and uncordons it.", requests, giveBack),
	when(v1.ReasonMaintenanceOverdue, "A MaintenanceRequest has had the node for longer than its spec.expectedDuration.",
		"Refit never takes the node back. It counts against the budgets until the request is deleted.", requests, giveBack,
		Action{"If the work needs more time, raise spec.expectedDuration", "kubectl edit maintenancerequest NAME"}),
	when(v1.ReasonUncordoned, "Something uncordoned the node while a MaintenanceRequest had it, so it may run pods again.",
		"The request is no longer Ready, and Refit does not drain the node again for it.",
		Action{"Tell the requester to stop work on the node", requests.Command}, giveBack).in(v1.PhaseMaintenance),
	when(v1.ReasonReturned, "A MaintenanceRequest gave the node back. It passed its health checks and returned to service.", plannedAgain),
	when(v1.ReasonRequestWithdrawn, "A MaintenanceRequest was deleted before its node was drained.", "The node returns to service."),
	when(v1.ReasonNodeNotFound, "A MaintenanceRequest names a Node that does not exist.", "The request waits for a Node of that name.",
		Action{"Check the name. If it is wrong, delete the request and create another", "kubectl get nodes"}),
	when(v1.ReasonNodeBusy, "A MaintenanceRequest's node is already out of service, for an update or for another request.",
		"The request can get the node once that has ended.", Action{"See what the node is waiting for", "refit why NODE"}),
	when(v1.ReasonNotOverdue, "A MaintenanceRequest has not had its node for longer than its spec.expectedDuration.", "It becomes overdue if it keeps the node for longer."),
}
