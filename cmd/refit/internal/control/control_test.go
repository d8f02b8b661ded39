package control

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// scene is one decision. Its facts are YAML. Each of writes is a new override's spec, or a name and a patch, with T for a
// new token and N for the end of a new override's name.
type scene struct {
	ledger, meta, spec, rollouts, nodes, other, sets string
	// overrides are specs. They are named o1, o2 and so on.
	overrides []string
	// caller has more fields of the Caller, who is alice. released is a caller without overrides.
	caller          string
	released, noCRD bool
	request         Request

	writes         []string
	says, omits    string
	needsAttention bool
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func (s scene) facts(t *testing.T) Facts {
	t.Helper()
	f := parse[Facts](t, "ledger: {schemaVersion: 1, "+s.ledger+"}\nnodes: ["+s.nodes+"]\nsets: ["+s.sets+"]\ncaller: {name: alice, mayOverride: true, "+s.caller+"}\n"+
		"policies: [{metadata: {name: p, "+s.meta+"}, spec: {"+s.spec+"}, status: {rollouts: ["+s.rollouts+"]}}, "+s.other+"]")
	f.Now, f.newSuffix = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), func() string { return "N" }
	for i, spec := range s.overrides {
		name := fmt.Sprint("o", i+1)
		f.Overrides.Items = append(f.Overrides.Items, &v1.UpdateOverride{
			ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(f.Now.Add(-time.Minute))},
			Spec:       parse[v1.UpdateOverrideSpec](t, spec),
		})
	}
	if s.released || s.noCRD {
		f.Caller, f.Overrides.Forbidden, f.Overrides.NoCRD = Caller{}, s.released, s.noCRD
	}
	f.readSteering()
	return f
}

func (s scene) check(t *testing.T, decide func(Facts, Request) (Decision, error)) {
	t.Helper()
	f := s.facts(t)
	d, err := decide(f, s.request)
	said := slices.Concat(d.Warnings, d.Preview, d.Notes)
	if err != nil {
		said = []string{"error: " + err.Error()}
	}
	short := strings.NewReplacer(`"spec":{`, "", `"metadata":{"annotations":{"refit.dev/`, "@", `"}},"spec":{`, " ", `null}},"spec":{`, "null ", `"action":`, "",
		`,"policy":"p"`, "", `,"by":"alice"`, "", `"`, "", string(f.newRequestID()), "T")
	var writes []string
	for _, w := range d.Writes {
		name, body, closing := w.name+" ", w.body(""), "}}"
		if w.override != nil {
			name, closing = "", "}"
			body, _ = json.Marshal(w.override.Spec)
		}
		writes, said = append(writes, name+strings.TrimSuffix(short.Replace(string(body[1:])), closing)), append(said, w.Done...)
	}
	if diff := cmp.Diff(s.writes, writes); diff != "" {
		t.Errorf("writes (-want +got):\n%s", diff)
	}
	if all := strings.Join(said, "\n"); !strings.Contains(all, s.says) || s.omits != "" && strings.Contains(all, s.omits) || d.NeedsAttention != s.needsAttention {
		t.Errorf("NeedsAttention is %v; want %v, and %q but not %q in:\n%s", d.NeedsAttention, s.needsAttention, s.says, s.omits, all)
	}
}

func play(t *testing.T, decide func(Facts, Request) (Decision, error), scenes map[string]scene) {
	for name, s := range scenes {
		t.Run(name, func(t *testing.T) { s.check(t, decide) })
	}
}

