package drainer

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// evictionLog saves repeating requests while the cache catches up. Losing it is harmless.
type evictionLog struct {
	mu    sync.Mutex
	byPod map[types.UID]eviction
	// byNode has the last drain of each node name.
	byNode map[string]drainChases
}

func newEvictionLog() *evictionLog {
	return &evictionLog{byPod: map[types.UID]eviction{}, byNode: map[string]drainChases{}}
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

// maxChased is how many of a workload's replacements are evicted from the cordoned node before that is given up.
const maxChased = 2

// chase follows one workload through a drain. It catches what no pod shows,
// such as a webhook that sets nodeName, or a scheduler that ignores cordons.
type chase struct {
	firstEviction time.Time
	// replacements counts the evicted pods that were created after the first eviction, and so after the cordon.
	replacements int
}

// chases are by workload.
type chases map[string]chase

func (c chases) isReplacement(pod *cluster.Pod) bool {
	first := c[pod.Workload].firstEviction
	return !first.IsZero() && pod.CreationTimestamp.After(first)
}

func (c chases) givenUp(pod *cluster.Pod) bool {
	return c.isReplacement(pod) && c[pod.Workload].replacements >= maxChased
}

type drainChases struct {
	grant string
	chases
}

// noteChased counts those of the tried pods that were evicted.
func (l *evictionLog) noteChased(grant *v1.Grant, tried []*cluster.Pod, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, pod := range tried {
		if pod.Owner == cluster.OwnerNone || l.byPod[pod.UID].refusal != "" {
			continue
		}
		if l.byNode[grant.Node].grant != grant.ID {
			l.byNode[grant.Node] = drainChases{grant.ID, chases{}}
		}
		all := l.byNode[grant.Node].chases
		c := all[pod.Workload]
		if c.firstEviction.IsZero() {
			c.firstEviction = now
		} else if all.isReplacement(pod) {
			c.replacements++
		}
		all[pod.Workload] = c
	}
}

func (l *evictionLog) chasedIn(grant *v1.Grant) chases {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.byNode[grant.Node]; c.grant == grant.ID {
		return maps.Clone(c.chases)
	}
	delete(l.byNode, grant.Node)
	return nil
}
