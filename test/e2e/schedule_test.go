package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// dailyWindow is a schedule that is open each day from the minute of opens until closes.
func dailyWindow(opens, closes time.Time) string {
	opens = opens.UTC().Truncate(time.Minute)
	return fmt.Sprintf("schedule: {windows: [{start: %q, duration: %s}]}", opens.Format("15:04"), closes.Sub(opens).Round(time.Second))
}

func freezeUntil(until time.Time) string {
	return fmt.Sprintf(`schedule: {freezes: [{from: "2020-01-01T00:00:00Z", until: %q, reason: year end}]}`, until.Format(time.RFC3339))
}

func overrideNode(l *labtest.Lab, node, spec string) {
	l.Kubectl("patch", "nodeupdate", node, "--type=merge", "-p", `{"spec":`+spec+`}`)
}

func TestStatusShowsTheOpeningsThatThePreviewPrints(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{Version: lab.NewVersion})
	l.ApplyPolicy("all", `schedule: {timeZone: Europe/Berlin, windows: [{days: [tuesday], weeksOfMonth: [2], start: "01:30", duration: 3h}]}`)
	l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionTrue, "")
	shown := l.Policy("all").Status.NextWindows
	if len(shown) < 2 || time.Until(shown[0].Start.Time) > 36*24*time.Hour {
		t.Fatalf("next windows: %v", shown)
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	l.Must(err)
	for _, o := range shown {
		if at := o.Start.In(berlin); at.Format("Mon 15:04") != "Tue 01:30" || at.Day() < 8 || at.Day() > 14 || o.End.Sub(at) != 3*time.Hour {
			t.Errorf("%s to %s is not the second Tuesday's window", at, o.End)
		}
	}

	from := l.Policy("all").CreationTimestamp.Format(time.RFC3339)
	preview := exec.CommandContext(t.Context(), labtest.Programs(t).Path("refit"), "windows", "-f", "-", "--from", from, "-n", fmt.Sprint(len(shown)), "-o", "json")
	preview.Stdin, preview.Stderr = strings.NewReader(l.Kubectl("get", "updatepolicies", "-o", "yaml")), t.Output()
	output, err := preview.Output()
	l.Must(err)
	var printed []v1.Opening
	l.Must(json.Unmarshal(output, &printed))
	if diff := cmp.Diff(shown, printed); diff != "" {
		t.Errorf("openings (-status +preview):\n%s", diff)
	}
}

func TestBadScheduleShowsTheRightFormAndDisruptsNothing(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	for schedule, want := range map[string]string{
		`windows: [{cron: "0 3 * * *"}]`:                                            `needs a duration, such as {cron: "0 3 1 * *", duration: 2h}`,
		`windows: [{days: [Sat], duration: 1h}]`:                                    "either a start or a cron",
		`windows: [{start: 10pm, duration: 1h}]`:                                    `such as "22:00"`,
		`windows: [{start: "22:00", duration: 2d}]`:                                 "such as 90s, 15m",
		`windows: [{days: [Mon-Fri], start: "22:00", duration: 1h}]`:                "such as Sat or Saturday",
		`windows: [{weeksOfMonth: [2], start: "22:00", duration: 1h}]`:              "weeksOfMonth needs days",
		`windows: [{days: [Tue], weeksOfMonth: [0], start: "22:00", duration: 1h}]`: "-1 for the last",
		`freezes: [{from: "2026-12-20", until: "2027-01-04T00:00:00Z"}]`:            `such as "2026-12-20T00:00:00Z"`,
	} {
		policy := "---\n{apiVersion: refit.dev/v1, kind: UpdatePolicy, metadata: {name: bad}, spec: {schedule: {" + schedule + "}}}"
		if _, err := l.Lab.Kubectl(l.Context(), policy, "apply", "-f", "-"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", schedule, err, want)
		}
	}

	// Each would be open now, if its fault were passed over.
	for schedule, want := range map[string][]string{
		`timeZone: Europe/Berln, windows: [{cron: "* * * * *", duration: 1h}]`: {"spec.schedule.timeZone", "such as Europe/Berlin"},
		`windows: [{cron: "* * * * * * *", duration: 1h}]`:                     {"spec.schedule.windows[0].cron", `such as "0 3 1 * *"`},
	} {
		l.ApplyPolicy("all", "schedule: {"+schedule+"}")
		expectMentions(t, l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionFalse, v1.ReasonInvalidPolicy).Message, want...)
		l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonInvalidPolicy)
	}
	expectReboots(t, l)
	if l.Report().MostCordoned > 0 {
		t.Error("a node was cordoned")
	}
}

