package planner

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// podsStartWithin is how long a node's pods get before Refit looks for a cause that is not the node.
const podsStartWithin = 30 * time.Second

// unhealthy are the verifier's findings about a node that is back. Any other reason means that there is no finding yet.
var unhealthy = []v1.Reason{v1.ReasonNodeNotReady, v1.ReasonNodeTakesNoPods, v1.ReasonStaticPodNotReady, v1.ReasonDaemonSetNotReady, v1.ReasonProbeFailed}

// verify goes on asking after a failure, so that a node which turns healthy
// later returns by itself.
func (p *pass) verify(n *node, g *v1.Grant) *status {
	result := p.ask(n, bus.StepVerify, bus.Task{Verify: p.verifyTask(n, g)})
	waiting := p.reported(g, "verifier", result, held(v1.PhaseVerifying, v1.ReasonAwaitingAgent, "The node has rebooted, but its agent has not reported since"))

	limit := p.rulesFor(g).VerifyTimeout
	slow := func() bool { return p.overdue(g, min(podsStartWithin, limit/2)) }
	switch {
	case result.Outcome == bus.OutcomeDone:
		p.tellGrant(g, "Verified", result.Message)
		return p.verified(g)
	case result.Outcome == bus.OutcomeFailed:
		p.fail(g, waiting.Cause)
	case waiting.Reason == v1.ReasonNewTemplateNotReady:
		// A template that comes after the node has failed, as from a restart of the DaemonSet, excuses nothing.
		if failed := g.Failure != nil && slices.Contains(unhealthy, g.Failure.Reason); !failed && (g.Unverified || slow()) {
			return p.excuseNewTemplate(n, g, waiting)
		}
	case !g.Unverified && (waiting.Reason == v1.ReasonDaemonSetNotReady || waiting.Reason == v1.ReasonProbeFailed) && p.needsItsNode(n) != "" && slow():
		p.tellGrant(g, "UncordonedEarly", waiting.Message+". They may need "+p.needsItsNode(n)+", which has no other node, so the node is uncordoned and checked again")
		g.Unverified = true
		p.enter(g, v1.StepRestore)
		return nil
	case p.outOfTime(g, limit, result):
		p.fail(g, *because(waiting.Reason, "Not healthy %s after its reboot. %s", text.Duration(limit), waiting.Message))
		if slices.Contains(unhealthy, waiting.Reason) && p.rollBackCanary(n, g) {
			return nil
		}
	}
	return waiting
}

// excuseNewTemplate returns a node to service, since a DaemonSet's broken template is not its fault. Kubernetes
// gives that template to each node that reboots, so the node keeps its slot while others still run the old one.
func (p *pass) excuseNewTemplate(n *node, g *v1.Grant, waiting *status) *status {
	wouldSpread := slices.ContainsFunc(g.DaemonSets, func(ds v1.DaemonSetBaseline) bool {
		ready := slices.DeleteFunc(slices.Clone(p.Pods.OfWorkload("DaemonSet/"+ds.Name)), func(pod *cluster.Pod) bool { return !pod.Ready })
		return len(ready) > 0 && !slices.ContainsFunc(ready, func(pod *cluster.Pod) bool { return pod.Node == n.Name })
	})
	switch g.Failure = nil; {
	case !wouldSpread:
		p.warnGrant(g, *because(waiting.Reason, "%s. That is not the node's fault", waiting.Message))
		return p.verified(g)
	case g.Unverified:
		return awaitingOwner(waiting)
	default:
		g.Unverified = true
		p.enter(g, v1.StepRestore)
		return nil
	}
}

func (p *pass) verified(g *v1.Grant) *status {
	if g.Failure = nil; g.Unverified {
		// It is back in service already. The wait for its workloads begins now.
		g.Unverified, g.Since = false, p.stamp()
	} else {
		p.enter(g, v1.StepRestore)
	}
	return nil
}

func (p *pass) verifyTask(n *node, g *v1.Grant) *bus.VerifyTask {
	task := &bus.VerifyTask{OldBootID: g.BootID, Target: g.Target, Conditions: g.Conditions}
	if n.agent != nil {
		task.AgentBootID, task.AgentVersion = n.agent.BootID, n.agent.Host.Version
		task.Probes = p.probeAgain(n, g)
	}
	for _, ds := range g.DaemonSets {
		task.DaemonSets = append(task.DaemonSets, bus.DaemonSetSeen(ds))
	}
	for _, pod := range g.StaticPods {
		task.StaticPods = append(task.StaticPods, bus.StaticPodSeen(pod))
	}
	return task
}

// needsItsNode names a moved workload that is wholly down because no other node takes pods, or is empty.
// If another did, an uncordon would only draw pods to a node that may be broken.
func (p *pass) needsItsNode(n *node) string {
	hard := func(taint corev1.Taint) bool { return cluster.HardTaint(&taint) }
	if slices.ContainsFunc(p.nodes, func(other *node) bool { return !other.unavailable() && !slices.ContainsFunc(other.Spec.Taints, hard) }) {
		return ""
	}
	for _, w := range n.grant.Workloads {
		pods := p.Pods.OfWorkload(w.Name)
		if cluster.CountReady(pods) == 0 && slices.ContainsFunc(pods, func(pod *cluster.Pod) bool { return pod.Unschedulable && pod.Active() }) {
			return cluster.DescribeWorkload(w.Name)
		}
	}
	return ""
}
