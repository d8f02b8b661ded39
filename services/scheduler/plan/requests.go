package plan

import v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"

func requestsOf(n *node) v1.NodeRequests {
	return v1.NodeRequests{NodeUID: n.UID, Retry: n.overrides.Retry}
}

// honourRequests acts once on each new token. One that finds nothing to do is
// used up all the same, so that it cannot excuse a later failure.
func (p *pass) honourRequests() {
	for _, pol := range p.policies {
		if token := pol.Spec.Resume; token != "" && token != pol.record.Resumed {
			if pol.record.Halt != nil {
				p.tellPolicy(pol, "RolloutResumed", "The halt was lifted on request")
			}
			pol.record.Resumed, pol.record.Halt, pol.record.Lost = token, nil, nil
		}
	}
	for _, n := range p.nodes {
		// An emptied token stays on record: a cache that is behind could bring it back.
		if token := n.overrides.Retry; token != "" && token != n.honoured.Retry {
			n.honoured.NodeUID, n.honoured.Retry = n.UID, token
			p.retry(n)
		}
	}
}

func (p *pass) retry(n *node) {
	n.backoff = nil
	g := n.grant
	if g == nil || g.Failure == nil {
		return
	}
	g.Undo = stored(*because(v1.ReasonRetried, "Returned to service on request, after %s: %s", g.Failure.Reason, g.Failure.Message))
	g.Failure = nil
	switch g.Step {
	case v1.StepReboot:
		// The agent must first stop trying to reboot.
		g.Since = p.stamp()
	case v1.StepVerify:
		p.enter(g, v1.StepRestore)
	}
}

func retried(g *v1.Grant) bool { return g.Undo != nil && g.Undo.Reason == v1.ReasonRetried }
