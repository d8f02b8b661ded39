package report

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestABorrowedNodeIsShownAndCountsAsNoUpdate(t *testing.T) {
	f := newFleet(2, 1)
	f.add(v1.NodeFacts{Phase: v1.PhaseUpToDate}, v1.Attempt{
		Grant: "lent", Policy: "workers", Request: "<script>", Started: after(10), Finished: after(910),
		Seconds: v1.StepSeconds{Reboot: 900}, Rebooted: true, Cause: v1.Cause{Reason: v1.ReasonReturned},
	})
	policy, rollout, nodes, now := f.read()
	p := newPage(policy, rollout, nodes, now)
	if len(p.Borrowed) != 1 || p.Forgotten != 0 || p.Troubled != 0 || p.MostAtOnce != 1 || p.Steps[1].Longest.Seconds() >= 900 {
		t.Errorf("the borrowed node has changed the figures: %+v", p)
	}
	if page := f.html(t); !strings.Contains(page, `title="Borrowed 15m"`) || !strings.Contains(page, "Maintenance &lt;script&gt;: Returned") {
		t.Errorf("the page does not show it:\n%s", page)
	}
}

func TestThePageOfAllPoliciesSaysWhichIsHalted(t *testing.T) {
	f := newFleet(2, 1)
	policy, _, nodes, now := f.read()
	halted, idle := policy.DeepCopy(), &v1.UpdatePolicy{}
	halted.Name, halted.Status.Rollouts[0].Updated = "gpu", 0
	halted.Status.Conditions = []metav1.Condition{{Type: v1.PolicyHalted, Status: metav1.ConditionTrue, Message: "<script>"}}
	var page strings.Builder
	err := WriteTogether(&page, []*v1.UpdatePolicy{policy, halted, idle}, "", nodes, now)
	if got := page.String(); err != nil || broken.MatchString(got) || !strings.Contains(got, "Policy gpu is halted") || !strings.Contains(got, "<dt>Nodes updated</dt><dd>2</dd>") {
		t.Errorf("got %v and:\n%s", err, got)
	}
}

func TestARolloutOfOtherHostsAtTheSameTimeIsNamedOrShown(t *testing.T) {
	policy, rollout, nodes, now := newFleet(2, 1).read()
	other := policy.Status.Rollouts[0]
	other.Group, other.Target, other.Finished = "apt/debian-12/amd64", "2027.1.4-1", &other.Started
	policy.Status.Rollouts = append(policy.Status.Rollouts, other)
	if missing := newPage(policy, rollout, nodes, now).Missing; len(missing) != 1 || !strings.Contains(missing[0], "refit report workers --rollout 2") {
		t.Errorf("the page of one says %q", missing)
	}
	if chosen := latest(policy, "", now); len(chosen) != 2 {
		t.Errorf("the page of all has %+v", chosen)
	}
}
