package planner

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestWhoStarts(t *testing.T) {
	for name, tc := range map[string]struct {
		spec  string
		given func(*world)
		want  string
	}{
		"OneAtATimeByDefault":     {want: "a=Draining b=Waiting/WaitingForSlot c=Waiting/WaitingForSlot"},
		"Count":                   {spec: "budget: {maxUnavailable: 2}", want: "a=Draining b=Draining c=Waiting"},
		"QuotedCount":             {spec: "budget: {maxUnavailable: '2'}", want: "a=Draining b=Draining c=Waiting"},
		"PercentRoundsDown":       {spec: "budget: {maxUnavailable: 99%}", want: "a=Draining b=Draining c=Waiting"},
		"PercentIsAtLeastOne":     {spec: "budget: {maxUnavailable: 1%}", want: "a=Draining b=Waiting"},
		"Paused":                  {spec: "paused: true", want: "a=Waiting/Paused"},
		"InvalidPolicy":           {spec: "drain: {timeout: 0s}", want: "a=Blocked/InvalidPolicy"},
		"NoPolicy":                {given: func(w *world) { w.Policies = nil }, want: "a=Unmanaged/NoPolicy"},
		"NotReadySpendsBudget":    {given: func(w *world) { w.setReady("c", false) }, want: "a=Waiting/BudgetSpent c=Blocked/NodeNotReady"},
		"OthersCordonSpendsIt":    {given: func(w *world) { w.node("a").Spec.Unschedulable = true }, want: "a=Blocked/CordonedByOthers b=Waiting/BudgetSpent"},
		"SilentAgentIsSteppedBy":  {given: func(w *world) { delete(w.Agents, w.node("a").UID) }, want: "a=Unknown/AgentAbsent b=Draining"},
		"StateOfAnotherBoot":      {given: func(w *world) { w.agent("a").BootID = "older" }, want: "a=Unknown/AgentAbsent"},
		"FailedCheckIsNotCurrent": {given: func(w *world) { w.agent("a").Check.Result = bus.CheckFailed }, want: "a=Unknown/CheckFailed"},
		"UnknownCheckResult":      {given: func(w *world) { w.agent("a").Check.Result = "FromTheFuture" }, want: "a=Unknown/CheckFailed"},
		"NotStagedHoldsNoSlot":    {given: func(w *world) { w.agent("a").Stage = bus.Stage{} }, want: "a=Staging b=Draining"},
		"StagedAnotherVersion":    {given: func(w *world) { w.agent("a").Stage.Target = "1.0.5" }, want: "a=Staging"},
		"FailedDownload":          {given: func(w *world) { w.agent("a").Stage.Phase = bus.StageFailed }, want: "a=Blocked/StageFailed b=Draining"},
		"Windows":                 {given: func(w *world) { w.node("a").Labels["kubernetes.io/os"] = "windows" }, want: "a=Unmanaged/NoAgentPossible"},
		"WaveNotOpen":             {given: func(w *world) { w.agent("a").Check.Offered = []string{"1.0.0"} }, want: "a=Waiting/NotOffered b=Draining"},
		"HostLock":                {given: func(w *world) { w.agent("a").Check.Lock = "1.0.0" }, want: "a=UpToDate/HostLocked b=Draining"},
		"PinOverridesHostLock":    {spec: "version: {pin: v1.1.0}", given: func(w *world) { w.agent("a").Check.Lock = "1.0.0" }, want: "a=Draining"},
		"PinOnRunningVersion":     {spec: "version: {pin: 1.0.0}", want: "a=UpToDate"},
		"PinNotOffered":           {spec: "version: {pin: 9.0.0}", want: "a=Waiting/NotOffered"},
		"GateHoldsOnlyThoseNext": {
			spec: "gates: [{name: g, prometheusAlerts: {url: 'http://prometheus'}}]",
			want: "a=Waiting/GateClosed b=Waiting/WaitingForSlot c=Waiting/WaitingForSlot",
		},
		"IgnoredSpendsNothing": {
			given: func(w *world) { w.setReady("a", false); w.node("a").Labels[v1.IgnoreLabel] = "true" },
			want:  "a=Unmanaged/Ignored b=Draining",
		},
		"TwoPoliciesStartNothing": {
			given: func(w *world) {
				w.node("a").Labels["x"] = "y"
				w.setPolicy("other", "nodeSelector: {matchLabels: {x: 'y'}}")
			},
			want: "a=Blocked/PolicyConflict b=Draining",
		},
		"UnreadablePolicyStopsNoOther": {
			given: func(w *world) { w.setPolicy("other", "nodeSelector: {matchExpressions: [{key: x, operator: Near}]}") },
			want:  "a=Draining",
		},
		"NewerLedger": {given: func(w *world) { w.Ledger.SchemaVersion++ }, want: "a=Blocked/LedgerUnusable"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.spec, "a", "b", "c")
			if tc.given != nil {
				tc.given(w)
			}
			w.plan().expect(tc.want)
		})
	}
}

