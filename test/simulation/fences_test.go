//go:build faults

package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// removal takes a fence of docs/internals/architecture.md, or a guard of another feature, out of the product, and names a test that must then fail.
type removal struct {
	fence, file, old, replacement string
	pkg, test                     string
}

const (
	planning      = "internal/planner"
	steeringRules = "internal/policy/steering"
	patchSets     = "internal/patchset"
	draining      = "services/drainer"
	integrating   = "services/integrator"
	seeded        = "TestPromisesHoldAndEveryRolloutEnds"
)

// ledgerReadFirst begins a sweep that judges what it finds by a ledger from before its search.
const ledgerReadFirst = `type earlyLedger struct {
	API
	ledger *v1.UpdateLedger
	err    error
}

func (e earlyLedger) Ledger(context.Context) (*v1.UpdateLedger, error) { return e.ledger, e.err }

func (i *Integrator) undoIn(ctx context.Context, where place) (kept []leftover, lingers bool, err error) {
	ledger, err := i.api.Ledger(ctx)
	early := New(i.namespace, earlyLedger{i.api, ledger, err}, i.runtime, i.Options)
	early.places.cluster, early.progress = i.places.cluster, i.progress
	return early.undoLater(ctx, where)
}

func (i *Integrator) undoLater(ctx context.Context, where place) (kept []leftover, lingers bool, err error) {
`

