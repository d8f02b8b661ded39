package planner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A node that joins during a rollout waits for a later one, or an autoscaler
// with an old image would keep it going for ever.
const (
	joinerCoolDown = 30 * time.Minute
	// joinerPatience keeps a rollout that never ends from holding joiners for ever.
	joinerPatience = 24 * time.Hour
)

// staggeredWithin is how soon a host without versions must ask, to be part of the last unproven rollout.
const staggeredWithin = 24 * time.Hour

// rollout is a Rollout with the checked nodes of its group.
type rollout struct {
	v1.Rollout
	nodes []*node
	// offered is true while any of them is offered the target.
	offered bool
	trial   trial
	// downloads counts those that are told to stage it in this pass.
	downloads int
	shared    sharedVersions
}

func (r *rollout) open() bool { return !r.Started.IsZero() && r.Finished == nil }

// wants reports whether a node is offered the rollout's target, and needs it.
func (r *rollout) wants(n *node) bool { return slices.Contains(n.candidates, r.Target) }

// targetOffered is false for a target that has been denied or barred since: nobody should wait for that.
func (p *pass) targetOffered(pol *policyState, r *rollout) bool {
	i := slices.IndexFunc(r.nodes, func(n *node) bool { return slices.Contains(n.agent.Check.Offered, r.Target) })
	return i >= 0 && p.refusal(r.nodes[i], pol, r.Target) == nil
}

func groupOf(host bus.Host) string {
	if !host.Versioned {
		return host.Driver
	}
	return host.Driver + "/" + host.Variant + "/" + host.Arch
}

// chooseTargets sorts a policy's nodes into rollouts, and opens those that have work.
func (p *pass) chooseTargets(pol *policyState) {
	if pol.invalid != nil {
		return
	}
	var (
		host  bus.Host
		group string
	)
	for _, n := range pol.nodes {
		if n.policy() != pol || !n.checked() {
			continue
		}
		if n.agent.Host != host {
			host, group = n.agent.Host, groupOf(n.agent.Host)
		}
		i := slices.IndexFunc(pol.rollouts, func(r *rollout) bool { return r.Group == group })
		if i < 0 {
			i, pol.rollouts = len(pol.rollouts), append(pol.rollouts, &rollout{Rollout: v1.Rollout{Group: group}})
		}
		n.rollout, n.candidates = pol.rollouts[i], p.candidatesOf(n, pol)
		n.rollout.nodes = append(n.rollout.nodes, n)
	}
	for _, r := range pol.rollouts {
		// A halt keeps the rollout as it was, for the quarantine and for people to look at.
		if target, ok := p.nextTarget(pol, r); ok && (target != r.Target || !r.open()) && !pol.badRelease() {
			// Hosts that patch themselves ask hours apart for the same update, which one canary must not prove by default.
			staggered := unproven(pol, r) && r.Finished != nil && p.Now.Sub(r.Finished.Time) < staggeredWithin
			if r.open() {
				p.archive(pol, r)
			}
			if target == "" && !staggered || target != r.Target {
				r.Rollout = v1.Rollout{Group: r.Group, Target: target}
			}
			// A node that follows a release later finds it already proven.
			r.Started, r.FirstGrant, r.Finished, r.UpdatedSinceStart = p.stamp(), nil, nil, 0
			p.tellPolicy(pol, bus.ReasonRolloutStarted, "Started "+r.describe())
		}
		r.offered = p.targetOffered(pol, r)
	}
	pol.rollouts = slices.DeleteFunc(pol.rollouts, func(r *rollout) bool { return r.Started.IsZero() })
	if !pol.badRelease() {
		p.forgetEmptyRollouts(pol)
	}
}

// nextTarget is what a group should be rolling out, if anything. A version
// that only one host knows of may be invented, so it waits for all others.
func (p *pass) nextTarget(pol *policyState, r *rollout) (target string, ok bool) {
	if target, ok = p.targetAmong(pol, r, r.confirmed); ok && p.anyCanTake(r, target) {
		return target, true
	}
	return p.targetAmong(pol, r, func(string) bool { return true })
}

