package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// settleWithin is how long a new node or agent may take to appear in a status.
const settleWithin = time.Minute

// agentPods maps each node to its agent's pod, a ready one if it has two.
func (f *Facts) agentPods() map[string]*corev1.Pod {
	pods := map[string]*corev1.Pod{}
	for _, p := range f.ownPods.got {
		if node := nodeOf(p); p.Labels[componentLabel] == "agent" && live(p) && (pods[node] == nil || cluster.NewPod(p).Ready) {
			pods[node] = p
		}
	}
	return pods
}

// nodeOf returns a pod's node. For a DaemonSet's pod that is not scheduled yet, it reads the node from
// the affinity.
func nodeOf(p *corev1.Pod) string {
	if a := p.Spec.Affinity; p.Spec.NodeName == "" && a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return p.Spec.NodeName
}

// rebooting reports whether Refit is rebooting the node or has lent it, so that it and its agent are expected to be down.
func rebooting(status v1.NodeFacts) bool {
	return status.Phase == v1.PhaseRebooting || status.Phase == v1.PhaseVerifying || status.Phase == v1.PhaseMaintenance
}

func checkAgents(f *Facts, found *findings) string {
	if found.cannotRead(f.nodes.err, f.daemonSets.err, f.ownPods.err) {
		return ""
	}
	pods, statuses, pools, running := f.agentPods(), f.statuses(), f.pools(), 0
	for _, node := range f.nodes.got {
		var problem Finding
		switch p, status := pods[node.Name], statuses[node.Name]; {
		case excluded(status), rebooting(status):
			continue
		case !cluster.NodeReady(node):
			problem = Finding{Status: Warning, Cause: "A node is not Ready, so it is not updated and counts against its policy's budget.", Fix: "Repair it, or label it " + v1.IgnoreLabel + "=true."}
		case p == nil:
			problem = f.whyNoAgent(node, pools)
			problem.Status, problem.Cause = failedIf(status.Reason != v1.ReasonNoPolicy), "A node has no agent pod: "+problem.Cause
		case !cluster.NewPod(p).Ready:
			problem = f.podProblem(p)
			problem.Status, problem.Cause = Failed, "An agent does not run: "+problem.Cause
		default:
			running++
			continue
		}
		problem.Kind = "node"
		found.add(problem, node.Name)
	}
	return fmt.Sprintf("An agent runs on %s.", text.Count(running, "node"))
}

// pool is where one DaemonSet of agents may run.
type pool struct {
	name        string
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

func (f *Facts) pools() (pools []pool) {
	for _, d := range f.daemonSets.got {
		spec := d.Spec.Template.Spec
		pools = append(pools, pool{d.Name, nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec}), spec.Tolerations})
	}
	return pools
}

func (f *Facts) whyNoAgent(node *corev1.Node, pools []pool) Finding {
	if len(pools) == 0 {
		return Finding{Cause: "there is no DaemonSet of agents.", Fix: applyManifests}
	}
	i := slices.IndexFunc(pools, func(p pool) bool {
		matches, _ := p.affinity.Match(node)
		return matches
	})
	if i < 0 {
		return Finding{Cause: "no pool selects it.", Fix: "Add a pool for it to the value agent.pools, or label it " + v1.IgnoreLabel + "=true."}
	}
	if taint, ok := cluster.TaintAgainstDaemonSet(node, pools[i].tolerations); ok {
		return Finding{
			Cause: fmt.Sprintf("DaemonSet %s does not tolerate its taint %s.", pools[i].name, taint.Key),
			Fix:   "Add that to the pool's tolerations in the value agent.pools, or leave them empty to tolerate all.",
		}
	}
	return Finding{
		Cause: "DaemonSet " + pools[i].name + " has not created it.",
		Fix:   "Look for a quota or an admission rule in " + f.kubectl("describe daemonset %s", pools[i].name) + ". The namespace must admit privileged pods.",
	}
}

