package drainer

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// evictionLog saves repeating requests while the cache catches up. Losing it is harmless.
type evictionLog struct {
	mu    sync.Mutex
	byPod map[types.UID]eviction
	// chases has the last drain of each node name that met late pods.
	chases map[string]chase
}

func newEvictionLog() *evictionLog {
	return &evictionLog{byPod: map[types.UID]eviction{}, chases: map[string]chase{}}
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

type chase struct {
	grant      string
	byWorkload map[string]int
}

// noteChased counts those of a drain's late pods that have just been evicted.
func (l *evictionLog) noteChased(grant *v1.Grant, late []*cluster.Pod) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, pod := range late {
		if l.chases[grant.Node].grant != grant.ID {
			l.chases[grant.Node] = chase{grant.ID, map[string]int{}}
		}
		if l.byPod[pod.UID].refusal == "" {
			l.chases[grant.Node].byWorkload[pod.Workload]++
		}
	}
}

func (l *evictionLog) chasedIn(grant *v1.Grant) map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.chases[grant.Node]; c.grant == grant.ID {
		return maps.Clone(c.byWorkload)
	}
	delete(l.chases, grant.Node)
	return nil
}
