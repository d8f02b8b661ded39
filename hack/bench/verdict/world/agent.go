package world

import (
	"time"

	"github.com/refit-operator/refit/bus"
)

const (
	oldVersion = "1.0.0"
	newVersion = "1.1.0"
	// shutdownTakes is the time between the agent's request and the host's going down.
	shutdownTakes = 5 * time.Second
)

func (n *node) startAgent() {
	state := bus.State{
		BootID: n.object.Status.NodeInfo.BootID, Nonce: "nonce",
		Host:  bus.Host{Driver: "bottlerocket", Versioned: true, Variant: "k8s", Arch: "x86_64", Version: oldVersion},
		Check: bus.Check{Result: bus.CheckWanted, Offered: []string{newVersion, oldVersion}, Choice: newVersion},
		Stage: bus.Stage{Target: newVersion, Phase: bus.StageDone},
	}
	if n.updated {
		state.Host.Version, state.Check.Result, state.Check.Choice, state.Stage = newVersion, bus.CheckCurrent, "", bus.Stage{}
	}
	n.agent[0].State = state
}

// obey is the agent's answer to a command.
func (w *world) obey(n *node, c bus.Command) {
	state := &n.agent[0].State
	if !n.up || c.BootID != state.BootID {
		return
	}
	switch answered := state.Reboot.Grant == c.Grant; {
	case c.Action == bus.ActionReport && state.Echo != c.Echo:
		state.Echo = c.Echo
	case c.Action == bus.ActionReboot && !answered:
		state.Reboot = bus.Reboot{Grant: c.Grant, Answer: bus.RebootAccepted, Attempts: 1}
		n.activated = true
		w.rebootBegan()
		w.whileUnchanged(n, shutdownTakes, func() {
			w.powerOff(n, causeUpdate)
			w.powerOnAfter(n, n.dice.within(rebootTakes))
		})
	case c.Action == bus.ActionCancel && !answered:
		state.Reboot = bus.Reboot{Grant: c.Grant, Answer: bus.RebootRefused}
	default:
		return
	}
	w.planSoon()
}
