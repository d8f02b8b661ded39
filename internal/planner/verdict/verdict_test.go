package verdict

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var now = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }

type fixedClock struct{}

func (fixedClock) Stamp() metav1.Time       { return metav1.NewTime(now) }
func (fixedClock) Reached(t time.Time) bool { return !now.Before(t) }

func (fixedClock) TimedOut(since time.Time, limit time.Duration) bool { return now.Sub(since) >= limit }

// fleet has so many updated nodes, named new0 and so on, and one named old.
type fleet int

func (fleet) Node(name string) Node {
	return Node{Name: name, Kind: map[string]NodeKind{"new": Updated, "old": Old}[strings.TrimRight(name, "0123456789")]}
}

func (f fleet) Nodes() (nodes []Node) {
	for i := range int(f) {
		nodes = append(nodes, f.Node(fmt.Sprint("new", i)))
	}
	return nodes
}

func (fleet) HasOldNode() bool            { return true }
func (fleet) Tied(*cluster.Pod) bool      { return false }
func (fleet) Evictable(*cluster.Pod) bool { return true }
func (fleet) Steered(Steering) bool       { return true }

const web = "Deployment/shop/web"

type pods = []cluster.Pod

// factsWith has a moved workload, web. Its pods are five minutes old, unless they say otherwise.
func factsWith(updated int, list pods) Facts {
	var all []*cluster.Pod
	for i, pod := range list {
		pod.Name, pod.Workload, pod.Revision, pod.Owner = fmt.Sprint("pod-", i), cmp.Or(pod.Workload, web), cmp.Or(pod.Revision, "r1"), cluster.OwnerService
		pod.CreationTimestamp = cmp.Or(pod.CreationTimestamp, ago(5*time.Minute))
		pod.ReadyChanged = cmp.Or(pod.ReadyChanged, pod.CreationTimestamp.Time)
		all = append(all, &pod)
	}
	return Facts{
		Workloads: []v1.WorkloadBaseline{{Name: web, Revision: "r1", Ready: 2}}, Pods: cluster.NewPodSet(all...),
		Began: now.Add(-time.Hour), Updated: int32(updated), Cluster: fleet(updated),
		ReadyWithin: 10 * time.Minute, SoakLength: 10 * time.Minute, Clock: fixedClock{},
	}
}

var (
	ready    = cluster.Pod{Node: "new0", Ready: true}
	crashing = cluster.Pod{Node: "new0", Crashing: true}
	starting = cluster.Pod{Node: "new0"}
)

func TestWhatIsSuspect(t *testing.T) {
	crashed := func(after, since time.Duration) cluster.Pod {
		return cluster.Pod{Node: "new0", Crashing: true, RanFor: after, LastCrash: now.Add(-since), ReadyChanged: now.Add(-since)}
	}
	old, oldCrashing := cluster.Pod{Node: "old", Ready: true}, cluster.Pod{Node: "old", Crashing: true}
	for name, c := range map[string]struct {
		pods          pods
		failingBefore int32
		want          bool
	}{
		"all is well":                        {pods: pods{ready, starting, old}},
		"a pod is in a crash loop":           {pods: pods{crashing}, want: true},
		"a new pod has just crashed once":    {pods: pods{{Node: "new0", Ready: true, LastCrash: now, RanFor: time.Second}}, want: true},
		"it did so a minute ago":             {pods: pods{{Node: "new0", Ready: true, LastCrash: now.Add(-time.Minute), RanFor: time.Second}}},
		"a pod crashes after an hour":        {pods: pods{crashed(time.Hour, time.Second)}},
		"and does not come back":             {pods: pods{crashed(time.Hour, 3*time.Minute)}, want: true},
		"a pod never becomes ready":          {pods: pods{{Node: "new0", ReadyChanged: now.Add(-time.Hour)}}, want: true},
		"a pod stops being ready":            {pods: pods{{Node: "new0", WasReady: true}}, want: true},
		"one of many fails on old nodes too": {pods: pods{crashing, oldCrashing, old}, want: true},
		"most do":                            {pods: pods{crashing, oldCrashing, oldCrashing, old}},
		"as many failed before":              {pods: pods{crashing}, failingBefore: 1},
		"and that one fails still":           {pods: pods{crashing, oldCrashing, old}, failingBefore: 1, want: true},
		"it crashes on a rebooting node":     {pods: pods{{Node: "rebooting", Crashing: true}}},
		"it has opted out":                   {pods: pods{{Node: "new0", Crashing: true, IgnoreFailures: true}}},
		"another workload fails":             {pods: pods{{Node: "new0", Crashing: true, Workload: "api"}, {Node: "old", Ready: true, Workload: "api"}}, want: true},
		"it has failed for days":             {pods: pods{{Node: "new0", Crashing: true, Workload: "api", ObjectMeta: metav1.ObjectMeta{CreationTimestamp: ago(72 * time.Hour)}}}},
	} {
		t.Run(name, func(t *testing.T) {
			facts := factsWith(1, c.pods)
			facts.Workloads[0].Failing = c.failingBefore
			if got := Judge(facts); Suspected(got.Suspects) != c.want || got.Finding == Bad || len(got.Evict) > 0 {
				t.Errorf("the verdict is %+v", got)
			}
		})
	}
}

