package control

import "testing"

func TestRollback(t *testing.T) {
	const (
		up      = "{group: os/x, from: 1.1.0, target: 1.2.0}"
		down    = "{group: os/x, from: 1.2.0, target: 1.1.0}, " + up
		rolled  = "version: {pin: 1.1.0, deny: [1.2.0]}"
		back    = "Rollback,to:1.1.0,versions:[1.2.0]"
		applied = `managedFields: [{manager: kubectl, operation: Apply, fieldsV1: {"f:spec": {"f:version": {"f:pin": {}, "f:deny": {}}}}}]`
		noted   = "p @rollback-override:rollback-N "
		pinned  = "version:{pin:1.1.0,deny:[1.2.0]}"
	)
	on := func(version, more string) string {
		return "{metadata: {name: a}, status: {policy: p, driver: os, version: " + version + ", " + more + "}}"
	}
	bad, both, earlier := on("1.2.0", ""), []string{back, noted + pinned}, []string{rolledBack}
	now, to := Request{IgnoreSchedule: true}, Request{To: "1.1.0"}
	play(t, func(f Facts, r Request) (Decision, error) { return Rollback(f, &f.Policies[0], r) }, map[string]scene{
		"plain":                {rollouts: up, nodes: bad, writes: both, says: "now goes back to 1.1.0, for 1 node: a", omits: "on record"},
		"in Git":               {rollouts: up, meta: flux, spec: "version: {deny: [1.0.5]}", writes: both[:1], says: "{pin: 1.1.0, deny: [1.0.5, 1.2.0]}"},
		"on call":              {rollouts: up, caller: onCall, writes: both[:1]},
		"on call, spec.paused": {rollouts: up, nodes: bad, caller: onCall, spec: "paused: true", writes: both[:1], says: "may not edit", omits: "now goes back", needsAttention: true},
		"keeps denials":        {rollouts: up, spec: "paused: true, version: {deny: [v1.0.5]}", writes: []string{back, noted + "paused:false,version:{pin:1.1.0,deny:[v1.0.5,1.2.0]}"}},
		"a colleague's pause":  {rollouts: up, nodes: bad, meta: flux, overrides: []string{alicePause, bobPause, "{action: Pause, policy: p}"}, writes: []string{back, "End,overrides:[o1,o3]"}, says: "--everyone", omits: "now goes back", needsAttention: true},
		"with a reason":        {rollouts: up, request: Request{Reason: "why"}, writes: []string{"Rollback,reason:why,to:1.1.0,versions:[1.2.0]"}},
		"soak":                 {rollouts: up, nodes: bad + "," + bad, writes: both, says: "waits for the soak of 10m"},
		"a plain pause":        {rollouts: up, meta: flux, overrides: []string{carolPause}, writes: []string{back, "End,overrides:[o1]"}, says: "Paused by carol"},
		"ends all pauses":      {rollouts: up, meta: flux, request: Request{Everyone: true}, overrides: []string{bobPause, carolPause}, writes: []string{back, "End,overrides:[o1,o2]"}, says: "Paused by carol"},
		"a newer pin":          {rollouts: up, meta: flux, spec: "version: {pin: 1.3.0}", writes: []string{"Rollback,to:1.1.0,versions:[1.2.0,1.3.0]"}},
		"bad release":          {rollouts: up, ledger: barred, other: "{metadata: {name: q}}", nodes: "{metadata: {name: z}, status: {policy: q, driver: os}}", writes: both, says: "1.2.0 stays barred"},
		"cordoned node":        {rollouts: up, ledger: barred + ", " + quarantined, nodes: bad, writes: both, says: "stay cordoned until they are back: a"},
		"another halt":         {rollouts: up, ledger: lost, writes: both, says: "Lifted the halt"},
		"a later halt":         {rollouts: up, overrides: earlier, ledger: lost + `, overrides: [{name: o1, uid: o1, action: Rollback, policy: p, to: 1.1.0, versions: [1.2.0]}]`, says: "refit resume p", needsAttention: true},
		"halt with no version": {rollouts: up, ledger: "policies: [{name: p, halt: {reason: BadRelease}}]", writes: both, says: "cannot be rolled back", needsAttention: true},
		"failed, and answers":  {rollouts: up, ledger: failedNode, nodes: bad, writes: both, says: "a has failed on 1.2.0"},
		"failed, and dead":     {rollouts: up, ledger: "grants: [{node: a, policy: p, step: Verify, target: 1.2.0, failure: {reason: NodeNotReady}}]", nodes: bad + ", {metadata: {name: b}, status: {policy: p, driver: os, version: 1.2.0}}", writes: both, says: "budget is used up", needsAttention: true},
		"failed, and silent":   {rollouts: up, ledger: "grants: [{node: a, policy: p, step: Reboot, target: 1.2.0, failure: {}}]", nodes: on("1.1.0", ""), writes: []string{back, both[1], "a retry:T"}},
		"failed its hook":      {rollouts: up, ledger: "grants: [{node: a, policy: p, step: Restore, target: 1.2.0, failure: {reason: HookFailed}}]", nodes: bad, writes: both, says: "It goes back first"},
		"aborted, and failed":  {rollouts: up, ledger: "grants: [{node: a, policy: p, step: Restore, target: 1.2.0, undo: {}, failure: {reason: HookFailed}}]", nodes: on("1.1.0", ""), writes: []string{back, both[1], "a retry:T"}},
		"the window is shut":   {rollouts: up, nodes: bad, spec: frozen, writes: both, says: "next opens at 2028-01-01T00:00:00Z. It is for 1 node: a.\nTo start it now, run \"refit rollback p --now\""},
		"now":                  {rollouts: up, nodes: bad, spec: frozen, request: now, writes: []string{back + ",ignoreSchedule:true"}, says: "starts now"},
		"gates":                {rollouts: up, nodes: bad, spec: `gates: [{name: alerts, prometheusAlerts: {url: "http://prometheus"}}]`, writes: both, says: "in service: alerts"},
		"held":                 {rollouts: up, nodes: bad, overrides: []string{bobHold}, writes: both, says: "held nodes: a", omits: "now goes back", needsAttention: true},
		"one of two held":      {rollouts: up, nodes: bad + ", {metadata: {name: b}, status: {policy: p, driver: os, version: 1.2.0}}", overrides: []string{bobHold}, writes: both, says: "for 1 node: b.\nThe rollout skips"},

		"again, at once":        {rollouts: up, ledger: barred, meta: flux, overrides: earlier, says: "nothing to change"},
		"again, after a sync":   {rollouts: down, spec: "version: {pin: 1.2.0, deny: [1.2.0]}", overrides: earlier, says: "nothing to change"},
		"again, unstarted":      {rollouts: "{group: os/x, target: 1.1.0}, " + up, spec: rolled, meta: applied, says: "nothing to change"},
		"again, later":          {rollouts: down, spec: rolled, meta: applied, says: "nothing to change"},
		"after a patch by hand": {rollouts: down, spec: rolled, writes: []string{back, "p @rollback-override:rollback-N}"}},
		"again, paused since":   {rollouts: down, nodes: bad, overrides: []string{rolledBack, bobPause}, says: "stays paused", needsAttention: true},
		"again, now":            {rollouts: down, nodes: bad, meta: flux, overrides: earlier, request: now, writes: []string{"Rollback,reason:crashes,to:1.1.0,versions:[1.2.0],ignoreSchedule:true", "End,overrides:[o1]"}},
		"now, twice":            {rollouts: down, nodes: bad, overrides: []string{"{action: Rollback, policy: p, to: 1.1.0, versions: [1.2.0], ignoreSchedule: true}"}, request: now, says: "nothing to change"},
		"now, all back":         {rollouts: down, nodes: on("1.1.0", ""), overrides: earlier, request: now, says: "nothing to change"},
		"further back":          {rollouts: "{group: os/x, from: 1.0.0, target: 1.1.0}", meta: flux, overrides: earlier, request: Request{To: "1.0.0"}, writes: []string{"Rollback,reason:crashes,to:1.0.0,versions:[1.1.0,1.2.0]", "End,overrides:[o1]"}},

		"released role":         {released: true, rollouts: up, ledger: barred, writes: []string{"p " + pinned}, says: "A sync from Git can undo"},
		"released, other halt":  {released: true, rollouts: up, ledger: lost, writes: []string{"p resume:T," + pinned}},
		"released, and a bar":   {released: true, rollouts: up, ledger: lost + ", " + orphanBar, writes: []string{"p " + pinned}, says: "stays halted", needsAttention: true},
		"released, now":         {released: true, rollouts: up, request: now, says: "error: --now needs"},
		"older cluster, barred": {noCRD: true, rollouts: up, ledger: barred, writes: []string{"p " + pinned}, says: "--lift-bar", needsAttention: true},
		"older cluster, failed": {noCRD: true, rollouts: up, ledger: failedNode, nodes: bad, writes: []string{"p " + pinned, "a retry:T"}},
		"dry run":               {request: dryRun, rollouts: up, ledger: barred, writes: []string{"p " + pinned}},
		"dry run, in Git":       {request: dryRun, rollouts: up, meta: flux, writes: both[:1]},

		"after a downgrade":  {rollouts: down, spec: "version: {pin: 1.1.0}", says: "error: the last rollout already went back"},
		"no node started":    {rollouts: "{group: os/x, target: 1.3.0}, " + up, says: "error: the rollout of 1.3.0 has started no node"},
		"groups differ":      {rollouts: up + ", {group: os/y, from: 1.0.0, target: 1.2.0}", says: "different versions (1.0.0, 1.1.0)"},
		"nodes differed":     {rollouts: up, nodes: on("1.2.0", "history: [{from: 1.0.0, target: 1.2.0}]"), says: "different versions"},
		"a node lags":        {rollouts: up, nodes: on("1.0.0", ""), says: "different versions"},
		"no versions":        {rollouts: "{group: sentinel}", nodes: on("1.1.0", ""), says: "error: policy p has no hosts with versions"},
		"no record":          {nodes: on("1.2.0", "target: 1.2.0"), says: "error: policy p has no rollout on record"},
		"the origin is bad":  {rollouts: up, spec: "version: {deny: [1.1.0]}", says: "error: 1.1.0 is itself denied"},
		"to, with no record": {request: to, nodes: on("1.2.0", "target: 1.2.0"), writes: both, says: "No node is on record as having run 1.1.0"},
		"to, when ambiguous": {request: to, rollouts: up, nodes: on("1.0.0", ""), writes: both},
		"to, going forward":  {request: to, nodes: on("1.0.0", "target: 1.0.0"), says: "to go forward"},
	})
}

