package planner

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// leastWatch is how long a moved workload is watched, if the soak is shorter.
// A failure much later says little about the release.
const leastWatch = 30 * time.Minute

// trial is how the workloads that a rollout moved fare on its updated nodes.
type trial struct {
	// well is set if any of their pods is ready there. starting counts those that may yet be.
	well     bool
	starting int
	failing  []*cluster.Pod

	// These remember answers for the rest of the pass.
	provable            *bool
	inFlight, countedAt int
}

func (t *trial) underWay() bool { return t.well || t.starting > 0 }

// watch adds moved workloads to those of a rollout, the latest last.
func (p *pass) watch(r *rollout, moved []v1.WorkloadBaseline) {
	for _, w := range moved {
		r.Watched = slices.DeleteFunc(r.Watched, func(old v1.WatchedWorkload) bool { return old.Name == w.Name && old.Revision == w.Revision })
		r.Watched = append(r.Watched, v1.WatchedWorkload{WorkloadBaseline: w, Moved: p.stamp()})
	}
	r.Watched = last(r.Watched, maxWatched)
}

// watchReleases proves each of a policy's releases, or halts on it.
func (p *pass) watchReleases(pol *policyState) {
	for _, r := range pol.rollouts {
		if r.Proven && !r.open() {
			// No node is left to spare, and none to compare with.
			r.Watched = nil
		}
		if !pol.badRelease() && (!r.open() || !unproven(pol, r)) {
			r.Watched = slices.DeleteFunc(r.Watched, func(w v1.WatchedWorkload) bool { return p.reached(w.Moved.Add(max(leastWatch, pol.rules.Soak))) })
		}
		p.out.Busy = p.out.Busy || len(r.Watched) > 0
		for _, w := range p.watched(pol, r) {
			p.tryWorkload(pol, r, w)
		}
		if len(r.trial.failing) > 0 {
			pod := slices.MinFunc(r.trial.failing, func(a, b *cluster.Pod) int { return cmp.Compare(a.Key(), b.Key()) })
			p.condemn(pol, r, describeFailure(pod))
		} else if r.open() && unproven(pol, r) && !pol.badRelease() {
			p.soak(pol, r)
		}
	}
}

// watched has each workload and revision once, with its latest baseline.
func (p *pass) watched(pol *policyState, r *rollout) []v1.WorkloadBaseline {
	latest := map[[2]string]v1.WorkloadBaseline{}
	for _, w := range r.Watched {
		latest[[2]string{w.Name, w.Revision}] = w.WorkloadBaseline
	}
	for _, g := range p.grantsOf(pol, r) {
		for _, w := range g.Workloads {
			latest[[2]string{w.Name, w.Revision}] = w
		}
	}
	return slices.Collect(maps.Values(latest))
}

// tryWorkload blames the release only for pods of the template that was healthy,
// if more of them fail than before, and no more do on other nodes.
func (p *pass) tryWorkload(pol *policyState, r *rollout, before v1.WorkloadBaseline) {
	var (
		failing                          []*cluster.Pod
		starting, oldFailing, oldUnready int
	)
	for _, pod := range p.Pods.OfWorkload(before.Name) {
		if r.trial.well && pod.Ready && !pod.Crashing {
			// Most pods are like this, and one more of them tells nothing new.
			continue
		}
		n := p.nodeNamed[pod.Node]
		if !pod.Active() || pod.Revision != before.Revision || n == nil || !n.ready || !inService(n) {
			continue
		}
		switch updated, fails := p.updatedBy(pol, r, n), p.fails(pol, pod); {
		case updated && fails:
			failing = append(failing, pod)
		case updated && !pod.Ready:
			starting++
		case updated && !pod.ToleratesCordon && !pod.Pinned():
			// One that tolerates the cordon or names its node never left, and is seldom an application.
			r.trial.well = true
		case fails:
			oldFailing++
		case !pod.Ready:
			oldUnready++
		}
	}
	switch excused := int(before.Failing) - oldFailing; {
	case excused < 0, len(failing)+starting <= excused:
	case len(failing) <= excused || oldUnready > max(0, excused-len(failing)):
		// A pod that is unready on an old node may yet show that the fault is everywhere.
		r.trial.starting += starting + len(failing)
	default:
		r.trial.failing = append(r.trial.failing, failing...)
	}
}

// inService is false for a node whose pods are upset by its own reboot.
func inService(n *node) bool {
	return n.grant == nil || n.grant.Step == v1.StepSettle || n.grant.Step == v1.StepDrain
}

func (p *pass) fails(pol *policyState, pod *cluster.Pod) bool {
	return pod.Crashing || !pod.Ready && !pod.ReadyChanged.IsZero() && p.lasted(pod.ReadyChanged, pol.rules.VerifyTimeout)
}

func (p *pass) updatedBy(pol *policyState, r *rollout, n *node) bool {
	if r.Target != "" {
		return n.policy() == pol && (n.rollout == r || n.rollout == nil) && p.version(n) == r.Target
	}
	g := n.grant
	return slices.Contains(r.Rebooted, n.Name) && !r.wants(n) || g != nil && g.Step == v1.StepSettle && g.Undo == nil && p.rolloutOf(g) == r
}

func describeFailure(pod *cluster.Pod) *v1.Cause {
	how := "does not become ready"
	if pod.Crashing {
		how = "keeps crashing"
	}
	return because(v1.ReasonBadRelease, "%s was healthy, but its pod %s %s on the updated node %s", cluster.DescribeWorkload(pod.Workload), pod.Name, how, pod.Node)
}

func (p *pass) soak(pol *policyState, r *rollout) {
	witnessBusy := slices.ContainsFunc(p.grantsOf(pol, r), func(g *v1.Grant) bool { return g.Witness && g.Undo == nil && !p.placed(g) })
	switch {
	case !r.trial.well:
		r.Soaking = nil
	case r.trial.starting > 0 || int(r.Updated) < pol.rules.CanaryNodes:
	case r.Soaking == nil && !witnessBusy:
		r.Soaking = new(p.stamp())
		p.tellPolicy(pol, "SoakStarted", "Moved pods are ready on updated nodes, and must stay so for "+text.Duration(pol.rules.Soak))
		p.again()
	case r.Soaking != nil && p.reached(r.Soaking.Add(time.Second+pol.rules.Soak)):
		r.Proven, r.Soaking = true, nil
		p.tellPolicy(pol, "ReleaseProven", "Moved pods ran well on updated nodes for "+text.Duration(pol.rules.Soak))
	}
}
