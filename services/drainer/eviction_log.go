package drainer

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// evictionLog remembers recent evictions, so that they are not repeated while the pod cache catches
// up. Losing it is harmless.
type evictionLog struct {
	mu    sync.Mutex
	byPod map[types.UID]eviction
	// byNode has the last drain of each node name.
	byNode map[string]drainReplacements
	// warned has, for each node name, the grants and the PodDisruptionBudgets that have held up its last drain.
	warned map[string][]warning
}

type warning struct {
	grant  string
	budget types.UID
}

func newEvictionLog() *evictionLog {
	return &evictionLog{byPod: map[types.UID]eviction{}, byNode: map[string]drainReplacements{}, warned: map[string][]warning{}}
}

func (l *evictionLog) record(pod types.UID, e eviction) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byPod[pod] = e
}

func (l *evictionLog) forget(pod types.UID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byPod, pod)
}

func (l *evictionLog) of(pods []*cluster.Pod) map[types.UID]eviction {
	l.mu.Lock()
	defer l.mu.Unlock()
	tried := map[types.UID]eviction{}
	for _, pod := range pods {
		if e, ok := l.byPod[pod.UID]; ok {
			tried[pod.UID] = e
		}
	}
	return tried
}

// refusedSince is when the present series of refusals of a pod began, or else now. A long pause ends a series.
func (l *evictionLog) refusedSince(pod types.UID, now time.Time) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := l.byPod[pod]; last.byBudget && !last.refusedSince.IsZero() && now.Sub(last.at) < holdsUpAfter {
		return last.refusedSince
	}
	return now
}

// firstWarning reports whether this drain has yet to warn of the budget, and notes that it now does.
func (l *evictionLog) firstWarning(node, grant string, budget types.UID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	given := slices.DeleteFunc(l.warned[node], func(w warning) bool { return w.grant != grant })
	first := !slices.Contains(given, warning{grant, budget})
	if first {
		given = append(given, warning{grant, budget})
	}
	l.warned[node] = given
	return first
}

// forgetNode is for a Node that was deleted.
func (l *evictionLog) forgetNode(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byNode, name)
	delete(l.warned, name)
}

// maxReplacementEvictions is how many of a workload's replacement pods are evicted from the cordoned
// node. Further ones stay.
const maxReplacementEvictions = 2

// replacementCount counts how often one workload's pods came back to a node during its drain. It
// catches causes that a pod's spec does not show, such as a webhook that sets nodeName, or a scheduler
// that ignores cordons.
type replacementCount struct {
	firstEviction time.Time
	// replacements counts the evicted pods that were created after the first eviction, and so after the cordon.
	replacements int
}

// replacementCounts are by workload.
type replacementCounts map[string]replacementCount

func (c replacementCounts) isReplacement(pod *cluster.Pod) bool {
	first := c[pod.Workload].firstEviction
	return !first.IsZero() && pod.CreationTimestamp.After(first)
}

func (c replacementCounts) givenUp(pod *cluster.Pod) bool {
	return c.isReplacement(pod) && c[pod.Workload].replacements >= maxReplacementEvictions
}

type drainReplacements struct {
	grant string
	replacementCounts
}

// countReplacements counts the replacement pods among those that were just evicted.
func (l *evictionLog) countReplacements(grant *v1.Grant, tried []*cluster.Pod, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, pod := range tried {
		if pod.Owner == cluster.OwnerNone || l.byPod[pod.UID].refusal != "" {
			continue
		}
		if l.byNode[grant.Node].grant != grant.ID {
			l.byNode[grant.Node] = drainReplacements{grant.ID, replacementCounts{}}
		}
		all := l.byNode[grant.Node].replacementCounts
		c := all[pod.Workload]
		if c.firstEviction.IsZero() {
			c.firstEviction = now
		} else if all.isReplacement(pod) {
			c.replacements++
		}
		all[pod.Workload] = c
	}
}

func (l *evictionLog) replacementsIn(grant *v1.Grant) replacementCounts {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.byNode[grant.Node]; c.grant == grant.ID {
		return maps.Clone(c.replacementCounts)
	}
	delete(l.byNode, grant.Node)
	return nil
}
