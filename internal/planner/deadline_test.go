package planner

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// expectCompliance takes a state, and the hours after the world's start at which the node began to lack an update and is due. -1 is for no time.
func (w *world) expectCompliance(name string, state v1.ComplianceState, since, due int) *world {
	w.t.Helper()
	hours := func(t time.Time) int {
		if t.IsZero() {
			return -1
		}
		return int(t.Sub(monday).Hours())
	}
	got := w.update(name).Status.Compliance
	if gotSince, gotDue := hours(compliance.SinceOf(got.Since).Oldest()), hours(got.Due.Time()); got.State != state || gotSince != since || gotDue != due {
		w.t.Fatalf("%s is %s since hour %d and due at hour %d, want %s, %d and %d: %+v", name, got.State, gotSince, gotDue, state, since, due, got)
	}
	return w
}

func TestADeadlineOverridesNothing(t *testing.T) {
	for spec, want := range map[string]string{
		"paused: true":             "a=Waiting/Paused",
		"version: {pin: 1.0.0}":    "a=UpToDate",
		"version: {deny: [1.1.0]}": "a=UpToDate/VersionDenied",
		"version: {minAge: 100h}":  "a=Waiting/TooNew",
		`schedule: {windows: [{days: [Sun], start: "01:00", end: "02:00"}]}`: "a=Waiting/WindowClosed",
	} {
		t.Run(spec, func(t *testing.T) {
			w := newWorld(t, "deadline: 2d\n"+spec, "a").plan().expectCompliance("a", v1.CompliancePending, 0, 48)
			w.after(2*day-time.Second).expectCondition(v1.PolicyOverdue, "False/WithinDeadline")
			if due := monday.Add(2 * day); !w.last.Wake.Equal(due) {
				t.Errorf("the planner wakes at %v, and not at the deadline", w.last.Wake)
			}
			w.after(time.Second).expect(want).expectCompliance("a", v1.Overdue, 0, 48)
			w.expectCondition(v1.PolicyOverdue, "True/DeadlinePassed", "deadline: a.", "2026-03-04T12:00:00Z").expectCondition(v1.PolicyDeadlineAtRisk, "False/WithinDeadline")
		})
	}
}

func TestANodeThatIsUpdatedInTimeIsNeverOverdue(t *testing.T) {
	w := newWorld(t, "deadline: 1h", "a").plan().expectCondition(v1.PolicyDeadlineAtRisk, "False/WithinDeadline")
	w.after(time.Minute).complete("a").after(day).expectCompliance("a", v1.Compliant, -1, -1).expectCondition(v1.PolicyOverdue, "False/WithinDeadline")
	w.update("a").Status.History = nil
	if patched := w.plan().update("a").Status.Compliance.LastPatched; patched != "2026-03-02T12:01:00Z" {
		t.Errorf("once its attempt has left the history, the node was last patched at %q", patched)
	}
	newWorld(t, "paused: true", "a").plan().after(999*day).expectCompliance("a", v1.CompliancePending, 0, -1).expectCondition(v1.PolicyOverdue, "False/NoDeadline")
}

func TestWhatBeginsADeadlineAgain(t *testing.T) {
	replaceNode := func(w *world) { w.deleteNode("a"); w.addNode("a") }
	for name, tc := range map[string]struct {
		then  func(*world)
		state v1.ComplianceState
		since int
	}{
		"NotANewerVersion":      {func(w *world) { w.offer("1.2.0") }, v1.Overdue, 0},
		"NotANewNodeOnOldImage": {replaceNode, v1.Overdue, 0},
		"NotBothAtOnce":         {func(w *world) { replaceNode(w); w.offer("1.2.0") }, v1.Overdue, 0},
		"NotALostLedger":        {func(w *world) { w.Ledger = nil; replaceNode(w) }, v1.Overdue, 0},
		"NotALostCatalog":       {func(w *world) { w.Ledger = nil; clear(w.Catalogs) }, v1.Overdue, 0},
		"NotAnAgentThatDies":    {func(w *world) { w.silent["a"] = true }, v1.Overdue, 0},
		"NotACheckThatFails":    {func(w *world) { w.agent("a").Check.Result = bus.CheckFailed }, v1.Overdue, 0},
		"NotAReappliedPolicy":   {func(w *world) { w.Policies = nil; w.plan().setPolicy("main", "{deadline: 2d, paused: true}") }, v1.Overdue, 0},
		"NotAHostThatLagsBehind": {func(w *world) {
			w.deleteNode("a")
			w.addNode("lagging")
			w.offer("1.0.0").addNode("a")
			w.agent("a").Check.Offered = []string{"1.2.0"}
		}, v1.Overdue, 0},
		"NotASecondPolicy":       {func(w *world) { w.setPolicy("lax", "deadline: 90d"); w.setPolicy("none", "{}") }, v1.Overdue, 0},
		"AVersionThatIsTakenOff": {func(w *world) { w.offer("1.0.0"); w.plan().offer("1.2.0") }, v1.CompliancePending, 72},
		"AnUpdateByHand":         {func(w *world) { w.agent("a").Host.Version = "1.1.0"; w.offer("1.2.0") }, v1.CompliancePending, 72},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "{deadline: 2d, paused: true}", "a").plan().after(3 * day)
			tc.then(w)
			w.after(5*time.Minute).expectCompliance("a", tc.state, tc.since, tc.since+48)
		})
	}
}

