package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PolicyRecord is what the scheduler remembers of one policy.
type PolicyRecord struct {
	// name is the UpdatePolicy's name.
	Name string `json:"name"`
	// resumed is the last spec.resume that was honoured.
	// +optional
	Resumed Token `json:"resumed,omitempty"`
	// approved is the last spec.approve that was honoured.
	// +optional
	Approved Token `json:"approved,omitempty"`
	// returns counts the nodes that have returned to service. A gate's health
	// must hold anew after each.
	// +optional
	Returns int64 `json:"returns,omitempty"`
	// lastReturn is when a node last returned to service, for some minutes after.
	// +optional
	LastReturn *metav1.Time `json:"lastReturn,omitempty"`
	// domain is the value of budget.topologyKey on the last node that started.
	// +optional
	Domain string `json:"domain,omitempty"`
	// runningToEnd is set while schedule.runToEnd keeps the schedule open for
	// the nodes that a window left.
	// +optional
	RunningToEnd bool `json:"runningToEnd,omitempty"`
	// halt keeps nodes from starting until the policy is resumed.
	// +optional
	Halt *Cause `json:"halt,omitempty"`
	// lost names the nodes that were deleted after their commit, since the last
	// update that succeeded.
	// +listType=atomic
	// +optional
	Lost []string `json:"lost,omitempty"`
	// rollouts has the current or last rollout of each group of like hosts.
	// +listType=atomic
	// +optional
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// past has the last rollouts that ended, newest first.
	// +listType=atomic
	// +optional
	Past []RolloutSummary `json:"past,omitempty"`
}

// Rollout is one pass over a policy's like hosts.
type Rollout struct {
	// group is the hosts' driver and, if it has versions, their variant and
	// architecture.
	Group string `json:"group"`
	// target is the one version that the rollout installs.
	// +optional
	Target string `json:"target,omitempty"`
	// started is when the rollout opened.
	Started metav1.Time `json:"started"`
	// firstGrant is when its first node started. Nodes that join later wait
	// for another rollout.
	// +optional
	FirstGrant *metav1.Time `json:"firstGrant,omitempty"`
	// finished is when its last node was done.
	// +optional
	Finished *metav1.Time `json:"finished,omitempty"`
	// from is the version that its first node ran before.
	// +optional
	From string `json:"from,omitempty"`
	// updated counts the updated nodes that speak for the release. It paces the rollout.
	// +optional
	Updated int32 `json:"updated,omitempty"`
	// updatedSinceStart counts the nodes that it has updated since it last opened.
	// +optional
	UpdatedSinceStart int32 `json:"updatedSinceStart,omitempty"`
	// rebooted names the last of them, if their hosts have no versions to tell by.
	// +listType=atomic
	// +optional
	Rebooted []string `json:"rebooted,omitempty"`
	// soaking is since when moved pods have run well on updated nodes.
	// +optional
	Soaking *metav1.Time `json:"soaking,omitempty"`
	// proven is set once they have done so for the whole soak.
	// +optional
	Proven bool `json:"proven,omitempty"`
	// approved is set once a person has let the rollout go past its canaries.
	// +optional
	Approved bool `json:"approved,omitempty"`
	// watched are the workloads that its drains moved lately.
	// +listType=atomic
	// +optional
	Watched []WatchedWorkload `json:"watched,omitempty"`
	// drainSeconds is how long its last node took to drain.
	// +optional
	DrainSeconds int32 `json:"drainSeconds,omitempty"`
	// nodeSeconds is how long its last node held its slot.
	// +optional
	NodeSeconds int32 `json:"nodeSeconds,omitempty"`
}

// WatchedWorkload halts the rollout if it fails on updated nodes.
type WatchedWorkload struct {
	WorkloadBaseline `json:",inline"`
	// moved is when the node that it left returned to service.
	Moved metav1.Time `json:"moved"`
}

// VersionSeen starts the clock of version.minAge.
type VersionSeen struct {
	// version is the release.
	Version string `json:"version"`
	// node is set if only that node was offered it. The clock then counts for it alone.
	// +optional
	Node string `json:"node,omitempty"`
	// firstSeen is when a host was first offered it.
	FirstSeen metav1.Time `json:"firstSeen"`
}

// Bar keeps a bad release off all nodes of its group.
type Bar struct {
	// group is the driver, variant and architecture.
	Group string `json:"group"`
	// version is the release.
	Version string `json:"version"`
	// policy found the fault. Resuming it lifts the bar.
	Policy string `json:"policy"`
}
