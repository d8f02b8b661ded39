package drain

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/internal/cluster"
)

// usualVolumeWait is several times what a cloud disk takes to detach.
const usualVolumeWait = 2 * time.Minute

// Settings are a policy's spec.drain, parsed.
type Settings struct {
	Timeout time.Duration
	// GracePeriod is nil if each pod keeps its own.
	GracePeriod       *time.Duration
	LoadBalancerDelay time.Duration
	Delay             time.Duration
	// PodSelector is nil if every pod leaves.
	PodSelector       labels.Selector
	StuckPodTimeout   time.Duration
	VolumeTimeout     time.Duration
	MustFinish        PodMatches
	MustFinishTimeout time.Duration
	KeepCordoned      bool
	EvictOwnerless    PodMatches
	EvictLast         PodMatches
	DeletePastBudget  PodMatches
	Surge             PodMatches
	SpareRoom         SpareRoom
	NoPendingTaint    bool
}

// SpareRoom has no Namespace if the policy asks for none.
type SpareRoom struct {
	Namespace string
	Timeout   time.Duration
}

// SurgeWait is how long evictions wait for replacement pods. It leaves them the rest of the timeout.
func (s *Settings) SurgeWait() time.Duration { return s.Timeout / 2 }

// FirstEvictionDelay is the time between the cordon and the first eviction.
func (s *Settings) FirstEvictionDelay() time.Duration { return max(s.Delay, s.LoadBalancerDelay) }

// VolumeWait is how long the reboot waits for volumes to detach.
func (s *Settings) VolumeWait() time.Duration {
	return cmp.Or(s.VolumeTimeout, min(usualVolumeWait, s.Timeout))
}

// At is a drain with these settings at one moment.
func (s *Settings) At(ownNamespace string, began, now time.Time) Drain {
	return Drain{Settings: s, OwnNamespace: ownNamespace, Began: began, Now: now}
}

// PodMatches picks the pods that any of its entries does.
type PodMatches []PodMatch

// PodMatch picks pods by their labels, in any namespace unless it lists some.
type PodMatch struct {
	Namespaces []string
	Selector   labels.Selector
}

// Match reports whether the pod is picked.
func (matches PodMatches) Match(pod *cluster.Pod) bool {
	return slices.ContainsFunc(matches, func(m PodMatch) bool {
		return (len(m.Namespaces) == 0 || slices.Contains(m.Namespaces, pod.Namespace)) && m.Selector.Matches(labels.Set(pod.Labels))
	})
}