const (
	barred      = "policies: [{name: p, halt: {reason: BadRelease}, rollouts: [{group: os/x, target: 1.2.0}]}], bars: [{group: os/x, version: 1.2.0, policy: p}]"
	lost        = "policies: [{name: p, halt: {reason: NodesLost}}]"
	orphanBar   = "bars: [{version: 1.2.0, policy: gone}]"
	failedNode  = "grants: [{node: a, policy: p, step: Verify, from: 1.1.0, target: 1.2.0, failure: {reason: ProbeFailed}}]"
	quarantined = "grants: [{node: a, policy: p, purpose: Quarantine, failure: {}}]"
	tooNew      = `versions: [{version: 1.2.0, firstSeen: "2026-12-31T00:00:00Z"}]`
	waitingA    = "{metadata: {name: a}, status: {policy: p, phase: Waiting, reason: TooNew, version: 1.1.0}}"
	minAge      = "version: {minAge: 72h}"
	nodeA       = "{metadata: {name: a}, status: {policy: p}}"
	frozen      = `schedule: {freezes: [{from: "2026-01-01T00:00:00Z", until: "2028-01-01T00:00:00Z"}]}`

	flux       = "labels: {kustomize.toolkit.fluxcd.io/name: infra}"
	onCall     = "readOnlyPolicies: [p]"
	alicePause = "{action: Pause, policy: p, by: alice}"
	bobPause   = "{action: Pause, policy: p, by: bob, reason: failover}"
	carolPause = "{action: Pause, policy: p, by: carol}"
	rolledBack = "{action: Rollback, policy: p, by: bob, reason: crashes, to: 1.1.0, versions: [1.2.0]}"
	// firstInSpec says that spec.paused stands for the first override.
	firstInSpec = "annotations: {refit.dev/pause-override: o1}"
	// recordedPause is bob's, for a caller who can see it only in the ledger.
	recordedPause = `overrides: [{name: o1, uid: o1, action: Pause, policy: p, by: bob, started: "2026-12-31T00:00:00Z"}]`
	keptEdit      = `overrides: [{name: kubectl-1, action: Pause, policy: p, started: "2026-12-31T00:00:00Z"}]`
)

var dryRun = Request{DryRun: true}

func TestApprove(t *testing.T) {
	const asks = "canary: {requireApproval: true}"
	approved := []string{"Approve", "p approve:approve-N"}
	rollout := func(fields string) string { return "policies: [{name: p, rollouts: [{" + fields + "}]}]" }
	play(t, func(f Facts, r Request) (Decision, error) { return Approve(f, &f.Policies[0], r), nil }, map[string]scene{
		"waiting":                    {spec: asks, ledger: rollout("updated: 1"), writes: approved},
		"in Git":                     {meta: flux, spec: asks, ledger: rollout("updated: 1"), writes: approved[:1]},
		"on call":                    {caller: onCall, spec: asks, ledger: rollout("updated: 1"), writes: approved[:1]},
		"released role":              {released: true, spec: asks, ledger: rollout("updated: 1"), writes: []string{"p approve:T"}, says: "A sync from Git can undo"},
		"dry run":                    {request: dryRun, spec: asks, ledger: rollout("updated: 1"), writes: []string{"p approve:T"}, omits: "sync"},
		"override not yet seen":      {overrides: []string{"{action: Approve, policy: p}"}, spec: asks, ledger: rollout("updated: 1"), says: "yet to act"},
		"too early":                  {spec: asks, ledger: rollout("updated: 0"), says: "nothing to approve yet"},
		"approved":                   {spec: asks, ledger: rollout("updated: 1, approved: true"), says: "No rollout"},
		"already asked":              {spec: asks + ", approve: x", ledger: rollout("updated: 1"), says: "yet to act"},
		"no evidence":                {ledger: rollout("updated: 4, furtherCanaries: 3"), writes: approved, says: "no moved pod"},
		"approved, then no evidence": {spec: asks, ledger: rollout("updated: 4, furtherCanaries: 3, approved: true"), writes: approved},
		"evidence may yet come":      {ledger: rollout("updated: 3, furtherCanaries: 2"), says: "does not ask"},
		"not required":               {ledger: rollout("updated: 1"), says: "does not ask"},
	})
}

