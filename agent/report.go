package agent

import (
	"context"

	"github.com/refit-operator/refit/agent/internal/probe"
	"github.com/refit-operator/refit/bus"
)

// probeRun is a finished run of the probes, with the command that asked for it.
type probeRun struct {
	command bus.Command
	results []bus.Probe
}

// report answers a report command, at once unless it has to probe.
func (a *Core) report(command bus.Command) {
	if command.Probe && a.hasProbes {
		// A run that is under way began too early to answer this command. It is left to finish, or commands in
		// quick succession would never get an answer.
		a.boot.toProbe = &command
		return
	}
	a.boot.echo, a.boot.publishAt = command.Echo, 0
}

// startProbes runs the probes beside the driver's operation, so that neither waits for the other.
func (a *loop) startProbes(ctx context.Context) {
	if a.probing != nil || a.boot.toProbe == nil {
		return
	}
	command, done := *a.boot.toProbe, make(chan probeRun, 1)
	a.boot.toProbe, a.probing = nil, done
	go func() { done <- probeRun{command, probe.Run(ctx, a.probes)} }()
}

func (a *loop) finishProbes(ctx context.Context, run probeRun) {
	a.probing = nil
	if ctx.Err() == nil && run.command.BootID == a.record.BootID {
		a.boot.echo, a.boot.probes, a.boot.publishAt = run.command.Echo, run.results, 0
	}
}