var removals = []removal{
	{"CompareAndSwap", "services/scheduler/ledger.go", "ObjectMeta: s.current.ObjectMeta,", "ObjectMeta: metav1.ObjectMeta{Name: v1.LedgerName},",
		"services/scheduler", "TestAStaleLeadersWriteConflicts"},
	{"NodeBeforeLedger", draining + "/drain.go", "\tswitch marked :=", "\tnode, _ = d.uncachedNode(ctx, ref)\n\tswitch marked :=",
		draining, "TestNoCordonLandsAfterItsRestore"},
	{"PatchNamesVersion", "internal/nodestate/patch.go", `base.ResourceVersion = ""`, "",
		"internal/nodestate", "TestAPatchNamesTheVersionThatWasRead"},
	{"RestoreAlwaysWrites", draining + "/restore.go", "err = d.bumpResourceVersion(ctx, ref, task, node, grant)", "",
		draining, "TestNoCordonLandsAfterItsRestore"},
	{"GrantBeforeEviction", draining + "/reconcile.go", " && grant.Step == step", "",
		draining, "TestAnEvictionNamesItsPodAndNeedsALiveGrant"},
	{"ConfirmationExpires", draining + "/evict.go", "Sub(confirmed) > confirmationLasts", "Sub(confirmed) < 0",
		draining, "TestNoEvictionBeginsLongAfterItsGrantWasConfirmed"},
	{"LedgerListsEachSingleEviction", draining + "/evict_listed.go", "slices.Contains(listed, v1.Eviction{Node: node.Name, UID: pod.UID})", "true",
		draining, "TestOnlyPodsThatBothTheTaskAndTheLedgerListAreEvicted"},
	{"EvictionNamesPodUID", draining + "/settings.go", "Preconditions: &metav1.Preconditions{UID: &pod.UID}", "",
		draining, "TestAnEvictionNamesItsPodAndNeedsALiveGrant"},
	{"ResultEchoesGrant", "services/scheduler/inbox.go", "results[result.Ticket] = result.Result", "result.Grant = g.ID\nresults[result.Ticket] = result.Result",
		"services/scheduler", "TestAResultAnswersOnlyItsOwnTicket"},
	{"ResultEchoesNonce", planning + "/node_facts.go", "f.Epoch,", `"",`,
		planning, "TestResultOfAnEarlierEpochDoesNotCount"},
	{"CommandNamesNodeAndBoot", "agent/decide.go", "command.NodeUID != f.nodeUID || command.BootID != f.record.BootID", "false",
		"agent", "TestDecide"},
	{"CommandNamesTarget", "agent/decide.go", " || f.stage.Target != command.Target", "",
		"agent", "TestDecide"},
	{"NonceExpires", "agent/nonces.go", " && n.live(uptime)", "",
		"agent", "TestDecide"},
	{"LiveCheckAtEachRepeat", planning + "/stages_reboot.go", "cause := uncachedAbortReason(g, read); cause != nil", "cause := uncachedAbortReason(g, read); false",
		planning, "TestLostCommandIsCancelledNotRepeatedAgainstALiveCheck"},
	{"OnlyARefusalRestores", planning + "/stages_reboot.go", "answer.Answer == bus.RebootRefused && g.Undo != nil", "g.Undo != nil",
		"test/simulation", seeded},
	{"BootOfTheNodesStatus", planning + "/node.go", "boots[i].BootID == n.bootID() && ", "",
		planning, "TestStateOfAnotherBootThanTheNodesDoesNotCount"},
	{"StatesOrderedByUptime", "services/scheduler/inbox.go", "next.Uptime < last.Uptime", "false",
		"services/scheduler", "TestStatesOfOneBootAreOrderedByUptime"},
	{"NodeUIDInSubject", draining + "/reconcile.go", ", err == nil && string(node.UID) != ref.UID", "",
		draining, "TestALaterNodeOfTheNameIsLeftAlone"},
	{"NodeUIDInOwnerReference", planning + "/fleet.go", " && update.IsFor(n.UID)", "",
		planning, "TestOverridesForAnEarlierNodeOfTheNameDoNotCount"},
	{"CordonOfAnotherManagerStays", "internal/nodestate/changes.go", "len(managers) == 0 ||", "true ||",
		"test/simulation", seeded},
	{"GrantIsAdopted", planning + "/plan.go", "adoptOrphanedGrants(f, out)", "",
		"test/simulation", seeded},

	// These keep promise 12, and the limits of each override.
	{"RequestCountsOnce", planning + "/requests.go", "\treturn isNew\n", "\treturn true\n", "test/simulation", seeded},
	{"SyncIsNoEditByHand", steeringRules + "/edits.go", "return !synced", "return true", "test/simulation", seeded},
	{"AnnotationNamesOverride", steeringRules + "/edits.go", "!fromEdit && pol.Annotations[annotation] != o.Name", "false", "test/simulation", seeded},
	{"PatchIsKept", steeringRules + "/steering.go", "\tr.keepEditsByHand()\n", "", "test/simulation", seeded},
	{"OverridesReadUncached", planning + "/node_facts.go", "live.Overrides,", "f.Overrides,", "test/simulation", seeded},
	{"DeletedPolicyKeepsRecord", planning + "/ledger.go", "f.keepRecordOfDeleted(record)", "", "test/simulation", seeded},
	{"QuarantineAwaitsPolicy", planning + "/stages_quarantine.go", "awaitedPolicy(f.fleet, g.Policy) != nil", "false", "test/simulation", seeded},
	{"QuarantineOutlastsHalt", planning + "/stages_quarantine.go", "case !isBarred && !pol.leaves(g.From):", "case true:", "test/simulation", seeded},
	{"HaltAwaitsWayBack", planning + "/rollback.go", "pol.rollbackWaits = rollbackWaits(pol, bad);", `pol.rollbackWaits = "";`, "test/simulation", seeded},
	{"ResumeNeedsLiftBar", planning + "/requests.go", "case !liftBar || slices.ContainsFunc(f.bars, stillBarred):", "case false && slices.ContainsFunc(f.bars, stillBarred):", "test/simulation", seeded},
	{"CancelRestoresSchedule", planning + "/rollback.go", "back.Seconds = false,", "back.Seconds = pol.leavesAtOnce(back.From),",
		planning, "TestCancellingARollbackAtOnceHoldsBackTheNodeThatItStarted"},
	{"OverrideRunsOut", steeringRules + "/endings.go", "o.Until != nil && !r.Now.Before(o.Until.Time)", "false", "test/simulation", seeded},
	{"RefusedRebootGetsNewID", planning + "/engine_endings.go", "g.Refusals++", "", planning, "TestARollbackWhoseRebootWasRefusedAsksUnderAnotherID"},

	// These guard hosts with packages.
	{"ListMatchesDigest", patchSets + "/collector.go", "list.Digest() != digest", "false", patchSets, "TestAHostCannotSupplyOrWithholdTheListOfOthers"},
	{"VersionNeedsTwoHosts", patchSets + "/make.go", "t[v] > 1", "t[v] > 0", patchSets, "TestWhichVersionsASetGets"},
	{"BarCoversSuccessors", planning + "/packages_bars.go", "covering = &f.bars[i]", "", planning, "TestABarOrADenyCoversTheSetsThatHoldTheSameChanges"},
	{"BarOutlastsItsSet", planning + "/versions.go", "return barredSetGone(f, n, target)", "return nil", planning, "TestABarOutlastsTheDeletionOfItsSet"},
	{"AdopterIsNoEvidence", planning + "/rollout.go", " && r.installedTarget(n)", "", planning, "TestAHostWithNothingToInstallProvesNothing"},
	{"FailedInstallHalts", planning + "/workflows.go", "\t\tdetectFailedInstall,\n", "", planning, "TestAFailedInstallHaltsAndCanBeUndoneOrRepeated"},
	{"UndoGetsNewID", planning + "/stages_quarantine.go", "back.Refusals++", "", planning, "TestAFailedInstallHaltsAndCanBeUndoneOrRepeated"},
	{"RebootNeedsDrain", planning + "/stages_install.go", `return staged && plan.RebootFor == ""`, "return staged || plan.Packages < 0", planning, "TestWhatStillTakesADrain"},
	{"LackIsNotUpToDate", planning + "/checks_need.go", "unlessPackagesLack(f, n, whyNoTarget(f, n))", "whyNoTarget(f, n)", planning, "TestAHostThatLacksSomethingIsNeverUpToDate"},

	// These guard hooks, borrowed nodes and UpdateBudgets.
	{"LedgerBetweenCreateAndStart", integrating + "/hook_job.go", "i.confirmHook(ctx, task); err != nil", "i.confirmHook(ctx, task); false && err != nil", "test/simulation", seeded},
	{"EarlierJobIsStopped", integrating + "/hook.go", "err = i.stopEarlierJobs(ctx, hook)", "", "test/simulation", seeded},
	{"SweepReadsLedgerLast", integrating + "/sweep.go", "func (i *Integrator) undoIn(ctx context.Context, where place) (kept []leftover, lingers bool, err error) {\n", ledgerReadFirst,
		"test/simulation", seeded},
	{"DeletionOfRequestIsConfirmed", planning + "/stages_maintenance.go", `!ok || live.RequestName != wanted.Name || live.Request != "" && live.Request == wanted.UID`, `!ok && live.Request != ""`, "test/simulation", seeded},
	{"ReadyRequestStaysLent", planning + "/workflows.go", "notAlreadyLent, ", "", "test/simulation", seeded},
	{"UpdateBudgetAdmits", planning + "/checks.go", "\t\tsharedBudgetSpent, ", "", "test/simulation", seeded},
}

