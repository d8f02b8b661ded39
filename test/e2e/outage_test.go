package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// crdField is a field of a CRD's schema, with each step of its path as in the schema.
type crdField struct{ resource, path string }

func (f crdField) patch(l *labtest.Lab, operation string) {
	l.Kubectl("patch", "crd", f.resource+".refit.dev", "--type=json", "-p",
		fmt.Sprintf(`[{%s,"path":"/spec/versions/0/schema/openAPIV3Schema/properties/%s"}]`, operation, f.path))
}

func (f crdField) remove(l *labtest.Lab) { f.patch(l, `"op":"remove"`) }
func (f crdField) add(l *labtest.Lab, kind string) {
	f.patch(l, `"op":"add","value":{"type":"`+kind+`"}`)
}

func TestCRDWithAFieldLessIsNamedAndStartsNothingAndOneWithAFieldMoreWorks(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{}), Stopped: []lab.ServiceName{lab.StatusWriter}})
	var (
		ofNodes    = crdField{"nodeupdates", "status/properties/driver"}
		ofPolicies = crdField{"updatepolicies", "status/properties/progress"}
		// A plain update never writes this one, so only a trial finds it missing.
		ofLedger = crdField{"updateledgers", "spec/properties/grants/items/properties/overdue"}
	)
	for _, field := range []crdField{ofNodes, ofPolicies, ofLedger} {
		field.remove(l)
		crdField{field.resource, "spec/properties/later"}.add(l, "string")
	}
	crdField{"nodeupdates", "status/properties/later"}.add(l, "string")
	crdField{"updatepolicies", "status/properties/later"}.add(l, "string")
	l.Service(lab.StatusWriter).Start()
	const fix = "apply the CRDs of this release"
	notReady := func(reason v1.Reason, field string) {
		l.Wait("the policy to name "+field, func() bool {
			return strings.Contains(l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionFalse, reason).Message, field)
		})
	}
	outdated := func() *metav1.Condition {
		return meta.FindStatusCondition(l.Status("n1").Conditions, v1.ConditionCRDOutdated)
	}

	l.Wait("n1 to blame its CRD", func() bool { return outdated() != nil })
	expectMentions(t, outdated().Message, "nodeupdates.refit.dev", "status.driver", fix)
	l.ApplyPolicy("all", "later: kept")
	expectMentions(t, l.WaitForPolicy("all", v1.ConditionCRDOutdated, metav1.ConditionTrue, "").Message, "status.progress", fix)
	notReady(v1.ReasonCRDOutdated, "status.progress")
	l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonCRDOutdated)

	ofPolicies.add(l, "string")
	notReady(v1.ReasonCRDOutdated, "status.driver")
	ofNodes.add(l, "string")
	notReady(v1.ReasonLedgerUnusable, "overdue")
	expectMentions(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonLedgerUnusable).Message, fix)
	if len(l.Ledger().Grants) > 0 || l.Node("n1").Spec.Unschedulable {
		t.Errorf("n1 was started: %v", l.Ledger().Grants)
	}
	expectReboots(t, l)

	ofLedger.add(l, "boolean")
	l.WaitUntilUpdated()
	l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionTrue, v1.ReasonValid)
	if got := l.Kubectl("get", "updatepolicy", "all", "-o", "jsonpath={.spec.later}"); got != "kept" || outdated() != nil {
		t.Errorf("spec.later is %q, and n1 has condition %v", got, outdated())
	}
}

func TestPauseThatASilentWatchHidesStillStartsNoNode(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{}), Proxied: true, Stopped: []lab.ServiceName{lab.Scheduler}})
	var muffler apiproxy.Muffler
	l.Proxy.Add(muffler.Fault)
	scheduler := l.Service(lab.Scheduler).Start()
	l.Cordon("n1")
	l.ApplyPolicy("all", "")
	l.WaitForNode("n1", "", v1.ReasonCordoned)

	muffler.Mute(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/updatepolicies") })
	muted := time.Now()
	l.ApplyPolicy("all", "paused: true")
	l.Wait("the metric to show more than ordinary lag", func() bool {
		age, _ := scheduler.Metric("refit_cache_staleness_seconds", `resource="updatepolicies"`)
		return age > 3 && time.Since(muted) > 3*time.Second
	})
	muffler.Unmute()
	l.Uncordon("n1")

	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonPaused)
	if history := l.Status("n1").History; len(history) > 0 || len(l.Ledger().Grants) > 0 {
		t.Errorf("n1 was started: %v", history)
	}
	expectMentions(t, scheduler.Output(), "listing updatepolicies again", "open and silent")
}
