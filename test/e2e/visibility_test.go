package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestOneKubectlGetSaysWhyNothingHappens(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{
		{Name: "current", Version: lab.NewVersion},
		{Name: "failing", Prepare: func(h *lab.Host) { h.Bottlerocket.Fail("refresh", "repository unreachable") }},
		{Name: "absent", NoAgent: true},
		{Name: "busy"},
		{Name: "closed", Labels: map[string]string{"pool": "night"}},
	}})
	later := time.Now().Add(6 * time.Hour)
	l.ApplyPolicy("night", "nodeSelector: {matchLabels: {pool: night}}\n"+dailyWindow(later, later.Add(time.Hour)))
	const others = "nodeSelector: {matchExpressions: [{key: pool, operator: DoesNotExist}]}\n"
	l.Run(lab.Workload{Name: "db", On: []string{"busy"}, MaxUnavailable: "0"})
	l.ApplyPolicy("all", others+"paused: true")
	l.AddNodes(lab.NodeSpec{Name: "queued", NoAgent: true})
	l.ApplyPolicy("all", others)
	l.WaitForNode("busy", v1.PhaseDraining, v1.ReasonDisruptionBudget)
	l.Host("queued").StartAgent()

	rows := map[string]string{
		"current": `UpToDate +1.21.0 +1.21.0 +UpToDate`,
		"failing": `Unknown +1.20.0 +CheckFailed`,
		"absent":  `Unknown +AgentAbsent`,
		"busy":    `Draining +1.20.0 +1.21.0 +DisruptionBudget`,
		"closed":  `Waiting +1.20.0 +1.21.0 +WindowClosed`,
		"queued":  `Waiting +1.20.0 +1.21.0 +WaitingForSlot`,
	}
	for node, row := range rows {
		withAge := regexp.MustCompile(`(?m)^` + node + ` +` + row + ` +\d+[sm]`)
		l.Wait("kubectl to show "+withAge.String(), func() bool { return withAge.MatchString(l.Kubectl("get", "nodeupdates")) })
	}
	expectMentions(t, l.Status("failing").Message, "repository unreachable")
	l.Wait("the policy to show its progress", func() bool {
		return regexp.MustCompile(`all +1/5 +1 +1.21.0 +RollingOut .*Updating busy`).MatchString(l.Kubectl("get", "updatepolicies"))
	})

	l.ApplyPolicy("all", others+"paused: true")
	waitUntilInService(l, "busy")
}

var steps = []string{"Staged", "DrainStarted", "Cordoned", "Evicted", "Drained", "RebootCommitted", "Rebooted", "Verified", "Uncordoned", "Updated"}

func hasEveryStep(text string) bool {
	for _, step := range steps {
		if !regexp.MustCompile(`\b` + step + `\b`).MatchString(text) {
			return false
		}
	}
	return true
}

func TestEachStepShowsInKubectlAndInTheNATSCLI(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}})
	tail := l.NATS("sub", "refit.v1.event.>")
	l.Wait("the CLI to subscribe", func() bool { return strings.Contains(tail.Output(), "Subscribing on") })
	l.WaitForNode("n1", v1.PhaseUnmanaged, v1.ReasonNoPolicy)

	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()

	l.Wait("nats sub to print every step", func() bool { return hasEveryStep(tail.Output()) })
	l.Wait("kubectl describe to list every step", func() bool {
		_, events, _ := strings.Cut(l.Kubectl("describe", "nodeupdate", "n1"), "Events:")
		// An eviction's Event is in the pod's namespace.
		return hasEveryStep(events + l.Kubectl("get", "events", "--namespace=default", "--field-selector=involvedObject.kind=Pod"))
	})
	l.Wait("the history to record the update", func() bool {
		history := l.Status("n1").History
		return len(history) == 1 && history[0].Reason == v1.ReasonUpdated && history[0].From == lab.OldVersion
	})
}

func TestDeletedNodeUpdateComesBack(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.WaitForNode("n1", v1.PhaseUnmanaged, v1.ReasonNoPolicy)
	l.Kubectl("delete", "nodeupdate", "n1", "--wait=false")
	l.Wait("the NodeUpdate to return", func() bool { return strings.Contains(l.Kubectl("get", "nodeupdates"), "NoPolicy") })
}

func TestBadPolicyGetsOneClearMessageAndDisruptsNothing(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	for spec, want := range map[string]string{
		"budget: {maxUnavailable: 0}":                                "set paused: true",
		"budget: {maxUnavailable: ten}":                              "such as 10%",
		"budget: {maxUnavailable: 9999999999}":                       "maxUnavailable",
		"drain: {timeout: 2d}":                                       "such as 90s, 15m",
		"version: {pin: latest}":                                     "such as 1.31.0",
		"reboot: {timeout: 0s}":                                      "above zero",
		"nodeSelector: {matchExpressions: [{key: a, operator: in}]}": "must be In, NotIn",
		"drian: {}": "drian",
	} {
		policy := "{apiVersion: refit.dev/v1, kind: UpdatePolicy, metadata: {name: bad}, spec: {" + spec + "}}"
		if _, err := l.Lab.Kubectl(l.Context(), "---\n"+policy, "apply", "-f", "-"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", spec, err, want)
		}
	}

	l.ApplyPolicy("all", "reboot: {timeout: 9999999999h}")
	expectMentions(t, l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionFalse, v1.ReasonInvalidPolicy).Message, "spec.reboot.timeout", "15m")
	l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonInvalidPolicy)
	expectReboots(t, l)
}
