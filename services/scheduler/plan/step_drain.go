package plan

import (
	"strings"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// answerWithin is how long an agent gets to show that it is alive before a drain.
const answerWithin = 30 * time.Second

func (p *pass) drain(n *node, g *v1.Grant) *status {
	if n.bootID() != g.BootID {
		return p.undo(g, because(v1.ReasonUnplannedReboot, "The node restarted during its drain, not at Refit's request"))
	}
	if cause := p.objection(n); cause != nil {
		return p.undo(g, cause)
	}
	if cause := p.overBudget(n); cause != nil {
		return p.undo(g, cause)
	}
	// An agent's last heartbeat may be minutes old. Pods are moved only for one that answers.
	if !cluster.MarkedFor(n.Node, g.ID) && !p.echoes(n, bus.Command{Echo: g.ID}) {
		if p.overdue(g, answerWithin) {
			return p.undo(g, because(v1.ReasonAgentAbsent, "The agent did not answer within %s, so the node was not drained", words.Duration(answerWithin)))
		}
		return draining()
	}

	result := p.ask(n, bus.StepDrain, bus.Task{})
	waiting := p.reported(g, "drainer", result, draining())
	switch result.Outcome {
	case bus.OutcomeFailed:
		return p.undo(g, &waiting.Cause)
	case bus.OutcomeDone:
		if waiting = p.commit(n, g, result); waiting == nil {
			return nil
		}
	}
	if limit := p.rulesFor(g).Drain.Timeout; p.overdue(g, limit) {
		return p.undo(g, because(v1.ReasonDrainTimeout, "The drain was undone after %s. %s", words.Duration(limit), waiting.Message))
	}
	return waiting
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
	if !p.echoes(n, bus.Command{Echo: g.ID + "/" + drained.Nonce, Probe: true}) || !p.staged(n, g.Target) {
		return held(v1.PhaseDraining, v1.ReasonDrained, "%s. Waiting for the agent to confirm its update", drained.Message)
	}
	checking := held(v1.PhaseDraining, v1.ReasonDrained, "%s. Making a last check", drained.Message)
	live, ok := p.live(n, LiveCheck{Occasion: drained.Nonce})
	if !ok {
		return checking
	}
	if cause := p.liveObjection(g, live); cause != nil {
		return p.undo(g, cause)
	}
	if len(p.drainOf(g).Leaving(live.Pods)) > 0 {
		// A new round has a new nonce, so the drainer must look again.
		g.Round++
		p.ask(n, bus.StepDrain, bus.Task{})
		return checking
	}

	g.DaemonSets, g.Probes = daemonSetBaseline(live.Pods), probeBaseline(n.agent.Probes)
	p.enter(g, v1.StepReboot)
	p.tellGrant(g, "Drained", drained.Message)
	p.tellGrant(g, "RebootCommitted", "Asking the agent to reboot"+into(g.Target))
	return nil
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

func (p *pass) drainOf(g *v1.Grant) cluster.Drain {
	return cluster.Drain{OwnNamespace: p.Namespace, Began: g.Started.Time}
}

func into(target string) string {
	if target == "" {
		return ""
	}
	return " into " + target
}
