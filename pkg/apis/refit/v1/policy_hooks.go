package v1

// Hook is a Job or an HTTP call that runs at one point of an update or a rollout.
// +kubebuilder:validation:XValidation:rule=`has(self.job) != has(self.http)`,message="must have exactly one of job and http"
// +kubebuilder:validation:XValidation:rule=`!(self.at in ['BeforeRollout', 'AfterRollout'] && has(self.job) && has(self.job.onNode) && self.job.onNode)`,message="a rollout has no one node, so its hooks cannot use job.onNode"
type Hook struct {
	// name identifies the hook in the status of the nodes that wait for it, and is the
	// value of its Job's label refit.dev/hook.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// at is when the hook runs: BeforeDrain, AfterDrain, BeforeUncordon or AfterUncordon
	// for each node, and BeforeRollout or AfterRollout for the policy as a whole. Once a
	// BeforeDrain or AfterDrain hook has started, the BeforeUncordon and AfterUncordon
	// hooks run however the node's update ends. The same holds for AfterRollout.
	At HookPoint `json:"at"`

	// job runs a Job, and passes when that completes.
	// +optional
	Job *JobHook `json:"job,omitempty"`

	// http sends a POST request, and passes when that is answered with success.
	// +optional
	HTTP *HTTPEndpoint `json:"http,omitempty"`

	// timeout is how long the hook may take. After that it has failed. It defaults to 10m.
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 10m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// onFailure is Stop, the default, or Report. With Stop, a failure before the reboot
	// returns the node to service until a later attempt, and any other failure halts the
	// rollout. With Report, Refit publishes a warning and goes on.
	// +optional
	OnFailure HookFailurePolicy `json:"onFailure,omitempty"`
}

// HookPoint is when a hook runs.
// +kubebuilder:validation:Enum=BeforeDrain;AfterDrain;BeforeUncordon;AfterUncordon;BeforeRollout;AfterRollout
type HookPoint string

// The points at which hooks run.
const (
	HookBeforeDrain    HookPoint = "BeforeDrain"
	HookAfterDrain     HookPoint = "AfterDrain"
	HookBeforeUncordon HookPoint = "BeforeUncordon"
	HookAfterUncordon  HookPoint = "AfterUncordon"
	HookBeforeRollout  HookPoint = "BeforeRollout"
	HookAfterRollout   HookPoint = "AfterRollout"
)

// HookPoints lists the points in the order in which they come.
var HookPoints = []HookPoint{HookBeforeRollout, HookBeforeDrain, HookAfterDrain, HookBeforeUncordon, HookAfterUncordon, HookAfterRollout}

// Closes reports whether hooks at this point undo what earlier ones did.
func (p HookPoint) Closes() bool {
	return p == HookBeforeUncordon || p == HookAfterUncordon || p == HookAfterRollout
}

// OfRollout reports whether hooks at this point run for a rollout, and not for each node.
func (p HookPoint) OfRollout() bool { return p == HookBeforeRollout || p == HookAfterRollout }

// HookFailurePolicy says what a hook's failure leads to.
// +kubebuilder:validation:Enum=Stop;Report
type HookFailurePolicy string

// What a hook's failure can lead to.
const (
	HookStops   HookFailurePolicy = "Stop"
	HookReports HookFailurePolicy = "Report"
)

// JobHook names the template of a hook's Job. A policy cannot bring a pod spec of its own.
type JobHook struct {
	// namespace is where the CronJob is, and where the Job runs. An administrator must
	// bind the ClusterRole refit-hooks there. It cannot be Refit's own namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// cronJob is the name of a suspended CronJob, whose jobTemplate the Job is made from.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	CronJob string `json:"cronJob"`

	// onNode runs the Job's pod on the node that is being updated, also while that is
	// cordoned.
	// +optional
	OnNode bool `json:"onNode,omitempty"`
}

// HTTPEndpoint is where a hook's request goes.
type HTTPEndpoint struct {
	// url gets the request. Redirects are not followed.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')`,message="must be a URL such as https://changes.example.com/refit, with no user, password or query; put credentials in the Secret refit-gates"
	URL string `json:"url"`

	// credentials is the prefix of keys in the Secret refit-gates, as for a gate. The
	// Secret's key NAME.url must list the URL.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Credentials string `json:"credentials,omitempty"`

	// proxy is the URL of a proxy for the request, such as http://proxy.example.com:3128.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Proxy string `json:"proxy,omitempty"`
}
