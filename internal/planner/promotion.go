package planner

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/promotion"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// promotionKey is what the answer of notPromoted depends on.
type promotionKey struct {
	policy *policyState
	host   bus.Host
	target string
}

// notPromoted keeps a node from a newer version until the policy that its own follows has run that.
func notPromoted(f *fleet, n *node, pol *policyState, target string) *status {
	switch refusal := promotionRefusal(f, n, pol, target); {
	case refusal == nil:
		return nil
	case refusal.Withdrawn:
		return statusOf(v1.PhaseBlocked, v1.ReasonNotPromoted, "%s", refusal.Message)
	default:
		return &status{v1.PhaseWaiting, v1.Cause{Reason: v1.ReasonNotPromoted, Message: refusal.Message}}
	}
}

func promotionRefusal(f *fleet, n *node, pol *policyState, target string) *promotion.Refusal {
	if pol.Spec.Version.After == nil || !f.index.versions.Newer(target, n.agent.Host.Version) {
		return nil
	}
	key := promotionKey{pol, n.agent.Host, target}
	refusal, known := f.index.promotions[key]
	if known {
		return refusal
	}
	release := promotion.Release{Group: groupOf(n.agent.Host), Version: target}
	if set := n.patchSet(target); set != nil && pol.followsRecord() {
		release.Digest = promotion.Digest(&set.Spec)
	}
	if upstream, err := upstreamOf(f, pol); err != nil {
		refusal = &promotion.Refusal{Message: fmt.Sprintf("%s is not promoted: %v", target, err)}
	} else if refusal = upstream.Refuses(release, pol.rules.PromoteAfter, f.Now); refusal != nil {
		f.clock.wake(refusal.Until)
	}
	f.index.promotions[key] = refusal
	return refusal
}

func (pol *policyState) followsRecord() bool {
	return pol.Spec.Version.After != nil && pol.Spec.Version.After.Record != ""
}

// upstreamOf is for a policy that has spec.version.after.
func upstreamOf(f *fleet, pol *policyState) (promotion.Upstream, error) {
	after := pol.Spec.Version.After
	if pol.followsRecord() {
		i := slices.IndexFunc(f.Records, func(record *v1.PromotionRecord) bool { return record.Name == after.Record })
		if i < 0 {
			return promotion.Upstream{}, fmt.Errorf(`there is no PromotionRecord %s. Run "refit export" in the other cluster, and apply its output here`, after.Record)
		}
		upstream, changes, err := promotion.ReadRecord(f.Records[i], f.Now)
		f.clock.wake(changes)
		return upstream, err
	}
	switch first := f.index.policies[after.Policy]; {
	case first == nil:
		return promotion.Upstream{}, fmt.Errorf("there is no policy %s, which spec.version.after names", after.Policy)
	case first.invalid != nil:
		return promotion.Upstream{}, fmt.Errorf("policy %s, which goes first, is invalid", first.Name)
	case followsItself(f, pol):
		return promotion.Upstream{}, fmt.Errorf("spec.version.after leads from policy %s back to itself. Remove it from the policy that is to go first", pol.Name)
	default:
		return promotion.Upstream{Name: "Policy " + first.Name, Runs: withWithheld(f, first, first.record.VersionsRun)}, nil
	}
}

func followsItself(f *fleet, pol *policyState) bool {
	next := pol
	for range f.policies {
		if next.Spec.Version.After == nil {
			return false
		}
		if next = f.index.policies[next.Spec.Version.After.Policy]; next == nil || next == pol {
			return next == pol
		}
	}
	return false
}

// promotedLater reports whether time alone will promote the target.
func promotedLater(f *fleet, n *node, target string) bool {
	refusal := promotionRefusal(f, n, n.policy(), target)
	return refusal != nil && !refusal.Until.IsZero()
}