func TestRetry(t *testing.T) {
	backoff := func(year string) string {
		return `backoffs: [{node: a, reason: DrainTimeout, until: "` + year + `-06-01T00:00:00Z"}]`
	}
	play(t, func(f Facts, _ Request) (Decision, error) { return Retry(f), nil }, map[string]scene{
		"failed":          {nodes: nodeA, ledger: failedNode, writes: []string{"a retry:T"}},
		"backing off":     {nodes: nodeA, ledger: backoff("2027"), writes: []string{"a retry:T"}, says: "DrainTimeout"},
		"back-off over":   {nodes: nodeA, ledger: backoff("2026"), says: "nothing to retry"},
		"parked":          {nodes: "{metadata: {name: a}, status: {reason: NotConverging}}", ledger: "backoffs: [{node: a, reason: Updated}]", writes: []string{"a retry:T"}},
		"in flight":       {nodes: nodeA, ledger: "grants: [{node: a, step: Reboot}]", says: "nothing to retry"},
		"a hook runs":     {nodes: "{metadata: {name: a}, status: {reason: HookRunning}}", ledger: "grants: [{node: a, step: Drain}]", writes: []string{"a retry:T"}, says: "Stopping the hook"},
		"a hook failed":   {nodes: nodeA, ledger: "grants: [{node: a, failure: {reason: HookFailed}, hooks: [{name: gpu, at: BeforeUncordon, state: Failed, runs: 1}]}]", writes: []string{"a retry:T"}, says: "hook gpu again"},
		"already asked":   {nodes: "{metadata: {name: a}, spec: {retry: x}}", ledger: failedNode, says: "yet to act"},
		"quarantined":     {nodes: nodeA, ledger: quarantined, says: "refit rollback", needsAttention: true},
		"on its way back": {nodes: nodeA, ledger: quarantined, overrides: []string{rolledBack}, says: "until the rollback", needsAttention: true},
		"policy gone":     {nodes: nodeA, ledger: "grants: [{node: a, policy: gone, purpose: Quarantine, failure: {}}]", writes: []string{"a retry:T"}},
	})
}

func TestReboot(t *testing.T) {
	const ignoring = "{metadata: {name: a}, spec: {reboot: x, ignoreSchedule: true}}"
	asked := []string{"a reboot:T,ignoreSchedule:false"}
	play(t, Reboot, map[string]scene{
		"after an unscheduled one": {nodes: ignoring, ledger: "requests: [{reboot: x}]", writes: asked},
		"while that is open":       {nodes: ignoring, writes: []string{"a ignoreSchedule:false"}},
		"draining":                 {nodes: nodeA, ledger: "grants: [{node: a, step: Drain}]", says: "no second one"},
		"no policy":                {nodes: "{metadata: {name: a}, status: {phase: Unmanaged}}", writes: asked, says: "until a policy covers"},
		"paused":                   {nodes: nodeA, spec: "paused: true", writes: asked, says: "is paused"},
		"paused by an override":    {nodes: nodeA, overrides: []string{bobPause}, writes: asked, says: "Paused by bob"},
		"held by an override":      {nodes: nodeA, overrides: []string{"{action: Hold, node: a}"}, writes: asked, says: "refit release a"},
		"several":                  {nodes: nodeA + ", {metadata: {name: b}, status: {policy: p}}", spec: frozen, writes: []string{asked[0], "b reboot:T,ignoreSchedule:false"}, says: "The requests stand"},
		"under the minimum age":    {nodes: waitingA, spec: minAge, ledger: tooNew, writes: asked, says: `will not install 1.2.0, which reaches the minimum age of policy p at 2027-01-03T00:00:00Z. To install it now, run "refit expedite p`},
		"asked before":             {nodes: "{metadata: {name: a}, spec: {reboot: x}, status: {policy: p, driver: bottlerocket, reason: Frozen, version: 1.1.0}}", spec: minAge, ledger: tooNew, says: "will not install 1.2.0"},
		"old enough":               {nodes: waitingA, spec: "version: {minAge: 1h}", ledger: tooNew, writes: asked, omits: "Warning"},
		"denied anyway":            {nodes: waitingA, spec: "version: {minAge: 72h, deny: [1.2.0]}", ledger: tooNew, writes: asked, omits: "Warning"},
		"expedited":                {nodes: waitingA, spec: minAge + ", " + frozen, ledger: tooNew, overrides: []string{"{action: Expedite, policy: p, for: 1h}"}, writes: asked, omits: "policy p"},
		"halted":                   {nodes: nodeA, ledger: lost, writes: asked, says: "is halted"},
		"frozen":                   {nodes: nodeA, spec: frozen, writes: asked, says: "next opens at 2028-01-01"},
	})
}

