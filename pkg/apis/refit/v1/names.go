package v1

const (
	// IgnoreLabel, with any value but "false", keeps a Node out of every policy
	// and out of every budget.
	IgnoreLabel = "refit.dev/ignore"
	// GrantAnnotation is on a Node while Refit has it cordoned. It holds the
	// whole Grant as JSON, so that a lost ledger can be rebuilt.
	GrantAnnotation = "refit.dev/grant"
	// MarksAnnotation lists the labels and annotations of other projects that
	// Refit added to a Node, so that it removes those and no others.
	MarksAnnotation = "refit.dev/marks"
	// PendingTaint, with effect PreferNoSchedule, is on nodes that a running rollout
	// has yet to update, so that evicted pods move only once.
	PendingTaint = "refit.dev/update-pending"
	// AvoidTaint, with effect PreferNoSchedule, is on updated nodes while their release is
	// suspected or barred, so that new pods go elsewhere if they can.
	AvoidTaint = "refit.dev/suspect-release"
	// IgnoreFailuresAnnotation on a pod, with any value but "false", keeps its failures
	// from pausing or halting a rollout.
	IgnoreFailuresAnnotation = "refit.dev/ignore-failures"
	// PauseAnnotation and RollbackAnnotation on a policy, and HoldAnnotation on a NodeUpdate, name
	// the UpdateOverride that the refit command also wrote into that object's spec. While the
	// annotation is there, undoing that field by hand ends the override.
	PauseAnnotation    = "refit.dev/pause-override"
	RollbackAnnotation = "refit.dev/rollback-override"
	HoldAnnotation     = "refit.dev/hold-override"
	// GrantLabelKey is on each Job, placeholder pod and surged pod, with the ID of the grant or
	// the HookSequence that it is for. Refit undoes whatever has an ID that has left the ledger.
	GrantLabelKey = "refit.dev/grant"
	// HookLabel is on a hook's Job and its pods, with the hook's name.
	HookLabel = "refit.dev/hook"
	// SurgeLabel is on a pod that Refit has taken out of its ReplicaSet, so that its replacement
	// starts before it is evicted. It has the value of the pod's label pod-template-hash.
	SurgeLabel = "refit.dev/surged-from"
	// PlaceholderLabel is on a pod that only asks an autoscaler for room.
	PlaceholderLabel = "refit.dev/placeholder"
	// LedgerName is the name of the cluster's one UpdateLedger.
	LedgerName = "cluster"
)
