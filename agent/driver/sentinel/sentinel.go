// Package sentinel is the driver for a host that patches itself, and says through a file or a command
// when it needs a reboot. It reads that file or runs that command, and changes the host only by
// rebooting it.
package sentinel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/refit-operator/refit/agent/internal/hostexec"
	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/bus"
)

// Name selects this driver.
const Name = "sentinel"

// Driver implements driver.Driver.
type Driver struct {
	Root     hostfs.Root
	Runner   hostexec.Runner
	Rebooter hostexec.Rebooter
	// File or Command is the sentinel. With neither, the host's os-release decides.
	File    string
	Command []string
	Timeout time.Duration
	// Guessed means that the user did not choose this driver. An unknown OS may then never create the usual file.
	Guessed bool

	// last is the outcome of the last check that had one.
	last bus.CheckResult
}

// Describe reads os-release.
func (d *Driver) Describe(context.Context) (bus.Host, error) { return d.Root.Describe(Name) }

// RunsCommands reports whether a check costs more than a look at a file.
func (d *Driver) RunsCommands() bool {
	if d.File != "" || len(d.Command) > 0 {
		return d.File == ""
	}
	// A check reports an os-release that cannot be read.
	release, _ := d.Root.Release()
	return mechanismOf(release) == byNeedsRestarting && !d.has(ostreeBooted)
}

// Check asks the sentinel.
func (d *Driver) Check(ctx context.Context) (check bus.Check, err error) {
	switch {
	case d.File != "":
		check, err = d.checkFile(d.File)
	case len(d.Command) > 0:
		check, err = d.checkCommand(ctx)
	default:
		check, err = d.checkBuiltIn(ctx)
	}
	d.last = cmp.Or(check.Result, d.last)
	return check, err
}

func (d *Driver) checkFile(file string) (bus.Check, error) {
	switch exists, err := d.Root.Exists(file); {
	case err != nil:
		return bus.Check{}, fmt.Errorf("cannot look for %s: %w", file, err)
	case exists:
		return d.Rebooter.Wanted(file + " exists"), nil
	}
	return bus.Check{Result: bus.CheckCurrent}, nil
}

func (d *Driver) checkCommand(ctx context.Context) (bus.Check, error) {
	if err := d.Runner.Find(d.Command[0]); err != nil {
		return unsupported("Cannot run the sentinel command: " + err.Error()), nil
	}
	result, err := d.Runner.Run(ctx, d.Command, d.Timeout)
	switch {
	case err != nil || result.Code > 1:
		return bus.Check{}, fmt.Errorf("the sentinel command failed: %w", cmp.Or(err, result.Err))
	case result.Code == 1:
		return bus.Check{Result: bus.CheckCurrent}, nil
	}
	return d.Rebooter.Wanted(cmp.Or(result.FirstLine(), "The sentinel command asks for a reboot")), nil
}

func unsupported(cause string) bus.Check {
	return bus.Check{Result: bus.CheckUnsupported, Message: cause + "; set agent.pools[].sentinel.file or agent.pools[].sentinel.command"}
}

// Stage has nothing to download. It confirms that a reboot is wanted.
func (d *Driver) Stage(ctx context.Context, _ string) error {
	check, err := d.Check(ctx)
	if err == nil && check.Result != bus.CheckWanted {
		return errors.New(cmp.Or(check.Message, "the host no longer asks for a reboot"))
	}
	return err
}

// Staged reports whether a reboot is still wanted. It is asked too often to run a command.
func (d *Driver) Staged(ctx context.Context, _ string) (bool, error) {
	if d.last != "" && d.RunsCommands() {
		return d.last == bus.CheckWanted, nil
	}
	check, err := d.Check(ctx)
	return check.Result == bus.CheckWanted, err
}

// Activate confirms once more that a reboot is wanted.
func (d *Driver) Activate(ctx context.Context, target string) error {
	err := d.Stage(ctx, target)
	if len(d.Command) > 0 && err != nil && d.last == bus.CheckCurrent {
		return errors.New("the sentinel command asked for a reboot before the drain, and does not now. If it also checks the cluster's health, move that part to a gate with before: [Drain]")
	}
	return err
}

// Disarm has nothing to undo.
func (*Driver) Disarm(context.Context) error { return nil }

// CanReboot says why the agent has no way to reboot.
func (d *Driver) CanReboot() error { return d.Rebooter.Usable() }

// Reboot asks the host to reboot.
func (d *Driver) Reboot(ctx context.Context) error { return d.Rebooter.Reboot(ctx) }