func TestSpentBudgetNamesItsNodesAndTheWayOut(t *testing.T) {
	w := newWorld(t, "", "a", "broken")
	w.setReady("broken", false)
	w.plan().expectCondition(v1.PolicyProgressing, "False/BudgetSpent", "broken", v1.IgnoreLabel)
}

func manyNodes(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("n%04d", i)
	}
	return names
}

func TestDownloadsAreLimited(t *testing.T) {
	w := newWorld(t, "", manyNodes(maxStaging+5)...)
	for _, node := range w.Nodes {
		w.agent(node.Name).Stage = bus.Stage{}
	}
	if w.plan(); len(w.last.Commands) != maxStaging || strings.Count(w.fleet(), "StageQueued") != 5 {
		t.Errorf("%d stage commands; the fleet is %s", len(w.last.Commands), w.fleet())
	}
}

func TestOneTargetHoldsForAWholeRollout(t *testing.T) {
	w := newWorld(t, "", "a", "b").plan().complete("a")
	for _, name := range []string{"a", "b"} {
		w.agent(name).Check.Offered = []string{"1.2.0", "1.1.0", "1.0.0"}
	}
	w.plan().expect("a=UpToDate/NextRollout b=Draining").complete("b").plan().expect("a=Staging b=Staging")
	if got := w.update("a").Status.Target; got != "1.2.0" {
		t.Errorf("the next target is %q", got)
	}
}

func TestStuckNodeDoesNotKeepANewerReleaseFromTheRest(t *testing.T) {
	w := newWorld(t, "", "a", "b")
	w.agent("b").Stage.Phase = bus.StageFailed
	w.plan().complete("a").agent("a").Check.Offered = []string{"1.2.0", "1.1.0"}
	w.plan().expect("a=Staging")
}

func TestNodeThatJoinsDuringARolloutWaitsForALaterOne(t *testing.T) {
	w := newWorld(t, "", "a").plan().after(time.Minute)
	w.addNode("late")
	w.plan().complete("a").expect("late=Waiting/NextRollout").after(newNodeDelay).expect("late=Draining")
}

func TestNodeThatJoinsAHaltedRolloutShowsTheHalt(t *testing.T) {
	w := newWorld(t, "", "a").plan().after(time.Minute)
	w.addNode("late")
	w.Ledger.Policies[0].Halt = because(v1.ReasonNodesLost, "Nodes were lost")
	w.plan().expect("late=Waiting/Halted")
}

func TestSilenceAfterALostBusChangesNothing(t *testing.T) {
	w := newWorld(t, "paused: true", "a").plan()
	clear(w.Agents)
	w.Listening = w.Now
	w.after(time.Minute).expect("a=Waiting/Paused").after(reconnectGrace).expect("a=Unknown/AgentAbsent")
	if w.Ledger.Policies[0].Rollouts[0].Finished != nil {
		t.Error("silence ended the rollout")
	}
}

func TestHostThatKeepsAskingIsParked(t *testing.T) {
	w := newWorld(t, "", "a")
	for range maxRepeats {
		w.asSentinel("a")
		w.after(time.Minute).complete("a").expect("a=UpToDate")
	}
	w.asSentinel("a")
	w.after(48 * time.Hour).expect("a=Blocked/NotConverging")
	w.update("a").Spec.Retry = "1"
	w.plan().expect("a=Draining")
}

func TestHostThatAsksOnlyNowAndThenIsNotParked(t *testing.T) {
	w := newWorld(t, "", "a")
	for range maxRepeats + 1 {
		w.asSentinel("a")
		w.plan().complete("a").after(repeatWithin)
	}
	if len(w.Ledger.Backoffs) > 0 {
		t.Errorf("back-offs remain: %v", w.Ledger.Backoffs)
	}
}

func TestNobodyWaitsForATargetThatIsRefused(t *testing.T) {
	for name, refuse := range map[string]func(*world){
		"Denied": func(w *world) { w.setPolicy("main", "paused: true\nversion: {deny: [1.2.0]}") },
		"BarredByAnotherPolicy": func(w *world) {
			w.Ledger.Bars = []v1.Bar{{Group: "bottlerocket/k8s/x86_64", Version: "1.2.0", Policy: "other"}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "paused: true", "a", "b")
			for _, node := range []string{"a", "b"} {
				w.agent(node).Check.Offered = []string{"1.2.0", "1.1.0", "1.0.0"}
			}
			refuse(w.plan())
			if target := w.plan().Ledger.Policies[0].Rollouts[0].Target; target != "1.1.0" {
				t.Errorf("the target is %s, want 1.1.0", target)
			}
		})
	}
}
