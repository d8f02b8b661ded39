package planner

import (
	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// cordonAndEvict hands the node to the drainer. podsHaveLeft waits for the drain to end.
func cordonAndEvict(f *nodeFacts) outcome {
	report := drainerReport(f)
	if report.Outcome == bus.OutcomeFailed {
		return abort(&report.status.Cause).with(sendDrainTask(f))
	}
	return done().with(sendDrainTask(f), recordDrainReport(report))
}

func drainerReport(f *nodeFacts) drainReport {
	result := f.result(bus.StepDrain)
	if result.Reason == bus.ReasonReadyToEvict {
		return drainReport{result, statusOf(v1.PhaseDraining, v1.ReasonEvicting, "Beginning to evict the node's pods")}
	}
	return drainReport{result, f.statusFrom("drainer", result, cordoning())}
}

func sendDrainTask(f *nodeFacts) effect {
	return sendTask(bus.StepDrain, bus.Task{Drain: &bus.DrainTask{
		Policy: f.policy.ref(), Overdue: f.grant.Overdue, Quarantine: f.grant.Purpose == v1.PurposeQuarantine, Hold: holdsEvictions(f),
	}})
}

func cordoning() *status { return statusOf(v1.PhaseDraining, v1.ReasonCordoning, "Cordoning the node") }

func podsHaveLeft(f *nodeFacts) outcome {
	if f.drainer.Outcome != bus.OutcomeDone {
		return wait(f.drainer.status)
	}
	return done()
}

func rebootDelay(f *nodeFacts) outcome {
	if delay, emptied := f.rules.RebootDelay, f.grant.Emptied; emptied != nil && !f.clock.waited(emptied.Time, delay) {
		return wait(statusOf(v1.PhaseDraining, v1.ReasonRebootDelay, "%s. Waiting %s before the reboot", f.drainer.Message, text.Duration(delay)))
	}
	return done()
}

// agentRunsProbes comes after the drain. On a cluster of one node, DNS is down
// by then and stays down until the uncordon, so it must not be required after the reboot.
func agentRunsProbes(f *nodeFacts) outcome {
	if question := (bus.Command{Echo: f.grant.ID + "/" + f.drainer.Nonce, Probe: true}); !f.agentEchoed(question) {
		return wait(awaitingConfirmation(f)).with(askAgent(question))
	}
	return done()
}

func updateStaged(f *nodeFacts) outcome {
	if f.node.staging(f.grant.Target).Phase != bus.StageDone {
		return wait(awaitingConfirmation(f)).with(requestDownload)
	}
	return done()
}

func awaitingConfirmation(f *nodeFacts) *status {
	return statusOf(v1.PhaseDraining, v1.ReasonDrained, "%s. Waiting for the agent to confirm its update", f.drainer.Message)
}

func noPackageManagerBeforeReboot(f *nodeFacts) outcome {
	if running := packageManagerRunning(f.fleet, f.node); running != nil {
		return wait(&status{v1.PhaseDraining, running.Cause})
	}
	return done()
}

// finalCheck reads the Node, its pods and its policy straight from the API server. If it is done, the reboot is committed.
func finalCheck(f *nodeFacts) outcome {
	reading := readUncached(LiveCheck{Key: f.drainer.Nonce})
	checking := statusOf(v1.PhaseDraining, v1.ReasonDrained, "%s. Making a last check", f.drainer.Message)
	read, ok := f.uncached()
	if !ok {
		return wait(checking).with(reading)
	}
	if cause := uncachedAbortReason(f.grant, read); cause != nil {
		return abort(cause).with(reading)
	}
	if len(f.podsStillThere(read)) > 0 {
		return wait(checking).with(reading, drainAgain, sendDrainTask(f))
	}
	if f.grant.WithoutDrain {
		return done().with(reading, recordBaseline(read), announce("InstallCommitted", "Asking the agent to install "+f.grant.Target))
	}
	commit := done().with(reading, recordBaseline(read), recordDrainTime)
	if f.grant.Detaching {
		commit = commit.with(warn(&v1.Cause{Reason: v1.ReasonVolumeAttached, Message: f.drainer.Message}))
	}
	return commit.with(announce("Drained", f.drainer.Message), announce("RebootCommitted", "Asking the agent to reboot"+into(f.grant.Target)))
}
