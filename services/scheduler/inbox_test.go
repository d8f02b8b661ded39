package scheduler

import (
	"strconv"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestStatesOfOneBootAreOrderedByUptime(t *testing.T) {
	state := func(boot string, uptime time.Duration, echo string) planner.Agent {
		return planner.Agent{State: bus.State{BootID: boot, Uptime: uptime, Echo: echo, Nonce: uptime.String()}}
	}
	held := state("b1", time.Minute, "held")
	for name, tc := range map[string]struct {
		next        planner.Agent
		wantEcho    string
		wantChanged bool
	}{
		"Newer":               {state("b1", time.Hour, "newer"), "newer", true},
		"OlderArrivesLate":    {state("b1", time.Second, "older"), "held", false},
		"HeartbeatIsNoChange": {state("b1", time.Hour, "held"), "held", false},
		"OtherBootStandsBy":   {state("b0", time.Hour, "other"), "held", true},
	} {
		t.Run(name, func(t *testing.T) {
			boots, changed := withState([]planner.Agent{held}, tc.next)
			if got := boots[len(boots)-1].Echo; got != tc.wantEcho || changed != tc.wantChanged {
				t.Errorf("boot b1 has %q, changed %v; want %q, %v", got, changed, tc.wantEcho, tc.wantChanged)
			}
		})
	}
}

func TestAResultAnswersOnlyItsOwnTicket(t *testing.T) {
	b := newInbox(time.Now, func() {})
	old := bus.Result{Ticket: bus.Ticket{Grant: "old", Step: bus.StepDrain, Nonce: "1"}, Outcome: bus.OutcomeDone}
	b.PutResult(bus.Node{UID: "uid"}, old)

	_, results := b.snapshot(time.Now(), &v1.UpdateLedgerSpec{Grants: []v1.Grant{{ID: "new", NodeUID: "uid"}}})
	if len(results) != 1 || results[old.Ticket] != old {
		t.Errorf("the results are %+v, want only that of the old grant", results)
	}
}

func TestALateAnswerAboutAGateHidesNoNewerOne(t *testing.T) {
	b, policy := newInbox(time.Now, func() {}), bus.Node{UID: "uid", Name: "all"}
	current := bus.Result{Ticket: bus.Ticket{Step: bus.StepGate, Nonce: "2"}, Outcome: bus.OutcomeDone}
	b.PutResult(policy, current)
	b.PutResult(policy, bus.Result{Ticket: bus.Ticket{Step: bus.StepGate, Nonce: "1"}, Outcome: bus.OutcomeWaiting})

	if _, results := b.snapshot(time.Now(), nil); results[current.Ticket] != current {
		t.Errorf("the current question has the answer %+v, want %+v", results[current.Ticket], current)
	}
}

func TestTheInboxOfAStandbyIsBounded(t *testing.T) {
	now := time.Unix(1e9, 0)
	inbox := newInbox(func() time.Time { return now }, func() {})
	for i := range 1000 {
		now = now.Add(time.Minute)
		node := bus.Node{UID: strconv.Itoa(i)}
		inbox.PutState(node, bus.State{}, now)
		inbox.PutResult(node, bus.Result{Ticket: bus.Ticket{Step: bus.StepDrain}})
		inbox.PutResult(node, bus.Result{Ticket: bus.Ticket{Step: bus.StepGate, Nonce: node.UID}})
	}
	if kept := len(inbox.agents) + len(inbox.results) + len(inbox.byTicket); kept > 130 {
		t.Errorf("it holds %d entries, which is more than the last hour's", kept)
	}
}

func TestAFindingThatANodeIsUnhealthyLapsesUnlessTheVerifierRepeatsIt(t *testing.T) {
	now := time.Unix(1e9, 0)
	ledger, id := &v1.UpdateLedgerSpec{Grants: []v1.Grant{{ID: "g", NodeUID: "uid"}}}, bus.Ticket{Grant: "g", Step: bus.StepVerify}
	for name, c := range map[string]struct {
		outcome bus.Outcome
		reason  v1.Reason
		asked   time.Duration
		counts  bool
	}{
		"OneRepeatWasLost":   {bus.OutcomeWaiting, v1.ReasonNodeNotReady, 2 * longestRepeat, true},
		"VerifierHasStopped": {bus.OutcomeWaiting, v1.ReasonNodeNotReady, time.Minute, false},
		"NodeIsNotBlamed":    {bus.OutcomeWaiting, v1.ReasonNewTemplateNotReady, time.Minute, true},
		"FinalAnswerStays":   {bus.OutcomeDone, v1.ReasonUpdated, time.Minute, true},
	} {
		b := newInbox(func() time.Time { return now }, func() {})
		b.PutResult(bus.Node{UID: "uid"}, bus.Result{Ticket: id, Outcome: c.outcome, Reason: string(c.reason), TaskSent: now.Add(-c.asked)})
		if _, results := b.snapshot(now, ledger); (results[id].Outcome != "") != c.counts {
			t.Errorf("%s: the results are %+v; want the answer among them: %t", name, results, c.counts)
		}
	}
}

func TestTheAnswerAboutAProofReachesThePlannerWithoutAGrant(t *testing.T) {
	woken := false
	b, proof := newInbox(time.Now, func() { woken = true }), bus.Node{UID: "8d0f7c52-3f0e-4b5e-9d53-0c6a1f4e2b77-proof", Name: "all"}
	subject, err := bus.ParseSubject(bus.Subject{Kind: bus.KindResult, Step: bus.StepGate, Topic: bus.Topic{Node: proof}}.String())
	if err != nil {
		t.Fatal(err)
	}
	closed := bus.Result{Ticket: bus.Ticket{Step: bus.StepGate, Nonce: "proof"}, Outcome: bus.OutcomeWaiting}
	b.PutResult(subject.Node, closed)
	if _, results := b.snapshot(time.Now(), &v1.UpdateLedgerSpec{}); results[closed.Ticket] != closed || !woken {
		t.Errorf("the results are %+v, and the planner was woken: %v", results, woken)
	}
}

func TestAPageIsReadButNotKeptWithItsNode(t *testing.T) {
	wakes, node := 0, bus.Node{UID: "uid", Name: "n1"}
	b := newInbox(time.Now, func() { wakes++ })
	list := bus.UpdateList{Updates: []bus.Update{{Package: bus.Package{Name: "curl", Arch: "amd64", Version: "2"}}}}
	state := bus.State{BootID: "boot", Packages: &bus.Packages{Digest: list.Digest(), Page: &bus.ListPage{Of: 1, Part: list}}}
	if b.PutState(node, state, time.Now()); len(b.knownLists()) > 0 {
		t.Fatal("a page that nobody asked for is kept")
	}
	commands, _ := b.listCommands([]patchset.Wanted{{Digest: list.Digest(), Sources: []patchset.Source{{Node: node, BootID: "boot"}}}})
	if want := (bus.Command{Action: bus.ActionList, NodeUID: "uid", BootID: "boot"}); len(commands) != 1 || commands[0].Command != want {
		t.Fatalf("it sends %+v", commands)
	}
	b.PutState(node, state, time.Now())
	b.PutState(node, state, time.Now())
	if agents, _ := b.snapshot(time.Now(), nil); len(b.knownLists()) != 1 || agents["uid"][0].Packages.Page != nil || wakes != 2 {
		t.Errorf("it has %d lists and the state %+v, after %d wakes", len(b.knownLists()), agents["uid"][0].Packages, wakes)
	}
}
