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
	// cause is why the update is aborted, or the node has failed.
	cause *v1.Cause
	// step is the one to skip to.
	step v1.Step
	// effects are carried out at once, and lastEffects when all of the step's stages are done.
	effects, lastEffects []effect
}

type outcomeKind int

const (
	stageDone outcomeKind = iota
	waitUntilTimeout
	waitForEver
	abortUpdate
	failNode
	skipToStep
	repeatStep
	finishUpdate
)

// An effect is work to hand out, or progress to record. The engine carries it out; effects.go has most of them.
type effect func(*engine)

// done goes on to the next stage.
func done() outcome { return outcome{kind: stageDone} }

// wait stays at this stage, and shows why. In Drain the engine aborts the update after drain.timeout. In
// Verify, Restore and Settle it fails the node after verify.timeout. No timer ends the Reboot step.
func wait(why *status) outcome { return outcome{kind: waitUntilTimeout, status: why} }

// waitWithoutTimeout is for a stage that keeps a limit of its own, or whose wait something else ends.
func waitWithoutTimeout(why *status) outcome { return outcome{kind: waitForEver, status: why} }

// abort returns the node to service without its update. A back-off follows if the reason is among reasonsToBackOff.
// A node that has rebooted cannot go back that way, so from the Verify step on this is the same as fail.
func abort(cause *v1.Cause) outcome { return outcome{kind: abortUpdate, cause: cause} }

// fail halts the rollout, and keeps the node where it is until all of the step's stages pass, or a person
// retries it. An update that was aborted just ends, since it has shown nothing wrong with the node.
func fail(cause *v1.Cause) outcome { return outcome{kind: failNode, cause: cause} }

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

// whenStepIsDone adds effects that must happen only once. A stage that is done runs again for as long as a later one waits.
func (o outcome) whenStepIsDone(effects ...effect) outcome {
	o.lastEffects = append(o.lastEffects, effects...)
	return o
}
