package simulation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The checks of this file compare three things: a policy's hooks, what the ledger says of them, and what Jobs and the receiver have really done.

var hookOrder = []v1.HookPoint{
	v1.HookBeforeRollout, v1.HookBeforeDrain, v1.HookAfterDrain, v1.HookBeforeUncordon, v1.HookAfterUncordon, v1.HookAfterRollout,
}

func ofRollout(at v1.HookPoint) bool { return at == v1.HookBeforeRollout || at == v1.HookAfterRollout }
func closes(at v1.HookPoint) bool    { return slices.Index(hookOrder, at) >= 3 }
func hasEnded(h v1.HookRun) bool     { return h.State == v1.HookPassed || h.State == v1.HookFailed }
func stopped(h v1.HookRun) bool      { return h.State == v1.HookFailed && h.OnFailure != v1.HookReports }
func isRunning(h v1.HookRun) bool    { return h.State == v1.HookRunning }

// hookHistory is what the checks remember of hooks.
type hookHistory struct {
	runs      map[runKey]*hookRun
	runOfJob  map[types.UID]runKey
	runOfCall map[string]runKey
	// owed has the closing hooks that must still start, by grant or sequence.
	owed map[string][]v1.HookRun
	// lost has the grants and sequences that were in a ledger which was deleted, replaced or restored.
	lost map[string]bool
	// node is the node of each grant.
	node map[string]string
	// anyFailed explains a halt.
	anyFailed bool
}

func newHookHistory() hookHistory {
	return hookHistory{
		runs: map[runKey]*hookRun{}, runOfJob: map[types.UID]runKey{}, runOfCall: map[string]runKey{},
		owed: map[string][]v1.HookRun{}, lost: map[string]bool{}, node: map[string]string{},
	}
}

// runKey names one run of one hook, for the grant or the sequence id.
type runKey struct {
	id, name string
	run      int32
}

type hookRun struct {
	// asked counts how often the stored ledger has come to have it running. That is once, unless a ledger was lost.
	asked, jobsStarted int
	// order is greater for a run that was asked for later.
	order          int
	key            string
	passed, failed bool
}

func runOf(work workInfo) runKey {
	return runKey{work.task.Grant, work.task.Hook.Name, work.task.Hook.Run}
}

// hooksIn lists the grants and the sequences of a ledger that have hooks.
func hooksIn(ledger *v1.UpdateLedgerSpec) []v1.HookSequence {
	all := slices.Clone(ledger.HookSequences)
	for _, g := range ledger.Grants {
		if len(g.Hooks) > 0 {
			all = append(all, v1.HookSequence{ID: g.ID, Policy: g.Policy, Node: g.Node, Hooks: g.Hooks})
		}
	}
	return all
}

func hookIn(ledger *v1.UpdateLedgerSpec, id, name string) (_ v1.HookRun, listed bool) {
	for _, s := range hooksIn(ledger) {
		if i := slices.IndexFunc(s.Hooks, func(h v1.HookRun) bool { return h.Name == name }); s.ID == id && i >= 0 {
			return s.Hooks[i], true
		}
	}
	return v1.HookRun{}, false
}

func (w *world) noteAsked(id string, h v1.HookRun) {
	key := runKey{id, h.Name, h.Runs}
	run := cmp.Or(w.history.hooks.runs[key], &hookRun{})
	run.asked++
	w.ids++
	run.order, w.history.hooks.runs[key] = w.ids, run
}