func TestClosingWindowEndsADrainAndSeesARebootThrough(t *testing.T) {
	t.Parallel()
	notYet := map[string]string{v1.IgnoreLabel: "true"}
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{
		{Name: "n1"}, {Name: "n2", Prepare: (*lab.Host).StayOff}, {Name: "n3", Labels: notYet}, {Name: "n4", Labels: notYet},
	}})
	l.Run(lab.Workload{Name: "db", On: []string{"n1"}, MaxUnavailable: "0"})
	const budget = "budget: {maxUnavailable: 2}\n"
	opens := time.Now()
	l.ApplyPolicy("all", budget+dailyWindow(opens, opens.Add(time.Hour)))
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDisruptionBudget)
	l.Wait("n2 to go down", l.Host("n2").Off)
	for _, node := range []string{"n3", "n4"} {
		l.PatchNode(node, fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, v1.IgnoreLabel))
		l.WaitForNode(node, v1.PhaseWaiting, v1.ReasonWaitingForSlot)
	}

	// The end is set only now, so that a slow machine cannot miss the window.
	l.ApplyPolicy("all", budget+dailyWindow(opens, time.Now().Add(3*time.Second)))
	waitUntilInService(l, "n1")
	l.Kubectl("delete", "pdb", "db")

	// The rest of n2's update gives the others time to go wrong.
	l.Host("n2").PowerOn()
	l.WaitUntilUpdated("n2")
	waitUntilInService(l, "n2")
	for _, node := range []string{"n1", "n3", "n4"} {
		l.WaitForNode(node, v1.PhaseWaiting, v1.ReasonWindowClosed)
	}
	expectReboots(t, l, "n2")
	if evictions := l.Report().Evictions; len(evictions) > 0 {
		t.Errorf("evictions: %v", evictions)
	}
}

func TestOnlyAnUrgentRebootPassesAFreezeAndWorkResumesAtItsEnd(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{
		{Name: "held"}, {Name: "usual"}, {Name: "urgent"}, {Name: "current", Version: lab.NewVersion},
	}})
	l.Run(lab.Workload{Name: "db", On: []string{"urgent"}, MaxUnavailable: "0"})
	l.ApplyPolicy("all", freezeUntil(time.Now().Add(time.Hour)))
	for _, node := range []string{"held", "usual", "urgent"} {
		expectMentions(t, l.WaitForNode(node, v1.PhaseWaiting, v1.ReasonFrozen).Message, "year end")
	}
	l.WaitForNode("current", v1.PhaseUpToDate, "")

	// The second request's whole reboot gives the first time to go wrong.
	overrideNode(l, "urgent", `{"reboot":"once"}`)
	overrideNode(l, "current", `{"reboot":"once","ignoreSchedule":true}`)
	l.WaitUntilUpdated("current")
	l.WaitForNode("urgent", v1.PhaseWaiting, v1.ReasonFrozen)

	overrideNode(l, "urgent", `{"ignoreSchedule":true}`)
	l.WaitForNode("urgent", v1.PhaseDraining, v1.ReasonDisruptionBudget)
	expectReboots(t, l, "current")
	l.Kubectl("delete", "pdb", "db")
	l.WaitUntilUpdated("urgent")
	expectReboots(t, l, "current", "urgent")

	overrideNode(l, "held", `{"hold":true}`)
	l.ApplyPolicy("all", freezeUntil(time.Now().Add(3*time.Second)))
	l.WaitUntilUpdated("usual")
	l.WaitForNode("held", v1.PhaseWaiting, v1.ReasonHeld)
	expectReboots(t, l, "current", "urgent", "usual")

	overrideNode(l, "held", `{"hold":false}`)
	l.WaitUntilUpdated()
	expectReboots(t, l, "current", "urgent", "usual", "held")
	if version := l.Host("urgent").Version(); version != lab.NewVersion {
		t.Errorf("the requested reboot left the host on %s", version)
	}
}