func TestWaitForReboots(t *testing.T) {
	const earlier = "{grant: g0, rebooted: true}"
	node := func(name, spec, history string) string {
		return "{metadata: {name: " + name + "}, spec: {" + spec + "}, status: {history: [" + history + "]}}"
	}
	const handled = "requests: [{reboot: x}], "
	for name, tc := range map[string]struct {
		grantBefore string
		after       scene
		left        int
	}{
		"not started":        {"", scene{nodes: node("a", "reboot: x", earlier)}, 2},
		"draining":           {"", scene{nodes: node("a", "reboot: x", earlier), ledger: handled + "grants: [{node: a}]"}, 2},
		"status lags":        {"", scene{nodes: node("a", "reboot: x", earlier), ledger: handled}, 2},
		"unplanned reboot":   {"", scene{nodes: node("a", "reboot: x", "{grant: boot-1, rebooted: true}"), ledger: handled}, 2},
		"back":               {"", scene{nodes: node("a", "reboot: x", "{grant: g1, rebooted: true}, "+earlier), ledger: handled, says: "a has rebooted"}, 1},
		"was draining":       {"{id: g1, node: a, step: Drain}", scene{nodes: node("a", "", "{grant: g1, rebooted: true}"), says: "a has rebooted"}, 1},
		"was already back":   {"{id: g1, node: a, step: Verify}", scene{nodes: node("a", "reboot: x", "{grant: g1, rebooted: true}"), ledger: handled}, 2},
		"drain timed out":    {"", scene{nodes: node("a", "reboot: x", "{grant: g1, reason: DrainTimeout}"), ledger: handled, says: "DrainTimeout", needsAttention: true}, 1},
		"withdrawn":          {"", scene{nodes: node("a", "", earlier), says: "withdrawn", needsAttention: true}, 1},
		"a failure ends all": {"", scene{nodes: node("a", "reboot: x", ""), ledger: handled + failedNode, says: "No longer waiting for b", needsAttention: true}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			awaited := awaitReboots(scene{nodes: node("a", "", earlier) + "," + node("b", "", ""), ledger: "grants: [" + tc.grantBefore + "]"}.facts(t))
			tc.after.check(t, func(f Facts, _ Request) (Decision, error) { return awaited.check(f), nil })
			if len(awaited) != tc.left {
				t.Errorf("still waiting for %v, want %d", awaited, tc.left)
			}
		})
	}
}

func TestNodesInFlightAreToldApart(t *testing.T) {
	cause := &v1.Cause{}
	got := describeInFlight([]v1.Grant{
		{Node: "a", Step: v1.StepReboot}, {Node: "b", Step: v1.StepReboot, Undo: cause}, {Node: "c", Step: v1.StepVerify},
		{Node: "d", Step: v1.StepRestore, Undo: cause}, {Node: "e", Step: v1.StepDrain, Purpose: v1.PurposeQuarantine, Failure: cause},
	}, []string{"a", "f"})
	want := Decision{Notes: []string{
		"Already told to reboot, and may do so at any moment: a, b",
		"Rebooted, and returning to service: c",
		"Failed, and left as it is: e",
		"Drain aborted, returning to service without a reboot: d, f",
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
