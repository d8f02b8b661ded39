package planner

import (
	"fmt"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (w *world) isOffered(name string, versions ...string) {
	check := &w.agent(name).Check
	check.Result, check.Offered, check.Choice = bus.CheckWanted, versions, versions[0]
}

func TestAnInventedVersionHoldsUpNoOtherNode(t *testing.T) {
	for name, lie := range map[string]func(*Agent){
		"offered":   func(a *Agent) { a.Check.Offered = []string{"99.0.0", "99.0.0"} },
		"locked":    func(a *Agent) { a.Check.Offered, a.Check.Lock = []string{"99.0.0"}, "99.0.0" },
		"installed": func(a *Agent) { a.Check.Offered, a.Host.Version = []string{"99.0.0"}, "99.0.0" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", "a", "b", "liar")
			lie(w.agent("liar"))
			w.plan().expect("a=Draining").complete("a").expect("b=Draining").complete("b")
			if a, b := w.agent("a").Host.Version, w.agent("b").Host.Version; a != "1.1.0" || b != "1.1.0" {
				t.Errorf("the honest nodes run %s and %s", a, b)
			}
		})
	}
}

func TestARolloutOfAnInventedVersionYieldsToARealRelease(t *testing.T) {
	w := newWorld(t, "", "a", "b", "liar")
	w.isOffered("a", "1.0.0")
	w.isOffered("b", "1.0.0")
	w.isOffered("liar", "99.0.0")
	w.agent("liar").Stage.Target = "99.0.0"
	w.plan().expect("liar=Draining").complete("liar")
	if len(w.Ledger.Grants) > 0 {
		t.Fatalf("the lie got another node a grant: %s", w.fleet())
	}
	w.agent("liar").Host.Version = "1.0.0"
	w.isOffered("a", "1.1.0")
	w.isOffered("b", "1.1.0")
	w.plan().expect("a=Draining")
}

func TestADownloadThatNeverEndsHoldsUpTheNextReleaseOnlyForATime(t *testing.T) {
	w := newWorld(t, "", "a", "liar")
	w.agent("liar").Stage.Phase = bus.StageRunning
	w.plan().complete("a")
	w.isOffered("a", "1.2.0", "1.1.0")
	w.plan().expect("a=UpToDate/NextRollout").after(downloadPatience)
	// The liar leaves the new release out, so it takes a second honest host.
	w.addNode("b")
	w.isOffered("b", "1.2.0", "1.1.0")
	w.plan().expect("a=Staging")
}

func TestInventedGroupsAndVersionsDoNotGrowTheLedgerOrResetAClock(t *testing.T) {
	w := newWorld(t, "version: {minAge: 1h}", "a", "b", "liar")
	w.plan().expect("a=Waiting/TooNew")
	for i := range 2 * maxEmptyRollouts {
		// A way back has no minimum age, so each of these opens a rollout.
		w.agent("liar").Host.Variant = fmt.Sprint("invented-", i)
		w.isOffered("liar", "0.1.0")
		var invented []string
		for patch := range maxOffers {
			invented = append(invented, fmt.Sprintf("2.%d.%d", i, patch))
		}
		w.after(time.Second).isOffered("liar", invented...)
		w.after(time.Second)
	}
	if rollouts, versions := len(w.Ledger.Policies[0].Rollouts), len(w.Ledger.Versions); rollouts != maxEmptyRollouts+1 || versions != maxOffers+1 {
		t.Errorf("the ledger has %d rollouts and %d versions", rollouts, versions)
	}
	w.Now = monday.Add(time.Hour)
	w.plan().expect("a=Draining")
}

func TestOneNodeCannotStartTheMinimumAgeOfAnother(t *testing.T) {
	w := newWorld(t, "version: {minAge: 1h}", "a", "liar")
	w.isOffered("a", "1.0.0")
	w.agent("liar").Stage = bus.Stage{}
	w.plan().after(2 * time.Hour).expect("liar=Staging")
	w.isOffered("a", "1.1.0")
	w.plan().expect("a=Waiting/TooNew").after(time.Hour).expect("a=Draining")
}

func TestNoLieGetsANodeThatNeedsNothingAGrant(t *testing.T) {
	w := newWorld(t, "budget: {maxUnavailable: 3}", "current", "liar", "plain")
	w.isOffered("current", "1.0.0", "0.9.0")
	w.asSentinel("plain")
	w.agent("plain").Check.Result = bus.CheckCurrent
	for _, host := range []bus.Host{w.agent("current").Host, w.agent("plain").Host} {
		for _, version := range []string{"0.9.0", "1.1.0", ""} {
			for _, lock := range []string{"", version} {
				liar := w.agent("liar")
				liar.Host, liar.Stage = host, bus.Stage{Target: version, Phase: bus.StageDone}
				liar.Check = bus.Check{Result: bus.CheckWanted, Offered: []string{version}, Choice: version, Lock: lock}
				w.Ledger.Grants = nil
				w.after(time.Minute)
				if w.grant("current").ID+w.grant("plain").ID != "" || w.commanded("current", bus.ActionStage) || w.commanded("plain", bus.ActionStage) {
					t.Fatalf("after %+v the fleet is %s", liar.State, w.fleet())
				}
			}
		}
	}
}

func TestALockedHostConfirmsTheAgeOfTheTarget(t *testing.T) {
	w := newWorld(t, "version: {minAge: 1h}", "b")
	w.plan().after(2 * time.Hour)
	w.addNode("a")
	w.agent("a").Check.Lock = "1.0.0"
	if seen := find(w.plan().Ledger.Versions, func(v v1.VersionSeen) bool { return v.Node == "" }); seen.Version != "1.1.0" {
		t.Errorf("two hosts are offered 1.1.0, but its age does not count for all nodes: %+v", w.Ledger.Versions)
	}
}
