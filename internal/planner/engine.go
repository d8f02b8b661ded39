package planner

import (
	"cmp"
	"slices"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// engine runs one grant through its workflow. It alone changes a grant once that
// is made: its step, timers, abort and failure, and the node's back-off.
type engine struct {
	nodeFacts
	out *output
}

func engineFor(f *fleet, out *output, n *node) *engine {
	pol := f.index.policies[n.grant.Policy]
	return &engine{nodeFacts{fleet: f, node: n, grant: n.grant, policy: pol, rules: rulesOf(pol)}, out}
}

// advanceGrants runs each grant that is in one of some steps, once.
func advanceGrants(f *fleet, out *output, in func(v1.Step) bool) {
	for _, n := range f.nodes {
		if n.grant != nil && !n.advanced && in(n.grant.Step) {
			engineFor(f, out, n).advance()
		}
	}
}

// advance takes the grant as far as it can go now.
func (e *engine) advance() {
	e.node.advanced = true
	for e.node.grant != nil {
		if waiting := e.follow(e.runStep()); waiting != nil {
			e.node.status = *e.showingFailure(waiting)
			return
		}
	}
}

// runStep returns the outcome of the step's first stage that is not done, or else leads to the next step.
func (e *engine) runStep() outcome {
	g, w := e.grant, workflowOf(e.grant)
	stages, known := w[g.Step]
	if !known {
		return waitWithoutTimeout(statusOf(v1.PhaseFailed, v1.ReasonLedgerUnusable, "The ledger has this node in step %q, which this scheduler does not know", g.Step))
	}
	// A node that was uncordoned early has yet to pass the Verify step.
	if g.Step == v1.StepSettle && g.Unverified && !e.retried() {
		if result := e.runStages(w[v1.StepVerify]); result.kind != stageDone {
			return result
		}
	}
	if result := e.runStages(stages); result.kind != stageDone {
		return result
	}
	if next := slices.Index(steps, g.Step) + 1; next < len(steps) {
		return skipTo(steps[next])
	}
	return finish()
}

func (e *engine) runStages(stages []stage) outcome {
	var lastEffects []effect
	for _, run := range stages {
		result := run(&e.nodeFacts)
		if e.carryOut(result.effects); result.kind != stageDone {
			return result
		}
		lastEffects = append(lastEffects, result.lastEffects...)
	}
	e.carryOut(lastEffects)
	return done()
}

func (e *engine) carryOut(effects []effect) {
	for _, apply := range effects {
		apply(e)
	}
}

// follow acts on an outcome. It returns what the node waits for, or nil if it has moved on.
func (e *engine) follow(result outcome) *status {
	switch result.kind {
	case waitUntilTimeout:
		return e.enforceTimeout(result.status)
	case waitForEver:
		return result.status
	case abortUpdate:
		if step := e.grant.Step; step != v1.StepDrain && step != v1.StepReboot {
			return e.fail(result.cause)
		}
		e.abort(result.cause)
	case failNode:
		return e.fail(result.cause)
	case skipToStep:
		e.enter(result.step)
	case finishUpdate:
		e.endGrant()
	}
	return nil
}

func (e *engine) enforceTimeout(waiting *status) *status {
	switch limit := e.rules.VerifyTimeout; {
	case e.grant.Step == v1.StepDrain:
		return e.enforceDrainTimeout(waiting)
	case e.grant.Step != v1.StepReboot && e.overdue(limit):
		return e.fail(because(waiting.Reason, "The %s step was not done after %s. %s", e.grant.Step, text.Duration(limit), waiting.Message))
	default:
		return waiting
	}
}

// showingFailure puts a failed node's cause in place of what it waits for.
func (e *engine) showingFailure(waiting *status) *status {
	switch g := e.grant; {
	case g.Failure == nil && g.WithoutDrain:
		return withoutDrainStatus(g, waiting)
	case g.Failure == nil:
		return waiting
	case g.Purpose == v1.PurposeQuarantine:
		return statusOf(v1.PhaseFailed, g.Failure.Reason, "%s. The node stays cordoned %s", g.Failure.Message, whatEndsQuarantine(&e.nodeFacts))
	case g.Failure.Reason == v1.ReasonInstallFailed && g.Purpose == v1.PurposeUpdate && e.node.packages != nil && e.node.canGoBackTo(g.From):
		return statusOf(v1.PhaseFailed, g.Failure.Reason, `%s. To undo it, run "refit rollback %s". To install it again, run "refit retry %s"`, g.Failure.Message, g.Policy, g.Node)
	case HookToRepeat(g) >= 0:
		return statusOf(v1.PhaseFailed, g.Failure.Reason, `%s. Fix the cause, and run "refit retry %s" to run the hook again`, g.Failure.Message, g.Node)
	case g.Failure.Reason == v1.ReasonHookFailed:
		return statusOf(v1.PhaseFailed, g.Failure.Reason, `%s. The hook has run twice. Run "refit retry %s" to return the node to service without it`, g.Failure.Message, g.Node)
	default:
		return statusOf(v1.PhaseFailed, g.Failure.Reason, `%s. Repair the node, or run "refit retry %s" to return it to service as it is`, g.Failure.Message, g.Node)
	}
}

// enter begins a step, with all timers at zero.
func (e *engine) enter(step v1.Step) {
	g := e.grant
	e.recordStepTime()
	g.Step, g.Emptied, g.Settled = step, nil, nil
	g.Finishing, g.Detaching, g.AwaitingWindow, g.Waited = false, false, false, v1.DrainSeconds{}
	restartTimer(e)
}

// recordStepTime records how long the current step took: all the grant's time that no earlier step accounts for.
func (e *engine) recordStepTime() {
	if seconds := e.grant.Seconds.Of(e.grant.Step); seconds != nil {
		*seconds += max(0, e.secondsAtWork()-e.grant.Seconds.Total())
	}
}

// secondsAtWork is the grant's age. It leaves out the wait for budget.gap, which is no part of a node's time.
func (e *engine) secondsAtWork() int32 {
	end := cmp.Or(e.grant.Settled, new(e.clock.Stamp()))
	return int32(end.Sub(e.grant.Started.Time).Seconds())
}