// checkHooks runs as a scheduler's write takes effect.
func (w *world) checkHooks(d decided) {
	h := &w.history.hooks
	for _, s := range hooksIn(&d.Ledger) {
		h.node[s.ID] = s.Node
		g := findGrant(d.Ledger.Grants, func(g *v1.Grant) bool { return g.ID == s.ID })
		if g != nil && h.lost[s.ID] && d.grantBefore(s.ID) == nil {
			w.noteAdopted(g)
		}
		if len(filter(s.Hooks, isRunning)) > 1 {
			w.fail("hooks: two of %s run at once", s.ID)
		}
		for i, hook := range s.Hooks {
			old, _ := hookIn(w.ledger(), s.ID, hook.Name)
			// A hook that is to run on a deleted Node ends with it.
			dropped := g == nil && hook.Job != nil && hook.Job.OnNode && hook.State == v1.HookFailed
			if isRunning(old) && hasEnded(hook) && !dropped {
				w.checkHookEnd(d, s, g, old, hook)
			}
			if isRunning(hook) && (!isRunning(old) || old.Runs != hook.Runs) {
				w.checkHookStart(s, g, i)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(h.owed)) {
		if !slices.ContainsFunc(hooksIn(&d.Ledger), func(s v1.HookSequence) bool { return s.ID == id }) {
			w.checkNothingOwed(d, id)
		}
	}
}

// noteAdopted expects the closing hooks of a grant that comes back from its Node's annotation. They stand in for those of any grant that it replaces.
func (w *world) noteAdopted(g *v1.Grant) {
	h := &w.history.hooks
	if w.reach(hooksAdopted); slices.ContainsFunc(g.Hooks, func(hook v1.HookRun) bool {
		return hook.At == v1.HookBeforeDrain || hook.At == v1.HookAfterDrain && g.Request == nil
	}) {
		h.owed[g.ID] = filter(g.Hooks, func(hook v1.HookRun) bool { return closes(hook.At) && hook.State == "" })
	}
	if replaced := findGrant(w.grants(), func(other *v1.Grant) bool { return other.NodeUID == g.NodeUID }); replaced != nil {
		delete(h.owed, replaced.ID)
	}
}

// checkHookStart takes nil as g for hooks that have no grant.
func (w *world) checkHookStart(s v1.HookSequence, g *v1.Grant, i int) {
	h, hook := &w.history.hooks, s.Hooks[i]
	w.logf("ledger: %s of %s starts its run %d at %s", hook.Name, s.ID, hook.Runs, hook.At)
	w.noteAsked(s.ID, hook)
	w.reachIf(rolloutHookRan, hook.At == v1.HookAfterRollout)
	w.reachIf(closedWithoutGrant, g == nil && s.Node != "")
	w.reachIf(closedAfterAbort, g != nil && g.Undo != nil)
	w.reachIf(hookRanForRollback, g != nil && g.Purpose == v1.PurposeRollback)
	if closes(hook.At) {
		h.owed[s.ID] = filter(h.owed[s.ID], func(other v1.HookRun) bool { return other.Name != hook.Name })
	} else {
		h.owed[s.ID] = filter(s.Hooks, func(other v1.HookRun) bool { return closes(other.At) })
	}
	for _, earlier := range s.Hooks[:i] {
		// A closing hook does not wait for opening hooks that an abort has skipped.
		if closes(earlier.At) == closes(hook.At) && !hasEnded(earlier) || !closes(hook.At) && stopped(earlier) {
			w.fail("hooks: %s of %s starts, though %s has not passed", hook.Name, s.ID, earlier.Name)
		}
	}
	if g == nil {
		return
	}
	t, m := w.history.grants[g.ID], w.machine(g.Node)
	cordoned := m != nil && m.markedFor == t && m.cordonedBy != "" && m.cordonedBy != admin
	switch {
	case hook.Runs > 1 && !t.rolledBack && g.Purpose != v1.PurposeRollback && (!closes(hook.At) || !w.everRetried(g.Node)):
		w.fail("hooks: %s of %s runs again, with no rollback and no retry", hook.Name, s.ID)
	case t.lostByLedger, t.overruled:
	case hook.At == v1.HookAfterDrain && !cordoned, hook.At == v1.HookAfterUncordon && cordoned:
		w.fail("hooks: the %s hook of %s starts while the node's cordon is %t", hook.At, g.Node, cordoned)
	}
}

func (w *world) checkHookEnd(d decided, s v1.HookSequence, g *v1.Grant, old, hook v1.HookRun) {
	w.logf("ledger: %s of %s has %s", hook.Name, s.ID, hook.State)
	run := w.history.hooks.runs[runKey{s.ID, old.Name, old.Runs}]
	timedOut := w.now.Sub(old.Started.Time) >= time.Duration(old.TimeoutSeconds)*time.Second
	if hook.State == v1.HookFailed && !run.failed && !timedOut && w.stoppedByAdmin(d, s, hook) {
		return
	}
	if hook.State == v1.HookPassed && !run.passed || hook.State == v1.HookFailed && !run.failed && !timedOut {
		w.fail("hooks: %s of %s counts as %s, which it has not", hook.Name, s.ID, hook.State)
	}
	w.reachIf(hookTimedOut, hook.State == v1.HookFailed && !run.failed)
	w.reachIf(hookFailureReported, hook.State == v1.HookFailed && !stopped(hook))
	w.reachIf(hookStoppedNode, stopped(hook) && g != nil && g.Failure != nil)
	if stopped(hook) && ofRollout(hook.At) && d.policy(s.Policy) != nil && recordOf(&d.Ledger, s.Policy).Halt == nil {
		w.fail("hooks: the %s hook of policy %s has failed, and the policy is not halted", hook.At, s.Policy)
	}
}

func (w *world) everRetried(node string) bool {
	m := w.machine(node)
	return m == nil || m.retried
}

// stoppedByAdmin reports whether a retry, or a change to the policy, may have ended a hook.
func (w *world) stoppedByAdmin(d decided, s v1.HookSequence, hook v1.HookRun) bool {
	if s.Node != "" {
		return w.everRetried(s.Node)
	}
	policy := d.policy(s.Policy)
	return hook.At == v1.HookBeforeRollout && policy != nil && !slices.ContainsFunc(policy.Spec.Hooks, func(h v1.Hook) bool { return h.Name == hook.Name })
}

// checkNothingOwed runs as a grant or a sequence leaves the ledger. A hook that is to run on a deleted Node cannot.
func (w *world) checkNothingOwed(d decided, id string) {
	h, g := &w.history.hooks, d.grantBefore(id)
	for _, hook := range h.owed[id] {
		// A ledger that has forgotten a run takes its result at once, if the scheduler still has that.
		if run := h.runs[runKey{id, hook.Name, hook.Runs + 1}]; h.lost[id] && run != nil && (run.passed || run.failed) {
			continue
		}
		if deleted := g == nil || d.nodeOf(g) == nil; hook.Job == nil || !hook.Job.OnNode || !deleted {
			w.fail("hooks: %s has ended, and its closing hook %s has not run", id, hook.Name)
		}
	}
	delete(h.owed, id)
}

// noteHooksLost lets a run start again only if the next ledger has not recorded its end, and expects only the closing hooks that this ledger can know to be due.
func (w *world) noteHooksLost(next *v1.UpdateLedgerSpec) {
	h := &w.history.hooks
	clear(h.owed)
	for _, s := range slices.Concat(hooksIn(w.ledger()), hooksIn(next)) {
		h.lost[s.ID] = true
	}
	for _, s := range hooksIn(next) {
		if slices.ContainsFunc(s.Hooks, func(hook v1.HookRun) bool { return !closes(hook.At) && hook.Runs > 0 }) {
			h.owed[s.ID] = filter(s.Hooks, func(hook v1.HookRun) bool { return closes(hook.At) && hook.State == "" })
		}
		for _, hook := range filter(s.Hooks, isRunning) {
			w.noteAsked(s.ID, hook)
		}
	}
}

// checkGrantHooks judges a new grant by the policy in the scheduler's cache.
func (w *world) checkGrantHooks(d decided, policy *v1.UpdatePolicy, g *v1.Grant) {
	var want, got []string
	for _, at := range hookOrder {
		for _, hook := range policy.Spec.Hooks {
			if hook.At == at && !ofRollout(at) && !g.WithoutDrain && g.Purpose != v1.PurposeQuarantine {
				want = append(want, hook.Name)
			}
		}
	}
	for _, hook := range g.Hooks {
		got = append(got, hook.Name)
	}
	if !slices.Equal(got, want) {
		w.fail("hooks: %s starts with the hooks %v, not %v", g.Node, got, want)
	}
	opened := slices.ContainsFunc(d.Ledger.HookSequences, func(s v1.HookSequence) bool {
		return s.Policy == g.Policy && s.Node == "" && s.Result == "" && hooksLetGo(s.Hooks, v1.HookBeforeRollout)
	})
	if g.Purpose == v1.PurposeUpdate && !opened && slices.ContainsFunc(policy.Spec.Hooks, func(hook v1.Hook) bool { return ofRollout(hook.At) }) {
		w.fail("hooks: %s starts, though the BeforeRollout hooks of policy %s have not passed", g.Node, g.Policy)
	}
}

// hooksLetGo reports whether each hook of a point has passed, or has failed and is only reported.
func hooksLetGo(hooks []v1.HookRun, at v1.HookPoint) bool {
	return !slices.ContainsFunc(hooks, func(h v1.HookRun) bool { return h.At == at && (!hasEnded(h) || stopped(h)) })
}

// checkHooksOfStep runs for each grant in a scheduler's write.
func (w *world) checkHooksOfStep(old, g *v1.Grant, t *grantHistory) {
	t.rolledBack = t.rolledBack || g.Purpose == v1.PurposeRollback
	t.mayCordon = t.mayCordon || hooksLetGo(g.Hooks, v1.HookBeforeDrain)
	// An aborted update goes on past a closing hook that has failed, unless an AfterDrain hook may have changed the node.
	changed := slices.ContainsFunc(g.Hooks, func(h v1.HookRun) bool { return h.At == v1.HookAfterDrain && h.Runs > 0 })
	retried := g.Failure == nil && w.everRetried(g.Node)
	goesOn := g.Undo != nil && (!changed || g.Undo.Reason == v1.ReasonRetried) || retried
	t.asItWas = t.asItWas || g.Undo != nil && !changed
	t.mayUncordon = t.mayUncordon || g.Step == v1.StepRestore && !slices.ContainsFunc(g.Hooks, isRunning) && (goesOn || hooksLetGo(g.Hooks, v1.HookBeforeUncordon))
	commits := old != nil && old.Step == v1.StepDrain && g.Step == v1.StepReboot && g.Undo == nil
	if commits && !t.lostByLedger && (!hooksLetGo(g.Hooks, v1.HookBeforeDrain) || !hooksLetGo(g.Hooks, v1.HookAfterDrain)) {
		w.fail("hooks: the drain of %s ends, though an opening hook has not passed", g.Node)
	}
	if g.Step == v1.StepSettle && g.Undo == nil && g.Failure == nil && !retried && slices.ContainsFunc(g.Hooks, func(h v1.HookRun) bool { return closes(h.At) && stopped(h) }) {
		w.fail("hooks: a closing hook of %s has failed, and the node has not", g.Node)
	}
}

// checkHooksAroundCordon runs as a drainer cordons or uncordons a node.
func (w *world) checkHooksAroundCordon(t *grantHistory, node string, cordons bool) {
	owes := slices.ContainsFunc(w.history.hooks.owed[t.id], func(h v1.HookRun) bool { return h.At == v1.HookBeforeUncordon })
	switch {
	case !cordons && t.asItWas:
	case cordons && !t.mayCordon:
		w.fail("hooks: %s is cordoned before its BeforeDrain hooks have passed", node)
	case !cordons && !t.lostByLedger && !t.rolledBack && (owes || !t.mayUncordon):
		w.fail("hooks: %s is uncordoned before its BeforeUncordon hooks have passed", node)
	}
}

func (w *world) checkNewJob(work workInfo, job *batchv1.Job) {
	key, env := runOf(work), job.Spec.Template.Spec.Containers[0].Env
	w.history.hooks.runOfJob[job.UID] = key
	node := w.history.hooks.node[key.id]
	if job.Labels[v1.HookLabel] != key.name || env[0].Name != "REFIT_NODE" || env[0].Value != node || cmp.Or(nodeOfJob(job), node) != node {
		w.fail("hooks: Job %s is not for hook %s of node %q", job.Name, key.name, node)
	}
}

// checkJobStart returns the run that the Job is for.
func (w *world) checkJobStart(job *batchv1.Job) *hookRun {
	h := &w.history.hooks
	key := h.runOfJob[job.UID]
	run := h.runs[key]
	w.reach(jobHookRan)
	if run.jobsStarted++; run.jobsStarted > run.asked {
		w.fail("hooks: %s of %s starts a second Job", key.name, key.id)
	}
	for otherKey, other := range h.runs {
		if otherKey.id == key.id && other.order > run.order && (other.jobsStarted > 0 || other.key != "") && !h.lost[key.id] {
			w.fail("hooks: the Job of %s of %s starts after a later hook", key.name, key.id)
		}
	}
	w.checkNoOtherJobRuns(key)
	return run
}

// checkNoOtherJobRuns leaves out a Job whose pod has gone with its Node.
func (w *world) checkNoOtherJobRuns(key runKey) {
	h := &w.history.hooks
	for _, job := range w.api.jobs.objects {
		other := h.runOfJob[job.UID]
		gone := nodeOfJob(job) != "" && w.api.pods.get(podOfJob(job)) == nil
		if other != key && other.id == key.id && jobRuns(job) && !gone && !h.lost[key.id] {
			w.fail("hooks: %s of %s starts while the Job of %s runs", key.name, key.id, other.name)
		}
	}
}

// checkJobDeletion keeps a Job until the ledger has its result.
func (w *world) checkJobDeletion(job *batchv1.Job) {
	key := w.history.hooks.runOfJob[job.UID]
	if hook, _ := hookIn(w.ledger(), key.id, key.name); isRunning(hook) && hook.Runs == key.run && !w.history.hooks.lost[key.id] {
		w.fail("hooks: Job %s is deleted while its hook runs", job.Name)
	}
}

// checkCall returns the run that an HTTP request is for. A request that is late cannot be held back.
func (w *world) checkCall(work workInfo, key string, body map[string]string) *hookRun {
	h, id := &w.history.hooks, runOf(work)
	run := h.runs[id]
	w.reachIf(callRepeated, run.key != "")
	if first, used := h.runOfCall[key]; key == "" || used && first != id || cmp.Or(run.key, key) != key {
		w.fail("hooks: %s of %s is called with the key %s, after %q", id.name, id.id, key, run.key)
	}
	if body["hook"] != id.name || body["node"] != h.node[id.id] {
		w.fail("hooks: %s of %s is called with %v", id.name, id.id, body)
	}
	if hook, _ := hookIn(w.ledger(), id.id, id.name); isRunning(hook) && hook.Runs == id.run {
		w.checkNoOtherJobRuns(id)
	}
	run.key, h.runOfCall[key] = key, id
	return run
}