// checkBus finds agents whose pods are ready, but whose reports do not reach the scheduler.
func checkBus(f *Facts, found *findings) string {
	if f.unlistedKey != "" {
		found.add(Finding{
			Status: Warning, Detail: "Key " + f.unlistedKey,
			Cause: "The API server signs tokens with a key that /openid/v1/jwks does not list. Each login to the bus then needs a TokenReview, and none works while the API server is down.",
			Fix:   "Ask whoever runs the control plane to list that key.",
		})
	}
	if found.cannotRead(f.updates.err, f.ownPods.err) {
		return ""
	}
	if f.statusesAreOld() {
		found.add(Finding{Status: Skipped, Cause: "Not checked, since the bus, the scheduler or the status writer is down.", Fix: "Get those running first."})
		return ""
	}
	pods, statuses := f.agentPods(), f.statuses()
	for _, update := range f.updates.got {
		p, status := pods[update.Name], statuses[update.Name]
		// A node without exactly one valid policy shows that reason, and not AgentAbsent. Its driver and
		// version still tell whether an agent has ever reported.
		masked := status.Reason == v1.ReasonNoPolicy || status.Reason == v1.ReasonPolicyConflict || status.Reason == v1.ReasonInvalidPolicy
		silent := status.Reason == v1.ReasonAgentAbsent && status.Phase == v1.PhaseUnknown || masked && status.Driver == "" && status.Version == ""
		if !silent || p == nil || !cluster.NewPod(p).Ready {
			continue
		}
		if p.Status.StartTime != nil && f.now.Sub(p.Status.StartTime.Time) < settleWithin {
			found.add(Finding{Status: Warning, Cause: "An agent has just started, and has not reported yet.", Kind: "node", Fix: "Run this again in a minute."}, update.Name)
			continue
		}
		finding := Finding{
			Status: Failed, Kind: "node",
			Cause: "An agent runs but does not reach the bus. Likely causes: no kube-proxy serves the ClusterIP of Service refit-bus there, " +
				"a firewall or the CNI drops TCP 4222 between nodes, or a NetworkPolicy does.",
			Fix: f.kubectl("logs %s", p.Name) + " names the addresses that it tried. Open that path, or set a value: " +
				"bus.hostPort or hostNetwork to use the nodes' network, networkPolicy.enabled if the namespace denies ingress.",
		}
		if f.busIsExternal() {
			finding.Cause = "An agent runs but does not reach your NATS cluster, or is refused by it."
			finding.Fix = f.kubectl("logs %s", p.Name) + " names the addresses that it tried. Open that path, or correct the value bus.external."
		}
		if status.Reason == v1.ReasonAgentAbsent {
			finding.Detail = status.Message
		}
		found.add(finding, update.Name)
	}
	return "Every running agent reaches the bus."
}

func (f *Facts) busIsExternal() bool {
	bus := f.deployment("bus")
	return bus != nil && slices.ContainsFunc(bus.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "--external-addresses=") })
	})
}

func (f *Facts) statusesAreOld() bool {
	down := func(name string) bool {
		return f.deployment(name) == nil || f.deployment(name).Status.ReadyReplicas == 0
	}
	return f.lease.err == nil && f.leaseExpired() || f.deployments.err == nil && (down("bus") || down("status-writer"))
}

func checkUpdateChecks(f *Facts, found *findings) string {
	found.cannotRead(f.updates.err)
	for _, update := range f.updates.got {
		finding := Finding{Status: Failed, Cause: update.Status.Message, Kind: "node"}
		switch update.Status.Reason {
		case v1.ReasonCheckFailed:
			finding.Fix = "Fix the error in the message. Often the host cannot reach its update repository. The agent tries again by itself."
		case v1.ReasonUnsupported:
			finding.Fix = "Give the node a pool with a driver that suits it in the value agent.pools, or label it " + v1.IgnoreLabel + "=true."
		case v1.ReasonStageFailed:
			finding.Status, finding.Fix = Warning, "Check the host's free disk space, and that it can reach its update repository."
		default:
			continue
		}
		found.add(finding, update.Name)
	}
	return "No node under a policy reports a failed check."
}