func TestSoak(t *testing.T) {
	soakingFor := func(d time.Duration) *Soak { return &Soak{Since: new(ago(d)), CanariesBack: true} }
	for name, c := range map[string]struct {
		pods  pods
		soak  *Soak
		gates *Gates
		want  Finding
	}{
		"a pod is still starting":           {pods: pods{ready, starting}, soak: soakingFor(time.Hour), want: Unchanged},
		"only old nodes have pods":          {pods: pods{{Node: "old", Ready: true}}, soak: soakingFor(time.Hour), want: NoEvidence},
		"the ready pod never left its node": {pods: pods{{Node: "new0", Ready: true, ToleratesCordon: true}}, soak: soakingFor(time.Hour), want: NoEvidence},
		"a canary is still out":             {pods: pods{ready}, soak: &Soak{}, want: Unchanged},
		"the witness's pods are on the way": {pods: pods{ready}, soak: &Soak{CanariesBack: true, PodsMoving: true}, want: Unchanged},
		"moved pods are ready":              {pods: pods{ready}, soak: &Soak{CanariesBack: true}, want: SoakBegins},
		"the soak has not passed":           {pods: pods{ready}, soak: soakingFor(9 * time.Minute), want: Unchanged},
		"the soak has passed":               {pods: pods{ready}, soak: soakingFor(11 * time.Minute), want: Proven},
		"a pod crashes at the soak's end":   {pods: pods{ready, crashing}, soak: soakingFor(11 * time.Minute), want: Unchanged},
		"a gate has not answered":           {pods: pods{ready}, soak: soakingFor(11 * time.Minute), gates: &Gates{}, want: Unchanged},
		"the gate is open":                  {pods: pods{ready}, soak: soakingFor(11 * time.Minute), gates: &Gates{Open: true}, want: Proven},
	} {
		t.Run(name, func(t *testing.T) {
			facts := factsWith(1, c.pods)
			facts.Soak, facts.Gates = c.soak, c.gates
			if got := Judge(facts); got.Finding != c.want {
				t.Errorf("the finding is %d, want %d; the evidence is %+v", got.Finding, c.want, got.Evidence)
			}
		})
	}
}