func TestCancelRollback(t *testing.T) {
	earlier, ended := []string{rolledBack}, []string{"End,overrides:[o1]"}
	play(t, func(f Facts, r Request) (Decision, error) { return CancelRollback(f, &f.Policies[0], r) }, map[string]scene{
		"none":                   {says: "nothing to cancel"},
		"in Git":                 {overrides: earlier, ledger: barred, writes: ended, says: "The bar on 1.2.0 stays", omits: "still pins"},
		"nothing else denies it": {overrides: earlier, writes: ended, says: "Policy p may now install 1.2.0 again."},
		"it is barred":           {overrides: earlier, ledger: barred, writes: ended, omits: "may now install"},
		"the spec denies it":     {overrides: earlier, spec: "version: {deny: [1.2.0]}", writes: ended, omits: "may now install"},
		"the spec pins another":  {overrides: earlier, spec: "version: {pin: 1.1.0}", writes: ended, omits: "may now install"},
		"the spec pins":          {overrides: earlier, spec: "version: {pin: 1.1.0, deny: [1.2.0]}", writes: ended, says: "still pins 1.1.0 and denies 1.2.0"},
		"a sync undid the pin":   {overrides: earlier, meta: `annotations: {refit.dev/rollback-override: o1}, managedFields: [{operation: Apply, fieldsV1: {"f:spec": {"f:version": {"f:pin": {}}}}}]`, spec: "version: {pin: 1.2.0, deny: [1.2.0]}", writes: []string{ended[0], "p version:{deny:[]}"}},
		"someone else's denial":  {overrides: earlier, spec: "version: {pin: 1.2.0, deny: [1.2.0]}", writes: ended, says: `kubectl patch updatepolicy p --type merge -p '{"spec":{"version":{"deny":[]}}}'`, needsAttention: true},
	})
}
