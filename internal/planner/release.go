package planner

import (
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/planner/verdict"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// This file gathers the facts for package verdict, and acts on its verdict.

// shortestWatch is how long a moved workload is watched, if the soak is shorter.
// A failure much later says little about the release.
const shortestWatch = 30 * time.Minute

func needsProof(pol *policyState, r *rollout) bool {
	return !r.Proven && pol.rules.Soak > 0 && pol.rules.CanaryNodes > 0
}

// judgeReleases proves each of a policy's releases, or halts on it.
func (t rolloutTracker) judgeReleases(pol *policyState) {
	for _, r := range pol.rollouts {
		t.expireWatches(pol, r)
		judged := verdict.Judge(releaseFacts(t.fleet, pol, r))
		switch r.evidence = judged.Evidence; judged.Finding {
		case verdict.Bad:
			t.haltAndBar(pol, r, verdict.Describe(judged.Failing[0]).Message)
		case verdict.NoEvidence:
			r.Soaking = nil
		case verdict.SoakBegins:
			r.Soaking = new(t.clock.stamp())
			t.out.policyEvent(pol, "SoakStarted", "Moved pods are ready on updated nodes, and must stay so for "+text.Duration(pol.rules.Soak))
			t.clock.wakeAtOnce()
		case verdict.Proven:
			r.Proven, r.Soaking = true, nil
			t.out.policyEvent(pol, "ReleaseProven", "Moved pods ran well on updated nodes for "+text.Duration(pol.rules.Soak))
		}
	}
}

// haltAndBar halts a policy on a bad release, and bars that release for every policy.
func (t rolloutTracker) haltAndBar(pol *policyState, r *rollout, why string) {
	if pol.haltedOnBadRelease() {
		return
	}
	advice := fmt.Sprintf(`. If the OS is not the cause, run "refit resume %s --lift-bar"`, pol.Name)
	if r.Target != "" {
		t.bars = last(append(t.bars, v1.Bar{Group: r.Group, Version: r.Target, Policy: pol.Name}), maxBars)
		advice = fmt.Sprintf(`, so %s is barred. To go back, run "refit rollback %s"`, r.Target, pol.Name) + advice
	}
	// This cause replaces any earlier one.
	pol.record.Halt, r.Soaking = nil, nil
	haltPolicy(t.out, pol, because(v1.ReasonBadRelease, "%s", why), advice)
	t.clock.wakeAtOnce()
}

// watch adds moved workloads to those of a rollout, the latest last.
func (r *rollout) watch(moved []v1.WorkloadBaseline, now metav1.Time) {
	for _, w := range moved {
		r.Watched = slices.DeleteFunc(r.Watched, func(old v1.WatchedWorkload) bool { return old.Name == w.Name && old.Revision == w.Revision })
		r.Watched = append(r.Watched, v1.WatchedWorkload{WorkloadBaseline: w, Moved: now})
	}
	r.Watched = last(r.Watched, maxWatched)
}

func (t rolloutTracker) expireWatches(pol *policyState, r *rollout) {
	if r.Proven && !r.open() {
		// Every node is updated, so a halt would protect none, and there is no old node to compare with.
		r.Watched = nil
	}
	if !pol.haltedOnBadRelease() && (!r.open() || !needsProof(pol, r)) {
		r.Watched = slices.DeleteFunc(r.Watched, func(w v1.WatchedWorkload) bool {
			return t.clock.Reached(w.Moved.Add(max(shortestWatch, pol.rules.Soak)))
		})
	}
	t.clock.wakeOnPodChange = t.clock.wakeOnPodChange || len(r.Watched) > 0
}

func releaseFacts(f *fleet, pol *policyState, r *rollout) verdict.Facts {
	grants := r.grants(pol)
	facts := verdict.Facts{
		Workloads: movedWorkloads(r, grants), Pods: f.Pods, ReadyWithin: pol.rules.VerifyTimeout, Clock: &f.clock,
		NodeKind: func(name string) verdict.NodeKind {
			switch n := f.index.nodes[name]; {
			case n == nil || !n.ready || n.grant != nil && n.grant.Step != v1.StepDrain && n.grant.Step != v1.StepSettle:
				return verdict.Ignored
			case r.hasUpdated(pol, n):
				return verdict.Updated
			default:
				return verdict.Old
			}
		},
	}
	if r.open() && needsProof(pol, r) && !pol.haltedOnBadRelease() {
		facts.Soak = &verdict.Soak{
			Length: pol.rules.Soak, Since: r.Soaking, CanariesBack: r.canariesBack(pol),
			PodsMoving: slices.ContainsFunc(grants, func(g *v1.Grant) bool { return g.Witness && g.Undo == nil && !witnessPodsScheduled(f, g) }),
		}
	}
	return facts
}

// movedWorkloads has each workload and revision once, with its latest baseline.
func movedWorkloads(r *rollout, grants []*v1.Grant) []v1.WorkloadBaseline {
	type template struct{ workload, revision string }
	latest := map[template]v1.WorkloadBaseline{}
	for _, w := range r.Watched {
		latest[template{w.Name, w.Revision}] = w.WorkloadBaseline
	}
	for _, g := range grants {
		for _, w := range g.Workloads {
			latest[template{w.Name, w.Revision}] = w
		}
	}
	return slices.AppendSeq(make([]v1.WorkloadBaseline, 0, len(latest)), maps.Values(latest))
}
