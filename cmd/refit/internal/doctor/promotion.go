package doctor

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/internal/promotion"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const exportAgain = `Run "refit export" in the other cluster and apply its output here, more often than the record's validFor.`

// checkPromotion finds the policies whose spec.version.after can never promote anything.
func checkPromotion(f *Facts, found *findings) string {
	found.cannotRead(f.policies.err)
	summary := "No policy follows another."
	for _, pol := range f.policies.got {
		after := pol.Spec.Version.After
		if after == nil {
			continue
		}
		summary = "Each policy that follows another can tell what that has run."
		fail := func(why, fix string) {
			found.add(Finding{Status: Failed, Cause: fmt.Sprintf("Policy %s takes no new version, since %s.", pol.Name, why), Fix: fix})
		}
		edit := fmt.Sprintf(`Correct it with "kubectl edit updatepolicy %s".`, pol.Name)
		record := slices.IndexFunc(f.records.got, func(r v1.PromotionRecord) bool { return r.Name == after.Record })
		switch {
		case after.Record == "" && f.policy(after.Policy) == nil:
			fail("its version.after names policy "+after.Policy+", which does not exist", edit)
		case after.Record == "" && f.followsItself(pol):
			fail("its version.after leads back to itself", edit)
		case after.Record == "" || found.cannotRead(f.records.err):
		case record < 0:
			fail("its version.after names PromotionRecord "+after.Record+", which does not exist", exportAgain)
		default:
			if _, _, err := promotion.ReadRecord(&f.records.got[record], f.now); err != nil {
				fail(err.Error(), exportAgain)
			}
		}
	}
	return summary
}

func (f *Facts) policy(name string) *v1.UpdatePolicy {
	if i := slices.IndexFunc(f.policies.got, func(pol *v1.UpdatePolicy) bool { return pol.Name == name }); i >= 0 {
		return f.policies.got[i]
	}
	return nil
}

func (f *Facts) followsItself(pol *v1.UpdatePolicy) bool {
	next := pol
	for range f.policies.got {
		if next == nil || next.Spec.Version.After == nil {
			return false
		}
		if next = f.policy(next.Spec.Version.After.Policy); next == pol {
			return true
		}
	}
	return false
}
