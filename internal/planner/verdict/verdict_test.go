package verdict

import (
	"cmp"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var now = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

type fixedClock struct{}

func (fixedClock) Reached(t time.Time) bool { return !now.Before(t) }

func (fixedClock) TimedOut(since time.Time, limit time.Duration) bool { return now.Sub(since) >= limit }

func TestJudge(t *testing.T) {
	type pods = []cluster.Pod
	var (
		ready    = cluster.Pod{Node: "updated", Ready: true}
		crashing = cluster.Pod{Node: "updated", Crashing: true}
		starting = cluster.Pod{Node: "updated", ReadyChanged: now.Add(-time.Minute)}
	)
	soakingFor := func(d time.Duration) *Soak {
		return &Soak{Length: 10 * time.Minute, Since: new(metav1.NewTime(now.Add(-d))), CanariesBack: true}
	}
	for name, c := range map[string]struct {
		pods          pods
		failingBefore int32
		soak          *Soak
		want          Finding
	}{
		"a pod crashes on an updated node":   {pods: pods{crashing}, want: Bad},
		"a pod never becomes ready there":    {pods: pods{{Node: "updated", ReadyChanged: now.Add(-time.Hour)}}, want: Bad},
		"a pod is still starting":            {pods: pods{ready, starting}, soak: soakingFor(time.Hour), want: Unchanged},
		"it crashes on an old node too":      {pods: pods{crashing, {Node: "old", Crashing: true}}, want: Unchanged},
		"an old node's pod may yet fail too": {pods: pods{crashing, {Node: "old"}}, want: Unchanged},
		"as many failed before":              {pods: pods{crashing}, failingBefore: 1, want: Unchanged},
		"a new template crashes":             {pods: pods{{Node: "updated", Crashing: true, Revision: "r2"}}, want: Unchanged},
		"it crashes on a rebooting node":     {pods: pods{{Node: "rebooting", Crashing: true}}, want: Unchanged},
		"only old nodes have pods":           {pods: pods{{Node: "old", Ready: true}}, soak: soakingFor(time.Hour), want: NoEvidence},
		"the ready pod never left its node":  {pods: pods{{Node: "updated", Ready: true, ToleratesCordon: true}}, soak: soakingFor(time.Hour), want: NoEvidence},
		"a canary is still out":              {pods: pods{ready}, soak: &Soak{}, want: Unchanged},
		"the witness's pods are on the way":  {pods: pods{ready}, soak: &Soak{CanariesBack: true, PodsMoving: true}, want: Unchanged},
		"moved pods are ready":               {pods: pods{ready}, soak: &Soak{CanariesBack: true}, want: SoakBegins},
		"the soak has not passed":            {pods: pods{ready}, soak: soakingFor(9 * time.Minute), want: Unchanged},
		"the soak has passed":                {pods: pods{ready}, soak: soakingFor(11 * time.Minute), want: Proven},
		"a pod crashes at the soak's end":    {pods: pods{ready, crashing}, soak: soakingFor(11 * time.Minute), want: Bad},
	} {
		t.Run(name, func(t *testing.T) {
			var all []*cluster.Pod
			for i, pod := range c.pods {
				pod.Name, pod.Workload, pod.Revision = "web-"+strconv.Itoa(i), "Deployment/shop/web", cmp.Or(pod.Revision, "r1")
				all = append(all, &pod)
			}
			got := Judge(Facts{
				Workloads: []v1.WorkloadBaseline{{Name: "Deployment/shop/web", Revision: "r1", Failing: c.failingBefore}},
				Pods:      cluster.NewPodSet(all...), ReadyWithin: 10 * time.Minute, Soak: c.soak, Clock: fixedClock{},
				NodeKind: func(node string) NodeKind { return map[string]NodeKind{"updated": Updated, "old": Old}[node] },
			})
			if got.Finding != c.want {
				t.Errorf("the finding is %d, want %d; the evidence is %+v", got.Finding, c.want, got.Evidence)
			}
		})
	}
}
