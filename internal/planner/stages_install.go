package planner

import (
	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These stages are for hosts with packages, whose install can fail half way, and may need no reboot.

func installFailure(f *nodeFacts) *v1.Cause {
	if n := f.node; n.installFailed() && f.grant.Purpose != v1.PurposeReboot {
		return because(v1.ReasonInstallFailed, "The install of %s failed, and the host may be half updated: %s", n.packages.Unfinished.Target, n.packages.Unfinished.Message)
	}
	return nil
}

// detectFailedInstall keeps a half updated node out of service. The Verify step holds it, since no reboot can come any more.
func detectFailedInstall(f *nodeFacts) outcome {
	cause := installFailure(f)
	if cause == nil || f.retried() || f.node.packages.Unfinished.Target != f.grant.Target || f.rebootAnswer().Answer != bus.RebootRefused {
		return done()
	}
	return skipTo(v1.StepVerify).with(forgetCancel, markFailed(cause))
}

// installProven comes before the node's health, since the old version number of a half updated host may be a rollback's target.
func installProven(f *nodeFacts) outcome {
	n, g := f.node, f.grant
	switch cause := installFailure(f); {
	case cause != nil:
		return fail(cause)
	case g.Failure != nil && g.Failure.Reason == v1.ReasonInstallFailed && (n.agent == nil || !g.WithoutDrain && n.bootID() == g.BootID):
		return fail(g.Failure)
	default:
		return done()
	}
}

// mayGoWithoutDrain reports whether the policy would let a node install its rollout's target beside its pods.
func (n *node) mayGoWithoutDrain(f *fleet) bool {
	return n.packages != nil && n.rollout != nil && n.policy().Spec.Packages.WithoutDrain && (n.turn == nil || !n.turn.onRequest) &&
		n.packages.RebootRequired == "" && n.packages.Unfinished.Target == "" && f.index.versions.Newer(n.rollout.Target, n.version())
}

// goesWithoutDrain also takes the host's word that what it has staged needs no reboot.
func (n *node) goesWithoutDrain(f *fleet) bool {
	if !n.mayGoWithoutDrain(f) {
		return false
	}
	plan, staged := n.installPlan(n.rollout.Target)
	return staged && plan.RebootFor == ""
}

// expectsDrain goes by the set until the host has staged it.
func (n *node) expectsDrain(f *fleet) bool {
	if !n.mayGoWithoutDrain(f) {
		return true
	}
	if plan, staged := n.installPlan(n.rollout.Target); staged {
		return plan.RebootFor != ""
	}
	set := n.patchSet(n.rollout.Target)
	return set != nil && patchset.NeedsReboot(&set.Spec)
}

// keepsItsPods takes the drainer's place, for the stages that quote its report.
func keepsItsPods(f *nodeFacts) outcome {
	report := drainReport{Result: bus.Result{Ticket: f.ticket(bus.StepDrain), Outcome: bus.OutcomeDone, Message: "The node keeps its pods"}}
	return done().with(func(e *engine) { e.drainer = report })
}

// needsNoReboot sends a node back to the queue, where it gets a drain.
func needsNoReboot(f *nodeFacts) outcome {
	if plan, staged := f.node.installPlan(f.grant.Target); !staged || plan.RebootFor != "" || f.node.packages.RebootRequired != "" {
		return abort(because(v1.ReasonTargetChanged, "The update now needs a reboot, and so a drain"))
	}
	return done()
}

// detectInstall takes the place of detectNewBoot.
func detectInstall(f *nodeFacts) outcome {
	n, g := f.node, f.grant
	if n.packages == nil || n.agent.Host.Version == "" {
		return done()
	}
	installed, rebooted := n.agent.Host.Version == g.Target && n.packages.Unfinished.Target == "", n.bootID() != g.BootID
	switch {
	case !installed && (!rebooted || n.packages.Unfinished.Target != "" && !n.installFailed()):
		return done()
	case f.retried():
		return abort(g.Undo)
	case installed:
		return skipTo(v1.StepVerify).with(forgetCancel, announce("Installed", "The host has installed "+g.Target+", with no reboot"))
	case n.installFailed():
		return skipTo(v1.StepVerify).with(forgetCancel)
	default:
		return abort(because(v1.ReasonUnplannedReboot, "The node restarted before its install, not at Refit's request"))
	}
}

// withoutDrainStatus rewords what the stages that both workflows share say of a drain or a reboot.
func withoutDrainStatus(g *v1.Grant, waiting *status) *status {
	switch {
	case waiting.Reason == v1.ReasonCordoning, waiting.Reason == v1.ReasonDrained, waiting.Reason == v1.ReasonRebootRequested:
		return statusOf(v1.PhaseInstalling, v1.ReasonInstalling, "Installing %s while the node keeps its pods", g.Target)
	case waiting.Reason == v1.ReasonAwaitingAgent:
		return statusOf(waiting.phase, waiting.Reason, "The host has installed %s. Checking the node's health", g.Target)
	case waiting.phase == v1.PhaseDraining, waiting.phase == v1.PhaseRebooting:
		return &status{v1.PhaseInstalling, waiting.Cause}
	default:
		return waiting
	}
}

// change is what the grant does to the host, for messages.
func change(g *v1.Grant) string {
	if g.WithoutDrain {
		return "install"
	}
	if g.Purpose == v1.PurposeMaintenance {
		return "maintenance"
	}
	return "reboot"
}