func TestANodeThatIsUpdatedKeepsNoTimeOfTheVersionThatItGot(t *testing.T) {
	w := newWorld(t, "{deadline: 10d, version: {minAge: 192h}}", "a").plan().after(7*day).offer("1.2.0", "1.1.0").after(day)
	w.drain("a").boot("a")
	w.update("a").Status.Version, w.update("a").Status.Compliance.Since.Other = "1.0.0", v1.TimestampOf(monday)
	w.agent("a").Check.Result = bus.CheckPending
	w.plan().agent("a").Check = bus.Check{Result: bus.CheckWanted, Offered: []string{"1.2.0", "1.1.0"}}
	w.plan().expectCompliance("a", v1.CompliancePending, 7*24, 17*24)
}

func TestEachGroupHasItsOwnTimes(t *testing.T) {
	w := newWorld(t, "{deadline: 2d, paused: true}", "a", "b", "arm")
	w.agent("arm").Host.Arch, w.agent("arm").Check.Offered = "aarch64", nil
	w.plan().after(3*day).offer("1.1.0").expectCompliance("arm", v1.CompliancePending, 72, 120)
}

func TestAnUpgradeOfRefitKeepsWhenAVersionWasFirstSeen(t *testing.T) {
	w := newWorld(t, "paused: true", "a", "b").plan()
	clear(w.Catalogs)
	w.update("a").Status.Compliance = v1.Compliance{}
	w.after(day).expectCompliance("a", v1.CompliancePending, 0, -1)
}

func TestANodeThatCannotBeCheckedIsNotCompliant(t *testing.T) {
	for name, then := range map[string]func(*world){
		"NoAgent":     func(w *world) { w.silent["a"] = true },
		"CheckFailed": func(w *world) { w.agent("a").Check.Result = bus.CheckFailed },
		"Unsupported": func(w *world) { w.agent("a").Check.Result = bus.CheckUnsupported },
		"NoVersion":   func(w *world) { w.agent("a").Host.Version = "nightly" },
		"NoLedger":    func(w *world) { w.Frozen = "The API server refuses the ledger" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "deadline: 1d", "a")
			w.offer("1.0.0")
			then(w.plan().expectCompliance("a", v1.Compliant, -1, -1))
			w.after(5*time.Minute).expectCompliance("a", v1.ComplianceUnknown, -1, -1)
		})
	}
}

func TestAHostThatAsksForARebootHasInstalledItsUpdate(t *testing.T) {
	w := newWorld(t, "{deadline: 2d, paused: true}", "a", "b")
	w.asSentinel("a")
	w.agent("b").Check.Image = bus.ImageActivated
	w.plan().after(day).expectCompliance("a", v1.InstalledNotRunning, 0, 48).expectCompliance("b", v1.InstalledNotRunning, 0, 48)

	// The status writer is behind.
	w.Previous, w.update("a").Status.Compliance = w.last.Nodes, v1.Compliance{}
	w.after(day).expectCompliance("a", v1.Overdue, 0, 48)
	w.Previous, w.agent("a").BootID, w.node("a").Status.NodeInfo.BootID = nil, "boot1", "boot1"
	w.plan().expectCompliance("a", v1.InstalledNotRunning, 48, 96)
	w.agent("a").Check.Result = bus.CheckCurrent
	w.plan().expectCompliance("a", v1.Compliant, -1, -1)
}

func TestNodesNearestTheirDeadlineGoFirst(t *testing.T) {
	for spec, want := range map[string]string{"deadline: 30d": "c=Draining", "{}": "a=Draining"} {
		w := newWorld(t, "paused: true", "a", "b", "c")
		for _, name := range []string{"a", "b", "c"} {
			w.asSentinel(name)
			w.agent(name).Check.Result = bus.CheckCurrent
		}
		for _, name := range []string{"c", "a", "b"} {
			w.agent(name).Check.Result = bus.CheckWanted
			w.plan().after(time.Hour)
		}
		w.setPolicy("main", spec)
		w.plan().expect(want)
	}
}

