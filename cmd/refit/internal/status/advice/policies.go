package advice

import v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"

var ofPolicies = []entry{
	when(v1.ReasonValid, "The policy is in force.", "Its nodes are updated when they need it."),
	when(v1.ReasonVersionsIgnored, "Some nodes' driver cannot choose a version.", "They are updated without regard to spec.version.", Action{Text: "Give those nodes a policy of their own"}),
	when(v1.ReasonOnPace, "Nothing shows that the rollout needs more than one window.", "It goes on."),
	when(v1.ReasonTooFewWindows, "The rollout does not fit into one window.", "It goes on in later ones.", edit("Lengthen the windows, or raise the budget")),
	when(v1.ReasonNoneSeen, "No node has joined on an old version during the rollout.", "Refit keeps looking."),
	when(v1.ReasonStaleLaunchImage, "New nodes start on an old version.", "A later rollout takes them.", Action{Text: "Update the image that new nodes start from"}),
	when(v1.ReasonNoNodes, "The policy selects no node.", "It does nothing.", Action{"Compare spec.nodeSelector with the nodes' labels", "kubectl get nodes --show-labels"}),
	when(v1.ReasonRollingOut, "Nodes are staging or updating.", "The rollout goes on.", Action{"Follow it", "refit watch POLICY"}),
	when(v1.ReasonBudgetSpent, "Nodes that are not Ready, or that others cordoned, use up the budget.", "No node starts until there is room.",
		Action{"Find them, and bring them back or label them " + v1.IgnoreLabel + "=true", "refit status POLICY"}, edit("Or raise spec.budget.maxUnavailable")),
	when(v1.ReasonNodesWaiting, "No node can start, each for a reason of its own.", "Each starts when its reason ends.", status),
	when(v1.ReasonNoFailure, "Nothing has failed.", "Nothing halts the rollout."),
	when(v1.ReasonNodeFailed, "A node failed its update.", halts, Action{"See what to repair", "refit why NODE"}, giveUp),
	when(v1.ReasonNodesLost, "Two nodes in a row were deleted after their reboot began.", "The rollout is halted.",
		Action{"If the update does not boot, go back", "refit rollback POLICY"}, Action{"If they went for another reason, go on", "refit resume POLICY"}),
	when(v1.ReasonLedgerLost, "The ledger was deleted or replaced while a node was updating.", "Refit sees those nodes to an end, and starts no other.",
		Action{"Check them, then go on", "refit resume POLICY"}),
	when(v1.ReasonLedgerUnusable, "The scheduler cannot use the ledger, as when a newer release wrote it.", "It decides nothing.", Action{"Run the release and the CRDs that the message asks for", "refit doctor"}),
	when(v1.ReasonCacheStale, "A service's view of the cluster is not current.", "It lists again. Until then no node starts and no deadline runs.", Action{"Check the API server", "kubectl get --raw /readyz"}),
	when(v1.ReasonCRDOutdated, "A CRD is older than the services, and lacks a field.", "If it is the ledger's, no node starts. Otherwise a status is incomplete.",
		Action{"Apply the CRDs of the running release, then check", "refit doctor"}),
}
