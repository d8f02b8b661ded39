package planner

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A sequence holds hooks that have no grant. It is stored apart from its policy's record, so
// that its closing hooks run even if the policy is deleted.

type hookSequence struct {
	v1.HookSequence
	// waiting says which hook is running. It is nil between the opening and the closing hooks.
	waiting *v1.Cause
}

// leaveHooksBehind keeps the hooks that a grant still owes when it ends.
func leaveHooksBehind(f *fleet, g *v1.Grant, nodeDeleted bool) {
	sequence, due := g.HookSequence(), closingHooksDue(g)
	if sequence.Result = cmp.Or(sequence.Result, v1.HookResultAborted); nodeDeleted {
		sequence.Result, due = v1.HookResultNodeDeleted, opened(g.Hooks)
	}
	sequence.Hooks = nil
	anyOwed := false
	for _, h := range g.Hooks {
		owed := h.State == v1.HookRunning || h.State == "" && h.At.Closes() && due
		switch {
		case owed && (!nodeDeleted || h.Job == nil || !h.Job.OnNode):
			sequence.Hooks, anyOwed = append(sequence.Hooks, h), true
		case h.Job != nil && h.Runs > 0 && h.State != v1.HookPassed:
			// Its Job may still run. The integrator stops that before the next hook, if it finds the hook here.
			h.State, h.Started = v1.HookFailed, nil
			sequence.Hooks = append(sequence.Hooks, h)
		}
	}
	if anyOwed {
		f.sequences = append(f.sequences, &hookSequence{HookSequence: sequence})
		f.size.bytes += sizeOfHooks(sequence.Hooks)
		f.clock.wakeAtOnce()
	}
}

// runHookSequences takes each sequence as far as it can go, and drops those that have ended.
func runHookSequences(f *fleet, out *output) {
	f.sequences = slices.DeleteFunc(f.sequences, func(s *hookSequence) bool {
		s.advance(f, out)
		return s.Result != "" && s.waiting == nil
	})
}

func (s *hookSequence) advance(f *fleet, out *output) {
	for {
		i := runningHook(s.Hooks)
		if i < 0 {
			if i = slices.IndexFunc(s.Hooks, func(h v1.HookRun) bool { return h.State == "" && h.At.Closes() == (s.Result != "") }); i < 0 {
				return
			}
			startHook(&s.Hooks[i], f.clock.Stamp())
			s.announce(out, *because("HookStarted", "Started %s", describeHook(s.Hooks[i])), false)
		}
		h := &s.Hooks[i]
		progress := progressOf(f, s.ID, *h)
		if progress.state == v1.HookRunning && h.At == v1.HookBeforeRollout && withdrawn(f.index.policies[s.Policy], *h) {
			h.State, h.Started, s.Result = v1.HookFailed, nil, cmp.Or(s.Result, v1.HookResultAborted)
			s.announce(out, *because("HookStopped", "Stopped %s, since the policy has changed it", describeHook(*h)), false)
			continue
		}
		if progress.startOver {
			h.Started = new(f.clock.Stamp())
		}
		if progress.state == v1.HookRunning {
			s.waiting = &progress.Cause
			out.Tasks = append(out.Tasks, Task{Node: bus.Node{UID: s.ID, Name: s.ID}, Task: progress.task})
			return
		}
		h.State, h.Started = progress.state, nil
		s.announce(out, progress.Cause, h.State == v1.HookFailed)
		if h.State != v1.HookFailed || !h.At.OfRollout() || h.OnFailure == v1.HookReports {
			continue
		}
		s.Result = cmp.Or(s.Result, v1.HookResultFailed)
		if pol := f.index.policies[s.Policy]; pol != nil {
			haltPolicy(out, pol, &progress.Cause, resumeAdvice(pol))
		}
	}
}

// withdrawn reports whether a policy no longer has a hook, or has it call something else, as when a wrong URL was put right.
func withdrawn(pol *policyState, h v1.HookRun) bool {
	return pol != nil && pol.invalid == nil && !slices.ContainsFunc(hooksToRun(pol, true), func(now v1.HookRun) bool {
		return now.Name == h.Name && now.At == h.At && reflect.DeepEqual(now.Job, h.Job) && reflect.DeepEqual(now.HTTP, h.HTTP)
	})
}

