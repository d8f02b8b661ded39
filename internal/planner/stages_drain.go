package planner

import (
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// answerWithin is how long an agent gets to show that it is alive before a drain.
const answerWithin = 30 * time.Second

func (p *pass) drain(n *node, g *v1.Grant) *status {
	if g.Purpose == v1.PurposeQuarantine {
		return p.quarantine(n, g)
	}
	if agentAccepted(g, p.Agents[n.UID]) {
		// Only a commit leads to that, so this ledger is an older one.
		p.assumeCommitted(n, g)
		return nil
	}
	if n.bootID() != g.BootID {
		return p.rebootedInDrain(n, g)
	}
	if cause := p.objection(n); cause != nil {
		return p.undo(g, cause)
	}
	if cause := p.overBudget(n); cause != nil {
		return p.undo(g, cause)
	}
	if hold := p.awaitWindow(n, g); hold != nil {
		if !slices.ContainsFunc(p.Pods.OnNode(n.Name), p.drainOf(g).Finishing) {
			return hold
		}
		return p.keepDrainDeadline(n, g, hold)
	}
	if hold := packageManagerRunning(p, n); hold != nil && !n.markedFor(g) {
		return p.undo(g, &hold.Cause)
	}
	// An agent's last heartbeat may be minutes old. Pods are moved only for one that answers.
	if !n.markedFor(g) && !p.echoes(n, bus.Command{Echo: g.ID}) {
		if p.overdue(g, answerWithin) {
			return p.undo(g, because(v1.ReasonAgentAbsent, "The agent did not answer within %s, so the node was not drained", text.Duration(answerWithin)))
		}
		return draining()
	}

	result := p.askToDrain(n, g)
	p.switchClock(g, result)
	result = p.pastVolumes(g, result)
	g.PodsReturn = g.PodsReturn || result.Outcome == bus.OutcomeDone && v1.Reason(result.Reason) == v1.ReasonPodReturns
	waiting := p.reported(g, "drainer", result, draining())
	if result.Outcome == bus.OutcomeFailed {
		return p.undo(g, &waiting.Cause)
	}
	p.timeDrain(n, g, result)
	if p.witnessing(g, result) {
		return p.holdWitness(g)
	}
	if result.Outcome == bus.OutcomeDone {
		if waiting = p.commit(n, g, result); waiting == nil {
			return nil
		}
	}
	return p.keepDrainDeadline(n, g, waiting)
}

func (p *pass) askToDrain(n *node, g *v1.Grant) bus.Result {
	return p.ask(n, bus.StepDrain, bus.Task{Drain: &bus.DrainTask{
		Policy: p.byName[g.Policy].ref(), Overdue: g.Overdue, Quarantine: g.Purpose == v1.PurposeQuarantine,
	}})
}

func draining() *status { return held(v1.PhaseDraining, v1.ReasonCordoning, "Cordoning the node") }

// echoes reports whether the agent has answered a question, and otherwise asks it.
func (p *pass) echoes(n *node, question bus.Command) bool {
	if n.agent != nil && strings.HasPrefix(n.agent.Echo, question.Echo) {
		return true
	}
	question.Action = bus.ActionReport
	p.command(n, question)
	return false
}

// commit moves a drained node past the point of no return, if a last look past
// all caches agrees.
func (p *pass) commit(n *node, g *v1.Grant, drained bus.Result) *status {
	if delay := p.rulesFor(g).RebootDelay; g.Emptied != nil && !p.waited(g.Emptied.Time, delay) {
		return held(v1.PhaseDraining, v1.ReasonRebootDelay, "%s. Waiting %s before the reboot", drained.Message, text.Duration(delay))
	}
	if !p.echoes(n, bus.Command{Echo: g.ID + "/" + drained.Nonce, Probe: true}) || !p.prepared(n, g) {
		return held(v1.PhaseDraining, v1.ReasonDrained, "%s. Waiting for the agent to confirm its update", drained.Message)
	}
	if hold := packageManagerRunning(p, n); hold != nil {
		return &status{v1.PhaseDraining, hold.Cause}
	}
	if cause := p.gateBeforeReboot(n, g); cause != nil {
		return &status{v1.PhaseDraining, *cause}
	}
	checking := held(v1.PhaseDraining, v1.ReasonDrained, "%s. Making a last check", drained.Message)
	live, ok := p.live(n, LiveCheck{Occasion: drained.Nonce})
	if !ok {
		return checking
	}
	if cause := p.liveObjection(g, live); cause != nil {
		return p.undo(g, cause)
	}
	if len(p.stillThere(g, live)) > 0 {
		// A new round has a new nonce, so the drainer must look again.
		g.Round, g.Emptied = g.Round+1, nil
		p.askToDrain(n, g)
		return checking
	}

	recordHealth(g, live.Node, live.Pods)
	g.Probes = probeBaseline(n.agent.Probes)
	if g.Detaching {
		p.warnGrant(g, v1.Cause{Reason: v1.ReasonVolumeAttached, Message: drained.Message})
	}
	if r := p.rolloutOf(g); r != nil {
		r.DrainSeconds = g.Waited.Evictions + g.Waited.Volumes + int32(p.Now.Sub(g.Since.Time).Seconds())
	}
	p.enter(g, v1.StepReboot)
	p.tellGrant(g, "Drained", drained.Message)
	p.tellGrant(g, "RebootCommitted", "Asking the agent to reboot"+into(g.Target))
	return nil
}

// prepared reports whether the agent has all that a grant's reboot needs.
func (p *pass) prepared(n *node, g *v1.Grant) bool {
	return g.Purpose == v1.PurposeReboot || p.staged(n, g.Target)
}

// staged reports whether the agent has the target ready, and otherwise asks for it.
func (p *pass) staged(n *node, target string) bool {
	stage := n.stage(target)
	if stage.Phase == "" {
		p.command(n, bus.Command{Action: bus.ActionStage, Target: target})
	}
	return stage.Phase == bus.StageDone
}

// live returns a fresh look at a granted node in its granted boot, or asks for one.
func (p *pass) live(n *node, check LiveCheck) (Live, bool) {
	live, ok := p.Live[n.UID]
	// Of another Node or boot, the cache is about to tell.
	ok = ok && live.Node != nil && live.Node.UID == n.UID && live.Node.Status.NodeInfo.BootID == n.grant.BootID
	check.Node, check.Policy = n.ref(), n.grant.Policy
	p.out.LiveChecks = append(p.out.LiveChecks, check)
	return live, ok
}

func (p *pass) drainOf(g *v1.Grant) drain.Drain { return p.drainUnder(&p.rulesFor(g).Drain, g) }

func (p *pass) drainUnder(settings *drain.Settings, g *v1.Grant) drain.Drain {
	d := settings.At(p.Namespace, g.Started.Time, p.Now)
	d.PodsReturn, d.Quarantine = g.PodsReturn, g.Purpose == v1.PurposeQuarantine
	return d
}

// stillThere lists the pods that the drain awaits, going by a live check that raised no objection.
func (p *pass) stillThere(g *v1.Grant, live Live) []*cluster.Pod {
	return p.drainUnder(&p.newPolicy(live.Policy).rules.Drain, g).Remaining(live.Pods)
}

func into(target string) string {
	if target == "" {
		return ""
	}
	return " into " + target
}
