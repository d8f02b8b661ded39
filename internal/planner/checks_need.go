package planner

import (
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func targetNotWanted(p *pass, n *node) *status {
	r, host, pin, lock := n.rollout, n.agent.Host, n.policy().rules.Pin, n.agent.Check.Lock
	switch {
	case !r.Started.IsZero() && r.wants(n):
		return nil
	case len(n.candidates) > 0 && halted(p, n) != nil:
		return halted(p, n)
	case len(n.candidates) == 0 && host.Versioned && pin == "" && n.runsDenied():
		return held(v1.PhaseBlocked, v1.ReasonVersionDenied, "The host runs %s, which the policy denies, and may take nothing newer; pin a version to go back", host.Version)
	case len(n.candidates) == 0 && p.refused(n) != nil:
		return p.refused(n)
	case !host.Versioned:
		return held(v1.PhaseUpToDate, v1.ReasonUpToDate, "The host does not ask for a reboot")
	case pin == host.Version:
		return held(v1.PhaseUpToDate, v1.ReasonUpToDate, "The host runs the pinned version")
	case pin != "":
		return notOffered(pin)
	case lock == host.Version:
		return held(v1.PhaseUpToDate, v1.ReasonHostLocked, "The host's own settings lock it to %s; a pin in the policy overrides that", lock)
	case lock != "" && len(n.candidates) == 0:
		return notOffered(lock)
	case p.onlyChoice(n, n.policy()) == "" && p.versions.newer(r.Target, host.Version) && r.offered:
		return notOffered(r.Target)
	case len(n.candidates) > 0 && host.Version == r.Target:
		return held(v1.PhaseUpToDate, v1.ReasonNextRollout, "The host runs the rollout's target; %s follows when this rollout ends", n.candidates[0])
	case len(n.candidates) > 0:
		return held(v1.PhaseWaiting, v1.ReasonNextRollout, "The host will take %s when the rollout of %s ends", n.candidates[0], r.Target)
	default:
		return held(v1.PhaseUpToDate, v1.ReasonUpToDate, "The host is offered nothing newer")
	}
}

func notOffered(version string) *status {
	return held(v1.PhaseWaiting, v1.ReasonNotOffered, "The host is not offered %s: its wave has not opened, or its repository lacks that version", version)
}

func joinedDuringRollout(p *pass, n *node) *status {
	if !p.joinedLate(n, n.rollout) {
		return nil
	}
	// A halted rollout does not end by itself, and this node may be the only one left to say so.
	if halt := halted(p, n); halt != nil {
		return halt
	}
	return held(v1.PhaseWaiting, v1.ReasonNextRollout, "The node joined during a rollout, and waits until %s after its end", text.Duration(joinerCoolDown))
}
