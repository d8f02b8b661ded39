package v1

import "k8s.io/apimachinery/pkg/util/intstr"

// VersionPolicy chooses among the OS versions that hosts are offered. It has no
// effect on hosts that only report that they need a reboot, and have no version to
// choose.
type VersionPolicy struct {
	// pin is the exact version to run, such as 1.31.0. It may be older than the
	// running version, and it overrides a version lock set on the host. Omit it to
	// follow the newest release.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self == '' || self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')`,message="must be one whole version, such as 1.31.0; omit it to follow the newest release"
	// +optional
	Pin string `json:"pin,omitempty"`

	// minAge is how long Refit waits after it first sees a new version before it
	// installs it, such as 72h. It does not apply to a pinned version.
	// +optional
	MinAge Duration `json:"minAge,omitempty"`

	// after lets the policy take only a version that another policy has run for some
	// time. It applies to a pinned version too, but never to a way back.
	// +optional
	After *Promotion `json:"after,omitempty"`

	// deny lists versions that are never installed.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:XValidation:rule=`self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')`,message="must be one whole version, such as 1.31.0"
	// +listType=atomic
	// +optional
	Deny []string `json:"deny,omitempty"`

	// autoRollback returns a node to its previous version if the new release fails on
	// it and its agent still responds. The rollout stays halted.
	// +optional
	AutoRollback bool `json:"autoRollback,omitempty"`
}

// Promotion names the policy that must have run a version first.
// +kubebuilder:validation:XValidation:rule=`has(self.policy) != has(self.record)`,message="must have exactly one of policy and record"
type Promotion struct {
	// policy is the name of an UpdatePolicy in this cluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Policy string `json:"policy,omitempty"`

	// record is the name of a PromotionRecord, which stands for a policy in another
	// cluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Record string `json:"record,omitempty"`

	// for is how long that policy must have run the version after the end of its rollout,
	// such as 72h. Omit it to follow as soon as that rollout has ended.
	// +optional
	For Duration `json:"for,omitempty"`
}

// Budget limits how many nodes are out of service at once.
type Budget struct {
	// maxUnavailable is the maximum number of this policy's nodes that may be out of
	// service at once. It is a count, or a percentage that is rounded down but never
	// below 1. Nodes that are not Ready, or that someone else cordoned, count too.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule=`type(self) == int ? (self >= 1 && self <= 100000) : self.matches('^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$')`,message="must be a count from 1, such as 3, or a percentage from 1% to 100%, such as 10%; to start nothing, set paused: true"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// gap is how long a node still counts against maxUnavailable after it is back in
	// service. Use it to leave time between one node and the next.
	// +optional
	Gap Duration `json:"gap,omitempty"`

	// topologyKey is the key of a node label, such as topology.kubernetes.io/zone.
	// Within this policy, Refit updates nodes together only if they have the same
	// value for it: for example, one zone at a time.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	TopologyKey string `json:"topologyKey,omitempty"`
}

// CanaryPolicy controls how a release is tested on the first nodes of a rollout.
type CanaryPolicy struct {
	// nodes is how many nodes are updated first, as canaries. After them, the number
	// of nodes that update at once doubles with each wave, up to
	// budget.maxUnavailable. 0 means no canaries, no soak, and the full budget from
	// the start.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	Nodes *int32 `json:"nodes,omitempty"`

	// soak is how long evicted pods must run without failing on updated nodes before
	// the rollout continues. To put real pods on the canaries, Refit may drain one
	// more node and delay its reboot until the soak passes. 0s skips the soak.
	// +kubebuilder:default="10m"
	// +optional
	Soak Duration `json:"soak,omitempty"`

	// requireApproval stops each rollout after its canary nodes, until someone runs
	// refit approve or changes spec.approve.
	// +optional
	RequireApproval bool `json:"requireApproval,omitempty"`
}

// RebootPolicy controls the restart of a drained node.
type RebootPolicy struct {
	// delay is how long to wait between the end of the drain and the reboot.
	// +optional
	Delay Duration `json:"delay,omitempty"`

	// timeout is how long a node has to come back from its reboot. When it runs out,
	// the node becomes Failed, stays cordoned and halts the rollout.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// VerifyPolicy controls the health checks that follow the reboot.
type VerifyPolicy struct {
	// timeout is how long a rebooted node has to become healthy. The workloads that
	// were evicted from it then have the same time again to recover. When it runs out,
	// the node becomes Failed and halts the rollout.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// NodeLabels tell other programs where a node is in its update. Their keys must be
// listed in the installation value admissionPolicy.extraNodeLabels.
type NodeLabels struct {
	// during are labels that Refit sets when it cordons the node. When it uncordons
	// the node, it restores their previous values.
	// +kubebuilder:validation:MaxProperties=8
	// +optional
	During map[string]string `json:"during,omitempty"`

	// after are labels that Refit sets when the node returns to service. It does not
	// remove them.
	// +kubebuilder:validation:MaxProperties=8
	// +optional
	After map[string]string `json:"after,omitempty"`
}
