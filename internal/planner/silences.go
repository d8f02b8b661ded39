package planner

import (
	"strconv"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// keepSilences has the integrator renew the silences of the nodes that are out of service. It comes
// after all that can fail a node or halt a policy, so that the page comes at once.
func keepSilences(f *fleet, out *output) {
	halted := map[*policyState]bool{}
	for _, pol := range f.policies {
		halted[pol] = len(pol.rules.Silences) > 0 && pol.halt() != nil
	}
	for _, n := range f.nodes {
		if n.grant == nil || n.grant.Silence == v1.SilenceEnded {
			continue
		}
		e := engineFor(f, out, n)
		g := e.grant
		troubled := g.Failure != nil || g.Request == nil && halted[e.policy] || g.Request != nil && g.Request.Overdue
		switch {
		case troubled && g.Silence == v1.SilenceOn:
			g.Silence = v1.SilenceEnded
			out.grantEvent(g, "SilenceEnded", "The node's alerts are no longer silenced, since a person is needed")
		case !troubled && wantsSilence(&e.nodeFacts):
			g.Silence = v1.SilenceOn
			out.Tasks = append(out.Tasks, Task{Node: n.ref(), Task: bus.Task{Ticket: silenceTicket(g), Silence: &bus.SilenceTask{Policy: e.policy.ref()}}})
		case g.Silence == v1.SilenceOn && g.Step == v1.StepDrain:
			// One integrator ends the silences now. Another must not take them to be there when they are wanted again.
			g.Silence = ""
			discardResults(e)
			f.clock.wakeAtOnce()
		default:
			g.Silence = ""
		}
	}
}

// wantsSilence is false while the node does its usual work, as before its pods have finished, or long after its uncordon.
func wantsSilence(f *nodeFacts) bool {
	g := f.grant
	if len(f.rules.Silences) == 0 || g.WithoutDrain || g.Purpose == v1.PurposeQuarantine || g.Finishing || g.AwaitingWindow {
		return false
	}
	return g.Step != v1.StepSettle || g.Settled == nil && !f.overdue(f.rules.VerifyTimeout)
}

// alertsSilenced gives Alertmanager a moment before the node is touched. A silence that fails holds nothing up.
func alertsSilenced(f *nodeFacts) outcome {
	const patience = 10 * time.Second
	if !wantsSilence(f) || f.begun() || f.Results[silenceTicket(f.grant)].Outcome != "" || f.overdue(patience) {
		return done()
	}
	return waitWithoutTimeout(statusOf(v1.PhaseDraining, v1.ReasonSilencing, "Silencing the node's alerts"))
}

func silenceTicket(g *v1.Grant) bus.Ticket {
	ticket := bus.Ticket{Grant: g.ID, Step: bus.StepSilence}
	if g.Round > 0 {
		ticket.Nonce = strconv.Itoa(int(g.Round))
	}
	return ticket
}