func (p *pass) targetAmong(pol *policyState, r *rollout, eligible func(string) bool) (target string, ok bool) {
	if pol.rules.Pin == "" && r.open() && r.FirstGrant != nil && (len(p.grantsOf(pol, r)) > 0 || p.underWay(pol, r, eligible)) {
		return r.Target, true
	}
	// While the last target is still on offer, hosts that have not been offered
	// it wait for it, and spare themselves a reboot into something older.
	awaited := p.targetOffered(pol, r)
	for _, n := range r.nodes {
		i := slices.IndexFunc(n.candidates, eligible)
		if i < 0 || n.grant != nil && n.grant.Step != v1.StepDrain {
			continue
		}
		best := n.candidates[i]
		if best == r.Target && p.joinedLate(n, r) || awaited && eligible(r.Target) && p.versions.newer(r.Target, best) && p.onlyChoice(n, pol) == "" {
			continue
		}
		if !ok || p.versions.newer(best, target) {
			target, ok = best, true
		}
	}
	return target, ok
}

// underWay reports whether a rollout can still get further. It keeps its target
// until then, but a few stuck nodes do not keep a newer release from the rest.
func (p *pass) underWay(pol *policyState, r *rollout, eligible func(string) bool) bool {
	return slices.ContainsFunc(pol.nodes, func(n *node) bool { return !n.checked() && p.reconnecting(n) && n.shown.Driver != "" }) ||
		eligible(r.Target) && p.hasNodesToGo(r)
}

func (p *pass) joinedLate(n *node, r *rollout) bool {
	joined := n.CreationTimestamp.Time
	switch {
	case r.FirstGrant == nil || !joined.After(r.FirstGrant.Time):
		return false
	case r.Finished == nil:
		return !p.reached(joined.Add(joinerPatience))
	default:
		return !joined.After(r.Finished.Time) && !p.reached(r.Finished.Add(joinerCoolDown))
	}
}

// rolloutOf is nil for a grant that is no part of a present rollout.
func (p *pass) rolloutOf(g *v1.Grant) *rollout {
	if pol := p.byName[g.Policy]; pol != nil {
		for _, r := range pol.rollouts {
			if r.has(pol, g) {
				return r
			}
		}
	}
	return nil
}

func (r *rollout) has(pol *policyState, g *v1.Grant) bool {
	return g.Policy == pol.Name && g.Purpose == v1.PurposeUpdate && g.Group == r.Group && g.Target == r.Target
}

// grantsOf lists a rollout's open grants.
func (p *pass) grantsOf(pol *policyState, r *rollout) []*v1.Grant {
	grants := make([]*v1.Grant, 0, len(pol.granted))
	for _, n := range pol.granted {
		if n.grant != nil && r.has(pol, n.grant) {
			grants = append(grants, n.grant)
		}
	}
	return grants
}

func (p *pass) recordInRollout(r *rollout, g *v1.Grant) {
	p.watch(r, g.Workloads)
	if g.Undo != nil {
		return
	}
	r.Updated++
	r.UpdatedSinceStart++
	r.NodeSeconds = int32(p.workEnded(g).Sub(g.Started.Time).Seconds())
	// A witness waited out the soak, which no later node will.
	if soak := int32(p.rulesFor(g).Soak.Seconds()); g.Seconds.Drain-r.DrainSeconds >= soak {
		r.NodeSeconds -= soak
	}
	if g.Target == "" {
		r.Rebooted = last(append(r.Rebooted, g.Node), maxRebooted)
	}
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func (p *pass) closeRollouts(pol *policyState) {
	if pol.invalid != nil || pol.badRelease() {
		return
	}
	for _, r := range pol.rollouts {
		if r.open() && len(p.grantsOf(pol, r)) == 0 && !slices.ContainsFunc(pol.nodes, func(n *node) bool { return p.keepsOpen(n, r) }) {
			r.Finished = new(p.stamp())
			p.archive(pol, r)
			p.tellPolicy(pol, bus.ReasonRolloutFinished, "Finished "+r.describe())
		}
	}
	slices.SortFunc(pol.rollouts, func(a, b *rollout) int { return cmp.Compare(a.Group, b.Group) })
}

// keepsOpen holds for a node that needs the target or, if it cannot be checked
// now, did when last seen. Silence never ends a rollout.
func (p *pass) keepsOpen(n *node, r *rollout) bool {
	switch {
	case n.policy() == nil:
		return false
	case n.checked():
		return n.rollout == r && r.wants(n) && !p.joinedLate(n, r)
	case n.agent != nil && n.agent.Check.Result == bus.CheckPending, p.reconnecting(n) && n.shown.Driver != "":
		return true
	default:
		return r.Target != "" && n.shown.Target == r.Target && p.version(n) != r.Target
	}
}

func (r *rollout) describe() string {
	if r.Target == "" {
		return fmt.Sprintf("rebooting the %s hosts that ask for it", r.Group)
	}
	return fmt.Sprintf("rolling out %s to %s hosts", r.Target, r.Group)
}
