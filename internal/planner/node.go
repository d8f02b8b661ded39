package planner

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// silenceLimit is three missed heartbeats.
	silenceLimit = 3*bus.HeartbeatInterval + 15*time.Second
	// reconnectGrace is how long agents get to find a new bus before their silence shows.
	reconnectGrace = 2 * time.Minute
)

// node is a Node with all that a pass knows about it.
type node struct {
	*corev1.Node
	// These are read from the Node once, since reaching into its maps is most of a pass's time.
	ready, controlPlane, excluded bool
	leftovers                     []cluster.Leftover
	// stray is set if it has the grant annotation with no grant in it.
	stray bool
	// shieldedSince is when a node that is shielded, and has no mark, was restored.
	shielded      bool
	shieldedSince time.Time
	// domain is its value of its policy's topology key.
	domain string

	overrides v1.NodeUpdateSpec
	// shown is what its NodeUpdate says.
	shown v1.NodeFacts
	// lastUpdated is zero if its history has no update.
	lastUpdated time.Time
	// agent is the state of the Node's current boot, or nil if the agent is absent.
	agent *Agent
	// policies are those that select it.
	policies []*policyState

	// mark is the grant that the Node carries, or nil.
	mark *v1.Grant

	// These are its part of the ledger.
	grant    *v1.Grant
	backoff  *v1.Backoff
	honoured v1.NodeRequests

	// candidates are the versions that it could take, best first.
	candidates []string
	rollout    *rollout
	status     status
	finished   *v1.Attempt
	// plain is set if its turn is for a requested reboot with no update.
	plain bool
	// advanced is set once its grant has had its turn in this pass.
	advanced bool
}

// status is where a node is, and why.
type status struct {
	phase v1.Phase
	v1.Cause
}

func because(reason v1.Reason, format string, args ...any) *v1.Cause {
	return &v1.Cause{Reason: reason, Message: sentence(format, args...)}
}

func held(phase v1.Phase, reason v1.Reason, format string, args ...any) *status {
	return &status{phase, v1.Cause{Reason: reason, Message: sentence(format, args...)}}
}

// sentence spares the many nodes that show a fixed message a copy each.
func sentence(format string, args ...any) string {
	if len(args) == 0 && !strings.Contains(format, "%") {
		return format
	}
	return fmt.Sprintf(format, args...)
}

func (n *node) ref() bus.Node { return bus.Node{UID: string(n.UID), Name: n.Name} }

func (n *node) bootID() string { return n.Status.NodeInfo.BootID }

func (n *node) markedFor(g *v1.Grant) bool { return n.mark != nil && n.mark.ID == g.ID }

// policy is the one policy that covers the node, or nil.
func (n *node) policy() *policyState {
	if len(n.policies) != 1 {
		return nil
	}
	return n.policies[0]
}

// unavailable nodes spend the budget, whoever took them out.
func (n *node) unavailable() bool {
	return n.grant != nil || n.Spec.Unschedulable || !n.ready
}

func (p *pass) readNode(object *corev1.Node) node {
	own := p.Memo.annotationsOn(object)
	return node{
		Node: object, ready: cluster.NodeReady(object), controlPlane: hasQuorumRole(object.Labels), excluded: exclusion(object) != nil,
		leftovers: cluster.LeftByPeer(object), mark: own.grant, shielded: own.shielded, shieldedSince: own.shieldedSince,
		stray: own.grant == nil && nodestate.Stray(object),
	}
}

func lastUpdated(history []v1.Attempt) time.Time {
	for _, attempt := range history {
		if attempt.Reason == v1.ReasonUpdated {
			return attempt.Finished.Time
		}
	}
	return time.Time{}
}

// checked reports whether the agent knows what the host needs.
func (n *node) checked() bool {
	return n.agent != nil && (n.agent.Check.Result == bus.CheckCurrent || n.agent.Check.Result == bus.CheckWanted)
}

// stage is the agent's progress on this target.
func (n *node) stage(target string) bus.Stage {
	if n.agent == nil || n.agent.Stage.Target != target {
		return bus.Stage{}
	}
	return n.agent.Stage
}

// answer is the agent's stored decision about the node's grant.
func (n *node) answer() bus.Reboot {
	if n.agent == nil || n.agent.Reboot.Grant != n.grant.ID {
		return bus.Reboot{}
	}
	return n.agent.Reboot
}

// findAgent takes the state of the boot that the Node's status names. States of
// other boots are old, or ahead of the kubelet.
func (p *pass) findAgent(n *node) {
	boots := p.Agents[n.UID]
	for i := range boots {
		if boots[i].BootID == n.bootID() && !p.reached(boots[i].Heard.Add(silenceLimit)) {
			n.agent = &boots[i]
		}
	}
}

// reconnecting reports whether an absent agent may just not have found the bus yet.
func (p *pass) reconnecting(n *node) bool {
	return len(p.Agents[n.UID]) == 0 && !p.reached(p.Listening.Add(reconnectGrace))
}

func (p *pass) command(n *node, command bus.Command) {
	command.NodeUID, command.BootID = string(n.UID), n.bootID()
	p.out.Commands = append(p.out.Commands, Command{Node: n.ref(), Command: command})
}
