package planner

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/schedule"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// policyState is an UpdatePolicy with all that is known about it.
type policyState struct {
	*v1.UpdatePolicy
	// rules are those of its spec, as its overrides change them.
	rules policy.Rules
	// invalid says what is wrong with the spec. Such a policy disrupts nothing.
	invalid error
	// moment is what its schedule says now, or else an expedite.
	moment schedule.Moment
	// These are its overrides in force. rollback and expedite may be nil.
	pauses             steering.Overrides
	rollback, expedite *v1.OverrideRecord
	// rollbackWaits, if set, says why a policy that is rolling back is still halted.
	rollbackWaits string
	// nodes are all that it selects, whether or not another policy does too.
	nodes []*node
	// granted are the nodes whose grant counts against its budget. It may include some whose grant has just ended.
	granted []*node

	// record and rollouts are its part of the ledger.
	record   v1.PolicyRecord
	rollouts []*rollout
	budget   budget
}

func readPolicy(f *fleet, object *v1.UpdatePolicy, steered *steering.State) *policyState {
	pol := &policyState{UpdatePolicy: object}
	overrides := steered.InForce.OfPolicy(pol.Name)
	pol.rules, pol.invalid = overrides.Rules(object.Spec)
	pol.pauses, pol.rollback, pol.expedite = overrides.With(v1.ActionPause), overrides.Rollback(), overrides.Expedite()
	// A value that was in the spec before the ledger knew the policy is no request.
	pol.record = v1.PolicyRecord{Name: object.Name, Resumed: object.Spec.Resume, Approved: object.Spec.Approve, Paused: object.Spec.Paused}
	// The stored ledger also serves a policy that comes from an uncached read.
	runningToEnd := f.Ledger != nil && slices.ContainsFunc(f.Ledger.Policies, func(r v1.PolicyRecord) bool { return r.Name == pol.Name && r.RunningToEnd })
	pol.moment = overrides.Moment(pol.rules.Schedule, f.Now, runningToEnd)
	f.clock.wake(pol.moment.Start)
	f.clock.wake(pol.moment.End)
	return pol
}

func (pol *policyState) selects(n *corev1.Node) bool {
	return exclusion(n) == nil && pol.rules.Selector.Matches(labels.Set(n.Labels))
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

// rulesOf gives a policy that is gone the defaults, so that a node which is already rebooting finishes its update.
func rulesOf(pol *policyState) *policy.Rules {
	if pol == nil {
		return new(policy.Default())
	}
	return &pol.rules
}

// halt says why no further node of the policy may start, or is nil.
func (pol *policyState) halt() *v1.Cause {
	if pol.rollbackWaits != "" {
		return pol.haltAwaitingRollback()
	}
	if pol.record.Halt != nil {
		return pol.record.Halt
	}
	var failed, leaving []*node
	for _, n := range pol.granted {
		switch g := n.grant; {
		case g == nil || g.Failure == nil:
		case pol.leaves(releaseOf(g)):
			leaving = append(leaving, n)
		default:
			failed = append(failed, n)
		}
	}
	switch {
	case len(failed) > 0:
		return haltFor(pol, failed)
	case len(leaving) > 0 && len(leaving) >= pol.maxUnavailable():
		return rollbackHeldBy(pol, leaving)
	default:
		return pol.failedNodes()
	}
}

func haltFor(pol *policyState, failed []*node) *v1.Cause {
	first, others := firstOf(failed)
	g := first.grant
	if g.Purpose == v1.PurposeQuarantine {
		return because(v1.ReasonBadRelease, "Node %s%s is cordoned, since it runs %s, which is barred%s", g.Node, others, g.From, badReleaseAdvice(pol))
	}
	return because(v1.ReasonNodeFailed, "Node %s%s failed with %s: %s", g.Node, others, g.Failure.Reason, g.Failure.Message)
}

// firstOf picks a node by its name, and counts the others.
func firstOf(nodes []*node) (first *node, others string) {
	if len(nodes) > 1 {
		others = fmt.Sprintf(" (and %d more)", len(nodes)-1)
	}
	return slices.MinFunc(nodes, func(a, b *node) int { return strings.Compare(a.Name, b.Name) }), others
}

// haltPolicy stops a policy until a person resumes it. An earlier cause stays. If the
// message is too long for the ledger, the cause is cut, and the advice that follows it is kept.
func haltPolicy(out *output, pol *policyState, cause *v1.Cause, advice string) {
	if pol.record.Halt == nil {
		pol.record.Halt = &v1.Cause{Reason: cause.Reason, Message: bus.CleanText(cause.Message, maxHaltBytes) + advice}
		out.policyWarning(pol, bus.ReasonRolloutHalted, cause.Message+advice)
	}
}

func resumeAdvice(pol *policyState) string {
	return fmt.Sprintf(`. To go on, run "refit resume %s"`, pol.Name)
}

// ref is empty without a policy, which stands for the default settings.
func (pol *policyState) ref() bus.PolicyRef {
	if pol == nil {
		return bus.PolicyRef{}
	}
	return bus.PolicyRef{Name: pol.Name, Generation: pol.Generation}
}

func (pol *policyState) haltedOnBadRelease() bool {
	return pol.record.Halt != nil && pol.record.Halt.Reason == v1.ReasonBadRelease
}
