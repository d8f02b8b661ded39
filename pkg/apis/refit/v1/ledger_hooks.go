package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HookRun is a hook as its policy had it when the update or the rollout began, and
// how far it has come. A later change of the policy therefore loses no closing hook.
type HookRun struct {
	// name is the hook's name.
	Name string `json:"name"`
	// at is the hook's point.
	At HookPoint `json:"at"`
	// job is the hook's job.
	// +optional
	Job *JobHook `json:"job,omitempty"`
	// http is the hook's http.
	// +optional
	HTTP *StoredEndpoint `json:"http,omitempty"`
	// timeoutSeconds is the hook's timeout.
	TimeoutSeconds int32 `json:"timeoutSeconds"`
	// onFailure is the hook's onFailure.
	// +optional
	OnFailure HookFailurePolicy `json:"onFailure,omitempty"`

	// state is Running, Passed or Failed. It is empty if the hook has yet to run.
	// +optional
	State HookState `json:"state,omitempty"`
	// runs counts how often the hook has started. Only a rollback or a retry starts one again.
	// +optional
	Runs int32 `json:"runs,omitempty"`
	// started is when the hook started, while it is Running.
	// +optional
	Started *metav1.Time `json:"started,omitempty"`
}

// StoredEndpoint is an HTTPEndpoint without its validation rules, which would slow each write of the ledger.
type StoredEndpoint struct {
	// url gets the request.
	URL string `json:"url"`
	// credentials is the prefix of keys in the Secret refit-gates.
	// +optional
	Credentials string `json:"credentials,omitempty"`
	// proxy is the URL of a proxy for the request.
	// +optional
	Proxy string `json:"proxy,omitempty"`
}

// HookState is how far a hook has come.
type HookState string

// The states of a hook that has started.
const (
	HookRunning HookState = "Running"
	HookPassed  HookState = "Passed"
	HookFailed  HookState = "Failed"
)

// HookSequence holds hooks that run without a grant: those around a rollout, or the
// closing hooks of a grant that ended before they had run, as when its Node was deleted.
type HookSequence struct {
	// id is a random identifier, or that of the grant.
	ID string `json:"id"`
	// policy is the UpdatePolicy that the hooks come from.
	Policy string `json:"policy"`
	// node is the name of the grant's Node. It is empty for a rollout.
	// +optional
	Node string `json:"node,omitempty"`
	// from is the version that the node ran before its update.
	// +optional
	From string `json:"from,omitempty"`
	// target is the version that the update or the rollout installs.
	// +optional
	Target string `json:"target,omitempty"`
	// result is how the update or the rollout ended. The closing hooks run once it is set.
	// +optional
	Result HookResult `json:"result,omitempty"`
	// hooks are the hooks, in order.
	// +listType=atomic
	Hooks []HookRun `json:"hooks"`
}

// HookResult tells a closing hook how an update or a rollout has ended.
type HookResult string

// The results that a closing hook is told.
const (
	HookResultSucceeded   HookResult = "Succeeded"
	HookResultAborted     HookResult = "Aborted"
	HookResultFailed      HookResult = "Failed"
	HookResultNodeDeleted HookResult = "NodeDeleted"
)

// HookSequence returns the grant's hooks, with what they are told.
func (g *Grant) HookSequence() HookSequence {
	sequence := HookSequence{ID: g.ID, Policy: g.Policy, Node: g.Node, From: g.From, Target: g.Target, Hooks: g.Hooks}
	switch {
	case g.Failure != nil, g.Undo != nil && g.Undo.Reason == ReasonRetried:
		sequence.Result = HookResultFailed
	case g.Undo != nil:
		sequence.Result = HookResultAborted
	case g.Step == StepRestore || g.Step == StepSettle:
		sequence.Result = HookResultSucceeded
	}
	return sequence
}
