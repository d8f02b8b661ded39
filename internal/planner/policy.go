package planner

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/schedule"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// policyState is an UpdatePolicy with all that a pass knows about it.
type policyState struct {
	*v1.UpdatePolicy
	rules policy.Rules
	// invalid says what is wrong with the spec. Such a policy disrupts nothing.
	invalid error
	moment  schedule.Moment
	// nodes are all that it selects, whether or not another policy does too.
	nodes []*node
	// granted are the nodes that have held a grant of this policy, or while in it, during this pass.
	granted []*node
	// down caches the nodes that are out of service without a grant.
	down []*node

	record   v1.PolicyRecord
	rollouts []*rollout
	budget   budget
	// gate is the answer about the next drain, once asked for.
	gate func() *v1.Cause
}

func (p *pass) newPolicy(object *v1.UpdatePolicy) *policyState {
	pol := &policyState{UpdatePolicy: object}
	pol.rules, pol.invalid = policy.Read(object.Spec)
	// A token that was there before the record is no request.
	pol.record = v1.PolicyRecord{Name: object.Name, Resumed: object.Spec.Resume, Approved: object.Spec.Approve}
	pol.moment = pol.rules.Schedule.ForRollout(p.Now, p.wasRunningToEnd(pol))
	for _, change := range []time.Time{pol.moment.Start, pol.moment.End} {
		p.reached(change)
	}
	return pol
}

func (pol *policyState) selects(n *corev1.Node) bool {
	return exclusion(n) == nil && pol.rules.Selector.Matches(labels.Set(n.Labels))
}

func (p *pass) findPolicy(n *node) {
	for _, pol := range p.policies {
		if !n.excluded && pol.rules.Selector.Matches(labels.Set(n.Labels)) {
			n.policies, pol.nodes = append(n.policies, pol), append(pol.nodes, n)
		}
	}
	if pol := n.policy(); pol != nil {
		n.domain = n.Labels[pol.Spec.Budget.TopologyKey]
	}
}

// exclusion says why no policy can cover a node.
func exclusion(n *corev1.Node) *v1.Cause {
	if value, ok := n.Labels[v1.IgnoreLabel]; ok && !strings.EqualFold(value, "false") {
		return because(v1.ReasonIgnored, "The node has the label %s", v1.IgnoreLabel)
	}
	if system := n.Labels[corev1.LabelOSStable]; system != "" && system != "linux" {
		return because(v1.ReasonNoAgentPossible, "The agent runs only on Linux")
	}
	if compute := n.Labels["eks.amazonaws.com/compute-type"]; compute == "fargate" || compute == "auto" {
		return because(v1.ReasonNoAgentPossible, "AWS manages the operating system of this node")
	}
	return nil
}

// rulesFor returns the rules of a grant's policy. A committed node is seen
// through, on the defaults, even if its policy is gone.
func (p *pass) rulesFor(g *v1.Grant) *policy.Rules {
	if pol := p.byName[g.Policy]; pol != nil {
		return &pol.rules
	}
	return new(policy.Default())
}

// halt says why no further node of the policy may start, or is nil.
func (pol *policyState) halt() *v1.Cause {
	if pol.record.Halt != nil {
		return pol.record.Halt
	}
	var first *v1.Grant
	failed := 0
	for _, n := range pol.granted {
		if g := n.grant; g != nil && g.Failure != nil {
			if failed++; first == nil || g.Node < first.Node {
				first = g
			}
		}
	}
	if first == nil {
		return nil
	}
	others := ""
	if failed > 1 {
		others = fmt.Sprintf(" (and %d more)", failed-1)
	}
	return because(v1.ReasonNodeFailed, "Node %s%s failed with %s: %s", first.Node, others, first.Failure.Reason, first.Failure.Message)
}

func (pol *policyState) ref() bus.PolicyRef {
	return bus.PolicyRef{Name: pol.Name, Generation: pol.Generation}
}

func (pol *policyState) badRelease() bool {
	return pol.record.Halt != nil && pol.record.Halt.Reason == v1.ReasonBadRelease
}