// This takes a moment, and shows what an edit of the product has left behind.
func TestEveryFenceIsWhereItIsSaidToBe(t *testing.T) {
	for _, r := range removals {
		t.Run(r.fence, func(t *testing.T) { r.overlay(t, "../..") })
	}
}

func TestRemovingAnyFenceFailsATest(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range removals {
		t.Run(r.fence, func(t *testing.T) {
			args := []string{"test", "-vet=off", "-count=1", "-overlay", r.overlay(t, root), "-run", "^" + r.test + "$", "./" + r.pkg}
			if r.test == seeded {
				args = append(args, "-seeds=3000", "-max-failures=1")
			}
			command := exec.CommandContext(t.Context(), "go", args...)
			command.Dir = root
			output, _ := command.CombinedOutput() // A failed build exits the same way, so only the output tells.
			_, failure, failed := strings.Cut(string(output), "--- FAIL: "+r.test)
			if !failed {
				t.Fatalf("%s did not fail without the fence:\n%s", r.test, output)
			}
			t.Logf("%s%.200s", r.test, failure)
		})
	}
}

// overlay returns a file for go test's -overlay, and leaves the source alone.
func (r removal) overlay(t *testing.T, root string) string {
	path, dir := filepath.Join(root, r.file), t.TempDir()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(string(source), r.old); n != 1 {
		t.Fatalf("%s has %q %d times, want once", r.file, r.old, n)
	}
	write := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	changed := write("changed.go", []byte(strings.Replace(string(source), r.old, r.replacement, 1)))
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {path: changed}})
	if err != nil {
		t.Fatal(err)
	}
	return write("overlay.json", overlay)
}