// outdated reports whether the policy has turned to another version since its BeforeRollout hooks began.
func (s *hookSequence) outdated(pol *policyState) bool {
	return !slices.ContainsFunc(pol.rollouts, func(r *rollout) bool { return r.Target == s.Target })
}

func (s *hookSequence) announce(out *output, cause v1.Cause, warning bool) {
	if s.Node != "" {
		cause.Message = "For node " + s.Node + ": " + cause.Message
	}
	out.event(bus.Topic{Policy: s.Policy}, bus.Event{Reason: string(cause.Reason), Message: cause.Message, Warning: warning})
}

// hooksLeftBehind starts no node of a policy while its closing hooks run. They might undo that node's opening hooks.
func hooksLeftBehind(f *fleet, n *node) *status {
	for _, s := range f.sequences {
		if pol := n.policy(); pol != nil && s.Policy == pol.Name && s.Result != "" {
			return statusOf(v1.PhaseWaiting, v1.ReasonHookRunning, "Waiting for the closing hooks of %s", cmp.Or(s.Node, "the last rollout"))
		}
	}
	return nil
}

// openRollout starts a policy's BeforeRollout hooks when its first node is about to go. It returns nil once they have passed.
func (a admission) openRollout(n *node) *v1.Cause {
	pol := n.policy()
	if n.turn.purpose != v1.PurposeUpdate {
		return nil
	}
	s := a.sequenceOfRollout(pol)
	if s == nil {
		hooks := hooksToRun(pol, true)
		if len(hooks) == 0 {
			return nil
		}
		s = &hookSequence{HookSequence: v1.HookSequence{ID: a.NewID(), Policy: pol.Name, From: n.version(), Target: n.rollout.Target, Hooks: hooks}}
		a.sequences = append(a.sequences, s)
		s.advance(a.fleet, a.out)
	}
	if s.waiting == nil && s.outdated(pol) {
		return because(v1.ReasonHookRunning, "Waiting for the rollout of %s to end, and for its closing hooks", s.Target)
	}
	return s.waiting
}

// sequenceOfRollout is nil unless a policy has begun the hooks around a rollout, and not ended them.
func (f *fleet) sequenceOfRollout(pol *policyState) *hookSequence {
	if i := slices.IndexFunc(f.sequences, func(s *hookSequence) bool { return s.Policy == pol.Name && s.Node == "" }); i >= 0 {
		return f.sequences[i]
	}
	return nil
}

// syncTakes is how long the AfterRollout hooks of a deleted policy wait, since a sync may be about to create it again.
const syncTakes = time.Minute

// closeRollouts has the AfterRollout hooks run once a policy's rollouts have ended, halted or been superseded, and its last nodes have come back or failed.
func closeRollouts(f *fleet) {
	for _, s := range f.sequences {
		if s.Result != "" {
			continue
		}
		pol, deleted := f.index.policies[s.Policy], awaitedPolicy(f, s.Policy)
		underWay := func(n *node) bool {
			return n.grant != nil && n.grant.Policy == s.Policy && n.grant.Failure == nil && n.grant.Request == nil
		}
		switch {
		case pol != nil && pol.halt() == nil && !s.outdated(pol) && slices.ContainsFunc(pol.rollouts, (*rollout).open),
			pol == nil && deleted != nil && !f.clock.Reached(deleted.Deleted.Add(syncTakes)), slices.ContainsFunc(f.nodes, underWay):
			continue
		case pol != nil && pol.halt() != nil:
			s.Result = v1.HookResultFailed
		case pol != nil && !s.outdated(pol) && len(pol.record.Past) > 0 && !pol.record.Past[0].Superseded:
			s.Result = v1.HookResultSucceeded
		default:
			s.Result = v1.HookResultAborted
		}
		f.clock.wakeAtOnce()
	}
}

// hookOfPolicy says which of a policy's hooks without a grant is running, or is nil.
func hookOfPolicy(f *fleet, pol *policyState) *v1.Cause {
	for _, s := range f.sequences {
		if s.Policy == pol.Name && s.waiting != nil {
			return s.waiting
		}
	}
	return nil
}
