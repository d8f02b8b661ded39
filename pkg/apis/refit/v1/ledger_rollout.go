package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PolicyRecord is the scheduler's stored state for one policy.
type PolicyRecord struct {
	// name is the UpdatePolicy's name.
	Name string `json:"name"`
	// deleted is when the policy was deleted. The record stays for an hour, and for as
	// long as it has a halt, since a sync from Git may create the policy again.
	// +optional
	Deleted *metav1.Time `json:"deleted,omitempty"`
	// paused is the last value of the policy's spec.paused, so that a change of it is
	// announced once.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// resumed is the last value of the policy's spec.resume that Refit handled.
	// +optional
	Resumed Token `json:"resumed,omitempty"`
	// approved is the last value of the policy's spec.approve that Refit handled.
	// +optional
	Approved Token `json:"approved,omitempty"`
	// returns counts the nodes that have returned to service. Each return restarts the
	// holdFor time of the policy's gates.
	// +optional
	Returns int64 `json:"returns,omitempty"`
	// lastReturn is when a node last returned to service. It is cleared after some
	// minutes.
	// +optional
	LastReturn *metav1.Time `json:"lastReturn,omitempty"`
	// domain is the value of budget.topologyKey on the last node that started.
	// +optional
	Domain string `json:"domain,omitempty"`
	// runningToEnd is true while schedule.runToEnd lets a rollout continue after its
	// window has closed.
	// +optional
	RunningToEnd bool `json:"runningToEnd,omitempty"`
	// halt is why the policy is halted. No node starts until someone resumes the
	// policy.
	// +optional
	Halt *Cause `json:"halt,omitempty"`
	// lost lists the nodes that were deleted after their reboot began, since the last
	// successful update. Two in a row halt the policy.
	// +listType=atomic
	// +optional
	Lost []string `json:"lost,omitempty"`
	// rollouts has the current or last rollout of each group of similar hosts.
	// +listType=atomic
	// +optional
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// past has the last rollouts that ended, newest first.
	// +listType=atomic
	// +optional
	Past []RolloutSummary `json:"past,omitempty"`
	// versionsRun says how long the policy's hosts have run their last versions, newest
	// first.
	// +listType=atomic
	// +optional
	VersionsRun []VersionRun `json:"versionsRun,omitempty"`
}

// Rollout is the update of one group of a policy's hosts to one version.
type Rollout struct {
	// group identifies the hosts that the rollout covers: their driver and, if the
	// driver has versions, their OS variant and architecture.
	Group string `json:"group"`
	// target is the one version that the rollout installs.
	// +optional
	Target string `json:"target,omitempty"`
	// started is when the rollout began.
	Started metav1.Time `json:"started"`
	// firstGrant is when the rollout's first node started. Nodes that join the cluster
	// later wait for the next rollout.
	// +optional
	FirstGrant *metav1.Time `json:"firstGrant,omitempty"`
	// finished is when the rollout's last node was done.
	// +optional
	Finished *metav1.Time `json:"finished,omitempty"`
	// from is the version that the rollout's first node ran before its update.
	// +optional
	From string `json:"from,omitempty"`
	// updated is the number of nodes updated so far. This sets how many may update at
	// once.
	// +optional
	Updated int32 `json:"updated,omitempty"`
	// updatedSinceStart is the number of nodes updated since the time in started. It
	// differs from updated if the rollout ended and was reopened, or was resumed after
	// a bad release.
	// +optional
	UpdatedSinceStart int32 `json:"updatedSinceStart,omitempty"`
	// rebooted lists the most recently updated nodes, for hosts whose version does not
	// show that they were updated: those without one, and those with patch sets.
	// +listType=atomic
	// +optional
	Rebooted []string `json:"rebooted,omitempty"`
	// soaking is when the soak began: since then, evicted pods have run on updated
	// nodes without failing.
	// +optional
	Soaking *metav1.Time `json:"soaking,omitempty"`
	// proven is true once the soak has passed.
	// +optional
	Proven bool `json:"proven,omitempty"`
	// furtherCanaries counts the witnesses that were updated before the proof, because
	// none of their pods reached an updated node.
	// +optional
	FurtherCanaries int32 `json:"furtherCanaries,omitempty"`
	// impaired lists the updated nodes that had a failing probe, or a condition or taint
	// that keeps pods off, already before their update.
	// +listType=atomic
	// +optional
	Impaired []string `json:"impaired,omitempty"`
	// approved is true once a person has let the rollout continue after its canary
	// nodes.
	// +optional
	Approved bool `json:"approved,omitempty"`
	// watched are the last workloads whose pods this rollout evicted, as healthy as
	// they were before.
	// +listType=atomic
	// +optional
	Watched []WatchedWorkload `json:"watched,omitempty"`
	// suspects are the failures on updated nodes that Refit is looking into, or has.
	// No node starts until each of them is Cleared.
	// +listType=atomic
	// +optional
	Suspects []Suspect `json:"suspects,omitempty"`
	// incidents are the last failures that a move to another node cured. Several in
	// a short time show a release on which only some starts fail.
	// +listType=atomic
	// +optional
	Incidents []Incident `json:"incidents,omitempty"`
	// evictions are the pods that the drainer may evict now, outside any drain: for a
	// suspect's trial, or because they fail on a bad release.
	// +listType=atomic
	// +optional
	Evictions []Eviction `json:"evictions,omitempty"`
	// toQuarantine lists the nodes on which this bad release was seen to fail, until
	// each has been cordoned.
	// +listType=atomic
	// +optional
	ToQuarantine []string `json:"toQuarantine,omitempty"`
	// noRoom is true once a pod could not be scheduled while a node on this bad release
	// was cordoned. No further node is cordoned then.
	// +optional
	NoRoom bool `json:"noRoom,omitempty"`
	// drainSeconds is how many seconds the drain of its most recent node took.
	// +optional
	DrainSeconds int32 `json:"drainSeconds,omitempty"`
	// nodeSeconds is how many seconds the update of its most recent node took.
	// +optional
	NodeSeconds int32 `json:"nodeSeconds,omitempty"`
}

// WatchedWorkload is a workload whose pods a rollout has evicted.
type WatchedWorkload struct {
	WorkloadBaseline `json:",inline"`
	// moved is when the node that its pod was evicted from returned to service.
	Moved metav1.Time `json:"moved"`
}

// VersionSeen records when Refit first saw a version, for the policy's
// version.minAge.
type VersionSeen struct {
	// version is the OS version.
	Version string `json:"version"`
	// node is set if only that node was offered the version. firstSeen then applies to
	// that node alone.
	// +optional
	Node string `json:"node,omitempty"`
	// firstSeen is when a host was first offered the version.
	FirstSeen metav1.Time `json:"firstSeen"`
}

// Bar stops every policy from installing a release on which pods failed.
type Bar struct {
	// group identifies the hosts that the bar applies to: their driver, OS variant and
	// architecture.
	Group string `json:"group"`
	// version is the barred OS version.
	Version string `json:"version"`
	// policy is the UpdatePolicy under which the release failed.
	Policy string `json:"policy"`
}