func TestHowManyRoundsABarNeeds(t *testing.T) {
	other := cluster.Pod{Node: "new0", Ready: true, Workload: "api"}
	fromBefore := crashing
	fromBefore.CreationTimestamp = ago(time.Hour)
	const never = 9
	for name, c := range map[string]struct {
		updated         int
		pods            pods
		firstOn         string
		failedElsewhere int32
		want            int
	}{
		"all on the canary fails":               {updated: 1, pods: pods{crashing}, want: 1},
		"one workload of several":               {updated: 1, pods: pods{crashing, other, other}, want: 2},
		"the only pod of one node among many":   {updated: 20, pods: pods{crashing}, firstOn: "new1", want: 2},
		"it runs well on other updated nodes":   {updated: 20, pods: pods{crashing, {Node: "new2", Ready: true}}, firstOn: "new1", want: 3},
		"it has failed on an old node":          {updated: 1, pods: pods{crashing}, failedElsewhere: 1, want: 2},
		"it fails on just one node among many":  {updated: 20, pods: pods{crashing}, want: never},
		"its image cannot be pulled":            {updated: 1, pods: pods{{Node: "new0", CannotStart: true}}, want: never},
		"the pod has been down since before it": {updated: 1, pods: pods{fromBefore}, want: never},
	} {
		t.Run(name, func(t *testing.T) {
			facts, rounds := factsWith(c.updated, c.pods), 0
			s := v1.Suspect{
				Name: web, Revision: "r1", Node: "new0", Stage: v1.SuspectRetrial, Since: ago(time.Hour), StageSince: ago(6 * time.Minute),
				RanAt: new(ago(6 * time.Minute)), FailedElsewhere: c.failedElsewhere,
			}
			for ; rounds < never && Judge(facts).Finding != Bad; rounds++ {
				s.FailedOn, s.RanOn = append(s.FailedOn, cmp.Or(c.firstOn, "new0")), append(s.RanOn, "old")
				facts.Suspects = []v1.Suspect{s}
			}
			if rounds != c.want {
				t.Errorf("it needs %d rounds, want %d", rounds, c.want)
			}
		})
	}
}

func TestIncidentsBarAReleaseOnWhichOnlySomeStartsFail(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*v1.Incident)
		want Finding
	}{
		"several workloads in a few nodes": {func(*v1.Incident) {}, Bad},
		"over many nodes":                  {func(i *v1.Incident) { i.Updated = 10 }, Unchanged},
		"one workload":                     {func(i *v1.Incident) { i.Name = "flaky" }, Unchanged},
		"one node":                         {func(i *v1.Incident) { i.Node = "new0" }, Unchanged},
		"one outage":                       {func(i *v1.Incident) { i.At = ago(time.Minute) }, Unchanged},
	} {
		t.Run(name, func(t *testing.T) {
			facts := factsWith(20, pods{{Node: "old", Ready: true}})
			facts.Suspects = []v1.Suspect{{
				Name: web, Revision: "r1", Node: "new0", Symptom: v1.SymptomCrashing, Stage: v1.SuspectControl, Since: ago(10 * time.Minute),
				FailedOn: []string{"new0"}, Trial: &v1.Trial{Began: ago(6 * time.Minute), After: ago(time.Hour)},
			}}
			for _, workload := range []string{"a", "b", "c"} {
				incident := v1.Incident{Name: workload, Node: "new1", At: ago(time.Hour), Updated: 18}
				c.edit(&incident)
				facts.Incidents = append(facts.Incidents, incident)
			}
			if got := Judge(facts); got.Finding != c.want {
				t.Errorf("the verdict is %+v", got)
			}
		})
	}
}

func TestAPodThatWasDownBeforeTheControlConfirmsNothing(t *testing.T) {
	for age, want := range map[time.Duration]Finding{time.Hour: Unchanged, 5 * time.Minute: Bad} {
		pod := crashing
		pod.CreationTimestamp = ago(age)
		facts := factsWith(1, pods{pod})
		facts.Suspects = []v1.Suspect{{
			Name: web, Revision: "r1", Stage: v1.SuspectWatching, Since: ago(4 * time.Minute),
			FailedOn: []string{"new0"}, RanOn: []string{"old"}, RanAt: new(ago(6 * time.Minute)),
		}}
		if got := Judge(facts).Finding; got != want {
			t.Errorf("a pod of age %s gives finding %d, want %d", age, got, want)
		}
	}
}
