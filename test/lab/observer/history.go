package observer

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab/controlplane"
)

// history is all that was seen, each list in order.
type history struct {
	nodes      []version[*corev1.Node]
	policies   []version[*refitv1.UpdatePolicy]
	updates    []version[*refitv1.NodeUpdate]
	overrides  []version[*refitv1.UpdateOverride]
	budgets    []version[*refitv1.UpdateBudget]
	borrowings []version[*refitv1.MaintenanceRequest]
	pods       []*podLife
	slots      []slot
	reboots    []reboot
	requests   []controlplane.Request
	exits      []Violation
	// failed names the nodes that should end cordoned.
	failed []string
	// listed has the revision at which the ledger first listed a pod for an eviction outside a drain.
	listed map[types.UID]int64
	// barred is true while the ledger bars a release, and suspected while a suspect holds a rollout.
	barred, suspected bool
}

// moment is when a write was seen, and its place among all writes.
type moment struct {
	time     time.Time
	revision int64
}

type version[T any] struct {
	moment
	object  T
	deleted bool
}

// span is open while its end is zero.
type span struct{ start, end time.Time }

// slot is the period in which the ledger listed a grant.
type slot struct {
	span
	id, node string
}

type reboot struct {
	time     time.Time
	name     string
	cordoned bool
	pods     []*corev1.Pod
}

type podLife struct {
	// pod is the last version.
	pod           *corev1.Pod
	created, gone time.Time
	// leaving is the first sign of an eviction or a deletion.
	leaving  moment
	notReady []span
}

func (h history) clone() history {
	h.slots, h.pods = slices.Clone(h.slots), slices.Clone(h.pods)
	h.listed = maps.Clone(h.listed)
	for i, life := range h.pods {
		h.pods[i] = new(*life)
		h.pods[i].notReady = slices.Clone(life.notReady)
	}
	return h // The other lists only grow.
}

func (h *history) seeGrants(grants []refitv1.Grant, now time.Time) {
	listed := map[string]string{}
	for _, grant := range grants {
		listed[grant.ID] = grant.Node
	}
	for i, s := range h.slots {
		if !s.end.IsZero() {
			continue
		}
		if _, open := listed[s.id]; !open {
			h.slots[i].end = now
		}
		delete(listed, s.id)
	}
	for id, node := range listed {
		h.slots = append(h.slots, slot{span{start: now}, id, node})
	}
}

func (h *history) seeVerdicts(ledger refitv1.UpdateLedgerSpec, at moment) {
	h.barred, h.suspected = len(ledger.Bars) > 0, false
	for _, policy := range ledger.Policies {
		for _, rollout := range policy.Rollouts {
			for _, suspect := range rollout.Suspects {
				h.suspected = h.suspected || suspect.Stage != refitv1.SuspectCleared && suspect.Stage != refitv1.SuspectConfirmed
			}
			for _, eviction := range rollout.Evictions {
				if h.listed[eviction.UID] == 0 {
					h.listed[eviction.UID] = at.revision
				}
			}
		}
	}
}

func (l *podLife) see(pod *corev1.Pod, at moment, deleted bool) {
	l.pod = pod
	if l.leaving.revision == 0 && (deleted || pod.DeletionTimestamp != nil) {
		l.leaving = at
	}
	if deleted {
		l.gone = at.time
	}
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	last := len(l.notReady) - 1
	wasReady := last < 0 || !l.notReady[last].end.IsZero()
	if wasReady && !ready {
		l.notReady = append(l.notReady, span{start: at.time})
	} else if !wasReady && ready {
		l.notReady[last].end = at.time
	}
}

func nodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func podName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