func TestAWarningComesBeforeADeadlineThatCannotBeMet(t *testing.T) {
	const nightly = "\nschedule: {windows: [{start: \"01:00\", end: \"02:00\"}]}"
	for name, tc := range map[string]struct {
		spec  string
		after time.Duration
		want  string
		nodes int32
	}{
		"RoomToSpare":             {"deadline: 1d", 0, "False/WithinDeadline", 0},
		"TooSlow":                 {"deadline: 95m", 0, "True/TooSlowForDeadline", 2},
		"ALargerBudget":           {"deadline: 95m\nbudget: {maxUnavailable: 2}", 0, "False/WithinDeadline", 0},
		"TheGapCounts":            {"deadline: 3h\nbudget: {gap: 10m}", 0, "True/TooSlowForDeadline", 3},
		"NoWindowInTime":          {"deadline: 12h" + nightly, 0, "True/TooSlowForDeadline", 12},
		"OneWindowTooFew":         {"deadline: 1d" + nightly, 0, "True/TooSlowForDeadline", 6},
		"EnoughWindows":           {"deadline: 2d" + nightly, 0, "False/WithinDeadline", 0},
		"MinAgeIsLonger":          {"deadline: 1d\nversion: {minAge: 48h}", 0, "True/TooSlowForDeadline", 12},
		"MinAgeIsShorter":         {"deadline: 3d\nversion: {minAge: 60h}", 59 * time.Hour, "False/WithinDeadline", 0},
		"APauseWithTimeLeft":      {"deadline: 4d\npaused: true", 3*day - time.Second, "False/WithinDeadline", 0},
		"APauseInTheLastQuarter":  {"deadline: 4d\npaused: true", 3 * day, "True/StuckNearDeadline", 12},
		"APinInTheLastQuarter":    {"deadline: 4d\nversion: {pin: 1.0.0}", 3 * day, "True/StuckNearDeadline", 12},
		"NoDeadlineAndNeverReady": {"paused: true", 400 * day, "False/NoDeadline", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.spec, strings.Fields("a b c d e f g h i j k l")...)
			w.Ledger.Policies = []v1.PolicyRecord{{Name: "main", Past: []v1.RolloutSummary{{Updated: 12, NodeSeconds: 600}}}}
			w.plan().after(tc.after).expectCondition(v1.PolicyDeadlineAtRisk, tc.want)
			if counts := w.last.Policies[0].Status.Compliance; counts.AtRisk != tc.nodes || counts.Pending != 12 {
				t.Errorf("the counts are %+v, want %d at risk of 12", counts, tc.nodes)
			}
		})
	}
}

func TestNodesThatAreHeldTakeNoPlaceInTheForecast(t *testing.T) {
	w := newWorld(t, "deadline: 20h\nschedule: {windows: [{start: \"01:00\", end: \"01:15\"}]}", "a", "b", "c", "free")
	w.Ledger.Policies = []v1.PolicyRecord{{Name: "main", Past: []v1.RolloutSummary{{Updated: 4, NodeSeconds: 600}}}}
	for _, name := range []string{"a", "b", "c"} {
		w.update(name).Spec.Hold = true
	}
	w.plan().expectCondition(v1.PolicyDeadlineAtRisk, "False/WithinDeadline")
}

func TestADrainThatDoesNotEndIsAtRiskWithTheNodesBehindIt(t *testing.T) {
	w := newWorld(t, "{deadline: 4h, drain: {timeout: 24h}}", "a", "b").plan().cordon("a")
	w.after(3*time.Hour-time.Second).expectCondition(v1.PolicyDeadlineAtRisk, "False/WithinDeadline")
	w.after(time.Second).expect("a=Draining b=Waiting/WaitingForSlot").expectCondition(v1.PolicyDeadlineAtRisk, "True/StuckNearDeadline", "a, b")

	// A rollout whose window lies in the last quarter is not stuck.
	w = newWorld(t, "{deadline: 4h, paused: true}", "a", "b").plan().after(3 * time.Hour)
	w.setPolicy("main", "deadline: 4h")
	w.plan().cordon("a").after(5*time.Minute).expect("a=Draining").expectCondition(v1.PolicyDeadlineAtRisk, "False/WithinDeadline")
}

func TestAMistakeInAPolicyDoesNotChangeWhatCounts(t *testing.T) {
	const spec = "deadline: 1d\npaused: true\npackages: {updates: All, exclude: [openssl]}"
	w := newAptWorld(t, spec, "a", "b")
	w.hosts["b"].installed["vim"] = "2"
	w.publish("openssl=2 vim=2").plan().after(day).setPolicy("main", spec+"\nschedule: {timeZone: Mars/Olympus}")
	w.plan().expect("a=Blocked/InvalidPolicy").expectCompliance("a", v1.Overdue, 0, 24).expectCompliance("b", v1.Compliant, -1, -1)
}

