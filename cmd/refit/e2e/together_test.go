package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/preview"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
)

func TestPlanAndReportCoverAllPoliciesAndBorrowers(t *testing.T) {
	t.Parallel()
	l := historyLab(t, lab.Options{}, inPool("staging", lab.NodeSpec{Name: "s1"}), inPool("prod", lab.NodeSpec{Name: "p1"}), lab.NodeSpec{Name: "spare", NoAgent: true})
	l.Apply(`{apiVersion: refit.dev/v1, kind: UpdateBudget, metadata: {name: all}}`)
	l.Borrow("bios", "spare", "expectedDuration: 1h")
	l.WaitForRequest("bios", v1.RequestReady, v1.ReasonDrained)
	l.ApplyPolicy("staging", poolSelector("staging"))
	l.ApplyPolicy("prod", poolSelector("prod")+"version: {after: {policy: staging, for: 24h}}")
	l.WaitForNode("s1", v1.PhaseWaiting, v1.ReasonWaitingForSlot)
	l.WaitForNode("p1", v1.PhaseWaiting, v1.ReasonNotPromoted)

	golden(t, "plan-together", refit(t, l, 0, "plan", "--node-time", "10m").stdout)
	expectStarts := func(file string, staging, prod time.Duration) {
		t.Helper()
		args := []string{"plan", "--node-time", "10m", "-o", "json"}
		if file != "" {
			args = append(args, "-f", "-")
		}
		var all preview.Together
		got := run(t, l.Kubeconfig(), file, args...)
		l.Must(json.Unmarshal([]byte(got.stdout), &all))
		for i, want := range []time.Duration{prod, staging} {
			if waves := all.Policies[i].Waves; len(waves) != 1 || waves[0].Start.Sub(all.From).Round(10*time.Minute) != want {
				t.Errorf("want policy %s to start after %s, got %+v", all.Policies[i].Policy, want, got)
			}
		}
	}
	expectStarts("", time.Hour, 25*time.Hour+10*time.Minute)
	expectStarts(`{apiVersion: refit.dev/v1, kind: UpdateBudget, metadata: {name: all}, spec: {maxUnavailable: 2}}`, 0, 24*time.Hour+10*time.Minute)

	l.GiveBack("bios")
	l.WaitUntilUpdated("s1")
	l.Wait("staging's clock", func() bool {
		runs := l.Policy("staging").Status.VersionsRun
		return len(runs) > 0 && runs[0].Version == lab.NewVersion && runs[0].Since != nil
	})
	l.WaitForNode("s1", v1.PhaseUpToDate, v1.ReasonUpToDate)
	var prod preview.Report
	l.Must(json.Unmarshal([]byte(refit(t, l, 0, "plan", "prod", "-o", "json").stdout), &prod))
	if want := l.Policy("staging").Status.VersionsRun[0].Since.Add(24 * time.Hour); len(prod.Waves) != 1 || !prod.Waves[0].Start.Equal(want) {
		t.Errorf("want production to start at %s, got %+v", want, prod)
	}

	l.ApplyPolicy("prod", poolSelector("prod")+"version: {after: {policy: staging}}")
	l.WaitUntilUpdated("p1")
	l.WaitForPolicy("prod", v1.PolicyProgressing, metav1.ConditionFalse, v1.ReasonUpToDate)
	l.Wait("the histories", func() bool { return len(l.Status("p1").History)+len(l.Status("spare").History) == 2 })
	expectMentions(t, reportText(refit(t, l, 0, "report").stdout), "Rollouts of all policies", "Nodes updated 2\n", "Nodes with a problem 0\n", "staging · s1", "prod · p1", "Maintenance bios: Returned")
	if own := reportText(refit(t, l, 0, "report", "prod").stdout); strings.Contains(own, "spare") {
		t.Errorf("the report of one policy has another's node:\n%s", own)
	}
	expectRefusals(t, l.Kubeconfig(), []string{"report --rollout 1"}, "name one")
	expectRefusals(t, l.Kubeconfig(), []string{"report --target 9.9.9"}, "no policy has a rollout")
}
