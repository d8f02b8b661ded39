package control

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// scene is one decision. Its facts are YAML, and each of writes is a name and a patch, with T for a new token.
type scene struct {
	ledger, spec, rollouts, nodes, other string
	writes                               []string
	says                                 string
	needsAttention                       bool
}

func (s scene) check(t *testing.T, decide func(Facts) (Decision, error)) {
	t.Helper()
	f := Facts{Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	text := "ledger: {schemaVersion: 1, " + s.ledger + "}\nnodes: [" + s.nodes + "]\n" +
		"policies: [{metadata: {name: p}, spec: {" + s.spec + "}, status: {rollouts: [" + s.rollouts + "]}}, " + s.other + "]"
	if err := yaml.UnmarshalStrict([]byte(text), &f); err != nil {
		t.Fatal(err)
	}
	d, err := decide(f)
	said := d.Notes
	if err != nil {
		said = []string{"error: " + err.Error()}
	}
	var writes []string
	for _, w := range d.Writes {
		body := strings.NewReplacer(`{"spec":{`, "", `"`, "", string(f.newRequestID()), "T").Replace(string(w.body("")))
		writes, said = append(writes, w.name+" "+strings.TrimSuffix(body, "}}")), append(said, w.Done...)
	}
	if diff := cmp.Diff(s.writes, writes); diff != "" {
		t.Errorf("writes (-want +got):\n%s", diff)
	}
	if all := strings.Join(said, "\n"); !strings.Contains(all, s.says) || d.NeedsAttention != s.needsAttention {
		t.Errorf("stuck is %v; want %v, and %q in:\n%s", d.NeedsAttention, s.needsAttention, s.says, all)
	}
}

func play(t *testing.T, decide func(Facts) (Decision, error), scenes map[string]scene) {
	for name, s := range scenes {
		t.Run(name, func(t *testing.T) { s.check(t, decide) })
	}
}

const (
	barred     = "policies: [{name: p, halt: {reason: BadRelease}}], bars: [{group: os/x, version: 1.2.0, policy: p}]"
	lost       = "policies: [{name: p, halt: {reason: NodesLost}}]"
	orphanBar  = "bars: [{version: 1.2.0, policy: gone}]"
	failedNode = "grants: [{node: a, policy: p, step: Verify, from: 1.1.0, target: 1.2.0, failure: {reason: ProbeFailed}}]"
	nodeA      = "{metadata: {name: a}, status: {policy: p}}"
	frozen     = `schedule: {freezes: [{from: "2026-01-01T00:00:00Z", until: "2028-01-01T00:00:00Z"}]}`
)

func TestResume(t *testing.T) {
	suspect := func(fields string) string {
		return "policies: [{name: p, rollouts: [{suspects: [{name: StatefulSet/shop/db, " + fields + "}]}]}]"
	}
	play(t, func(f Facts) (Decision, error) { return Resume(f, f.Policies[:1], false), nil }, map[string]scene{
		"nothing":               {says: "nothing to resume"},
		"paused":                {spec: "paused: true", writes: []string{"p paused:false"}},
		"halted":                {ledger: lost, writes: []string{"p resume:T"}, says: "NodesLost"},
		"already asked":         {ledger: lost, spec: "resume: x", says: "yet to act"},
		"paused and barred":     {ledger: barred, spec: "paused: true", writes: []string{"p paused:false"}, says: "--lift-bar", needsAttention: true},
		"halted, orphaned bar":  {ledger: lost + ", " + orphanBar, says: "only together", needsAttention: true},
		"suspect":               {ledger: suspect("stage: NoControl"), writes: []string{"p resume:T"}, says: "shop/db"},
		"no longer suspect":     {ledger: suspect("stage: Cleared"), says: "nothing to resume"},
		"paused and suspect":    {ledger: suspect("stage: Control"), spec: "paused: true", writes: []string{"p paused:false"}, says: "again"},
		"suspect, orphaned bar": {ledger: suspect("stage: Watching") + ", " + orphanBar, says: "only together", needsAttention: true},
		"closed gate":           {ledger: suspect("stage: NoControl, symptom: GateClosed"), says: "spec.gates", needsAttention: true},
		"failed node":           {ledger: failedNode, says: "refit retry a", needsAttention: true},
	})
	play(t, func(f Facts) (Decision, error) { return Resume(f, f.Policies[:1], true), nil }, map[string]scene{
		"lifts its bar":       {ledger: barred, writes: []string{"p resume:T"}, says: "Lifted the bar on 1.2.0"},
		"lifts an orphan":     {ledger: orphanBar, writes: []string{"p resume:T"}},
		"but not another's":   {ledger: orphanBar, other: "{metadata: {name: gone}}", says: "nothing to resume"},
		"and writes no spare": {says: "nothing to resume"},
	})
}

func TestApprove(t *testing.T) {
	const asks = "canary: {requireApproval: true}"
	rollout := func(fields string) string { return "policies: [{name: p, rollouts: [{" + fields + "}]}]" }
	play(t, func(f Facts) (Decision, error) { return Approve(f, f.Policies[0]), nil }, map[string]scene{
		"waiting":                    {spec: asks, ledger: rollout("updated: 1"), writes: []string{"p approve:T"}},
		"too early":                  {spec: asks, ledger: rollout("updated: 0"), says: "nothing to approve yet"},
		"approved":                   {spec: asks, ledger: rollout("updated: 1, approved: true"), says: "No rollout"},
		"already asked":              {spec: asks + ", approve: x", ledger: rollout("updated: 1"), says: "yet to act"},
		"no evidence":                {ledger: rollout("updated: 4, furtherCanaries: 3"), writes: []string{"p approve:T"}, says: "no moved pod"},
		"approved, then no evidence": {spec: asks, ledger: rollout("updated: 4, furtherCanaries: 3, approved: true"), writes: []string{"p approve:T"}},
		"evidence may yet come":      {ledger: rollout("updated: 3, furtherCanaries: 2"), says: "does not ask"},
		"not required":               {ledger: rollout("updated: 1"), says: "does not ask"},
	})
}

func TestRetry(t *testing.T) {
	backoff := func(year string) string {
		return `backoffs: [{node: a, reason: DrainTimeout, until: "` + year + `-06-01T00:00:00Z"}]`
	}
	play(t, func(f Facts) (Decision, error) { return Retry(f), nil }, map[string]scene{
		"failed":        {nodes: nodeA, ledger: failedNode, writes: []string{"a retry:T"}},
		"backing off":   {nodes: nodeA, ledger: backoff("2027"), writes: []string{"a retry:T"}, says: "DrainTimeout"},
		"back-off over": {nodes: nodeA, ledger: backoff("2026"), says: "nothing to retry"},
		"parked":        {nodes: "{metadata: {name: a}, status: {reason: NotConverging}}", ledger: "backoffs: [{node: a, reason: Updated}]", writes: []string{"a retry:T"}},
		"in flight":     {nodes: nodeA, ledger: "grants: [{node: a, step: Reboot}]", says: "nothing to retry"},
		"already asked": {nodes: "{metadata: {name: a}, spec: {retry: x}}", ledger: failedNode, says: "yet to act"},
		"quarantined":   {nodes: nodeA, ledger: "grants: [{node: a, purpose: Quarantine, failure: {}}]", says: "refit rollback", needsAttention: true},
	})
}

func TestReboot(t *testing.T) {
	const ignoring = "{metadata: {name: a}, spec: {reboot: x, ignoreSchedule: true}}"
	asked := []string{"a reboot:T,ignoreSchedule:false"}
	play(t, func(f Facts) (Decision, error) { return Reboot(f, &f.Nodes[0], false) }, map[string]scene{
		"after an unscheduled one": {nodes: ignoring, ledger: "requests: [{reboot: x}]", writes: asked},
		"while that is open":       {nodes: ignoring, writes: []string{"a ignoreSchedule:false"}},
		"draining":                 {nodes: nodeA, ledger: "grants: [{node: a, step: Drain}]", says: "no second one"},
		"no policy":                {nodes: "{metadata: {name: a}, status: {phase: Unmanaged}}", writes: asked, says: "until a policy covers"},
		"paused":                   {nodes: nodeA, spec: "paused: true", writes: asked, says: "is paused"},
		"halted":                   {nodes: nodeA, ledger: lost, writes: asked, says: "is halted"},
		"frozen":                   {nodes: nodeA, spec: frozen, writes: asked, says: "next opens at 2028-01-01"},
	})
}

func TestRollback(t *testing.T) {
	const (
		up       = "{group: os/x, from: 1.1.0, target: 1.2.0}"
		down     = "{group: os/x, from: 1.2.0, target: 1.1.0}, " + up
		rolled   = "version: {pin: 1.1.0, deny: [1.2.0]}"
		pinned   = "p version:{pin:1.1.0,deny:[1.2.0]}"
		resumed  = "p resume:T,version:{pin:1.1.0,deny:[1.2.0]}"
		neighbor = "{metadata: {name: z}, status: {policy: q, driver: os}}"
	)
	on := func(version, more string) string {
		return "{metadata: {name: a}, status: {policy: p, driver: os, version: " + version + ", " + more + "}}"
	}
	play(t, func(f Facts) (Decision, error) { return Rollback(f, "p", "") }, map[string]scene{
		"plain":              {rollouts: up, nodes: on("1.2.0", ""), writes: []string{pinned}, says: "for 1 node: a"},
		"keeps denials":      {rollouts: up, spec: "paused: true, version: {deny: [v1.0.5]}", writes: []string{"p paused:false,version:{pin:1.1.0,deny:[v1.0.5,1.2.0]}"}},
		"bad release":        {rollouts: up, ledger: barred, writes: []string{resumed}},
		"another policy":     {rollouts: up, ledger: barred, other: "{metadata: {name: q}}", nodes: neighbor, writes: []string{"q version:{deny:[1.2.0]}", resumed}},
		"that pins the bad":  {rollouts: up, ledger: barred, other: "{metadata: {name: q}, spec: {version: {pin: 1.2.0}}}", nodes: neighbor, says: "error: the rollback would lift"},
		"failed node":        {rollouts: up, ledger: failedNode, nodes: on("1.2.0", ""), writes: []string{pinned, "a retry:T"}},
		"again, at once":     {rollouts: up, ledger: barred, spec: rolled + ", resume: x", says: "nothing to change"},
		"again, unstarted":   {rollouts: "{group: os/x, target: 1.1.0}, " + up, spec: rolled, says: "nothing to change"},
		"again, later":       {rollouts: down, spec: rolled, says: "nothing to change"},
		"after a downgrade":  {rollouts: down, spec: "version: {pin: 1.1.0}", says: "error: the last rollout already went back"},
		"no node started":    {rollouts: "{group: os/x, target: 1.3.0}, " + up, says: "error: the rollout of 1.3.0 has started no node"},
		"groups differ":      {rollouts: up + ", {group: os/y, from: 1.0.0, target: 1.2.0}", says: "different versions (1.0.0, 1.1.0)"},
		"nodes differed":     {rollouts: up, nodes: on("1.2.0", "history: [{from: 1.0.0, target: 1.2.0}]"), says: "different versions"},
		"a node lags":        {rollouts: up, nodes: on("1.0.0", ""), says: "different versions"},
		"no versions":        {rollouts: "{group: sentinel}", nodes: on("1.1.0", ""), says: "error: policy p has no hosts with versions"},
		"no record":          {nodes: on("1.2.0", "target: 1.2.0"), says: "error: policy p has no rollout on record"},
		"the origin is bad":  {rollouts: up, spec: "version: {deny: [1.1.0]}", says: "error: 1.1.0 is itself denied"},
		"the window is shut": {rollouts: up, nodes: on("1.2.0", ""), spec: frozen, writes: []string{pinned}, says: "next opens"},
	})
	play(t, func(f Facts) (Decision, error) { return Rollback(f, "p", "1.1.0") }, map[string]scene{
		"to, with no record": {nodes: on("1.2.0", "target: 1.2.0"), writes: []string{pinned}},
		"to, when ambiguous": {rollouts: up, nodes: on("1.0.0", ""), writes: []string{pinned}},
		"to, going forward":  {nodes: on("1.0.0", "target: 1.0.0"), says: "to go forward"},
	})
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
