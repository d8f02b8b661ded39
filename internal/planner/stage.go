package planner

import (
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A stage is one thing that must be so before a node's update goes on. It returns an
// outcome and changes nothing. The ledger stores only the step, so each call of Plan
// runs that step's stages from the first: a stage must tell from the facts that it is done.
type stage func(*nodeFacts) outcome

// outcome says what the engine should do next.
type outcome struct {
	kind outcomeKind
	// status is what a waiting node shows.
	status *status
	// cause is why the update is aborted.
	cause *v1.Cause
	// step is the one to skip to.
	step    v1.Step
	effects []effect
}

type outcomeKind int

const (
	goOn outcomeKind = iota
	waitWithinDrainTimeout
	waitWithoutDrainTimeout
	abortUpdate
	skipToStep
	repeatStep
	finishUpdate
)

// An effect is work to hand out, or progress to record. The engine carries it out; effects.go has most of them.
type effect func(*engine)

// done goes on to the next stage.
func done() outcome { return outcome{kind: goOn} }

// wait stays at this stage, and shows why. In the Drain step the engine aborts the update when drain.timeout runs out.
func wait(why *status) outcome { return outcome{kind: waitWithinDrainTimeout, status: why} }

// waitWithoutTimeout is for a wait in the Drain step that something else ends.
func waitWithoutTimeout(why *status) outcome {
	return outcome{kind: waitWithoutDrainTimeout, status: why}
}

// abort returns the node to service without its update. The cause's reason decides whether a back-off follows.
func abort(cause *v1.Cause) outcome { return outcome{kind: abortUpdate, cause: cause} }

// fail halts the rollout, and keeps the node where it is until it recovers or a person retries it.
// It is for the steps after the commit. Before that, abort.
func fail(cause *v1.Cause) outcome {
	return waitWithoutTimeout(&status{v1.PhaseFailed, *cause}).with(markFailed(cause))
}

// skipTo leaves out the rest of this step.
func skipTo(step v1.Step) outcome { return outcome{kind: skipToStep, step: step} }

// repeat runs the grant's step again from its first stage. Its effects must change what the stages see.
func repeat() outcome { return outcome{kind: repeatStep} }

// finish ends the grant, and leaves out the rest of the Settle step.
func finish() outcome { return outcome{kind: finishUpdate} }

// with adds effects. The engine carries them out in order, before it acts on the outcome.
func (o outcome) with(effects ...effect) outcome {
	o.effects = append(o.effects, effects...)
	return o
}