func TestAHostThatCouldNotGetItsWholeSetIsNotCompliant(t *testing.T) {
	w := newAptWorld(t, "{}", "a", "b")
	w.hosts["b"].installed["curl"] = "2"
	w.publish("curl=2 openssl=2").plan()
	w.patch("a", "b").expectCompliance("b", v1.Compliant, -1, -1)
	// Only one host was offered curl, so another need not be.
	w.agent("b").Packages.Skipped = []string{"curl"}
	w.plan().expectCompliance("b", v1.Compliant, -1, -1)
	w.agent("b").Packages.Skipped = []string{"curl", "openssl"}
	w.plan().expectCompliance("b", v1.ComplianceUnknown, -1, -1)
}

func TestWhichPackagesHaveADeadline(t *testing.T) {
	for name, tc := range map[string]struct{ packages, offered, held, want string }{
		"ASecurityUpdate":       {"", "openssl=2 vim=2", "", "Overdue, lacks 1 security update (openssl), excluded "},
		"NoOtherUnderSecurity":  {"", "vim=2", "", "Compliant, lacks , excluded "},
		"AnyUnderAll":           {"updates: All", "openssl=2 vim=2", "", "Overdue, lacks 1 security update (openssl) and 1 other update (vim), excluded "},
		"AHeldSecurityUpdate":   {"", "openssl=2", "openssl", "Overdue, lacks 1 security update (openssl), excluded "},
		"NoOtherThatIsHeld":     {"updates: All", "vim=2", "vim", "Compliant, lacks , excluded "},
		"NoneThatAreExcluded":   {"exclude: [open*]", "openssl=2", "", "Compliant, lacks , excluded openssl"},
		"NoneOfKubernetesOwn":   {"", "kubelet=2", "", "Compliant, lacks , excluded kubelet"},
		"UnlessThoseAreTakenIn": {"includeKubernetes: true", "kubelet=2", "", "Overdue, lacks 1 security update (kubelet), excluded "},
	} {
		t.Run(name, func(t *testing.T) {
			w := newAptWorld(t, "{deadline: 1d, paused: true, packages: {"+tc.packages+"}}", "a")
			w.hosts["a"].held = []string{tc.held}
			c := w.publish(tc.offered).plan().after(day).update("a").Status.Compliance
			if got := fmt.Sprintf("%s, lacks %s, excluded %s", c.State, c.Lacks, c.Excluded); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestEachPackageKeepsItsOwnDeadline(t *testing.T) {
	w := newAptWorld(t, "{deadline: 10d, paused: true}", "a")
	w.publish("openssl=2").plan().after(day)
	w.publish("openssl=3").plan().expectCompliance("a", v1.CompliancePending, 0, 240).after(day)
	w.publish("curl=2").plan().after(day)

	w.addNode("b")
	w.asAptHost("b")
	w.plan().expectCompliance("b", v1.CompliancePending, 0, 240)

	// A node that is patched often always lacks something, and must not become overdue for that.
	w.hosts["a"].installed["openssl"] = "3"
	w.check("a")
	w.plan().expectCompliance("a", v1.CompliancePending, 48, 288)
}

func TestTheDeadlineOfAnInstalledUpdateGoesOnUntilItRuns(t *testing.T) {
	w := newAptWorld(t, "{deadline: 2d, paused: true}", "a")
	w.publish("libc6=2").plan().after(day)
	w.hosts["a"].installed["libc6"], w.agent("a").Packages.RebootRequired = "2", "libc6 has changed"
	w.check("a")
	w.plan().expectCompliance("a", v1.InstalledNotRunning, 0, 48).after(day).expectCompliance("a", v1.Overdue, 0, 48)
	w.agent("a").Packages.RebootRequired = ""
	w.plan().expectCompliance("a", v1.Compliant, -1, -1)
}

func TestAHostWithPackagesIsUnknownWithoutItsData(t *testing.T) {
	w := newAptWorld(t, "paused: true", "a", "b")
	w.agent("a").Packages.NoAdvisories = true
	w.hosts["b"].mute, w.hosts["b"].installed["curl"] = true, "0"
	w.publish("curl=1").plan().expectCompliance("a", v1.ComplianceUnknown, -1, -1).expectCompliance("b", v1.ComplianceUnknown, -1, -1)
}

func TestANewLeaderKnowsWhatHostsLackBeforeItHasReadTheirLists(t *testing.T) {
	w := newAptWorld(t, "{deadline: 1d, paused: true}", "a")
	w.publish("curl=2").plan()
	stored := maps.Clone(w.Catalogs)
	clear(w.Lists)
	w.hosts["a"].mute, w.update("a").Status.Compliance = true, v1.Compliance{}
	if w.after(time.Hour).expectCompliance("a", v1.CompliancePending, 0, 24); !maps.Equal(stored, w.Catalogs) {
		t.Error("a catalog is written although nothing has changed")
	}
}
