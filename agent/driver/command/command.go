// Package command is the driver that updates a host by running its owner's check, stage and apply
// commands, and then reboots it. It keeps its progress and the apply command's log in the state
// directory.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/refit-operator/refit/agent/internal/hostexec"
	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/agent/internal/statefile"
	"github.com/refit-operator/refit/bus"
)

// Name selects this driver.
const Name = "command"

// Config is what a Driver needs.
type Config struct {
	Root     hostfs.Root
	StateDir string
	Runner   hostexec.Runner
	Rebooter hostexec.Rebooter
	Commands Commands
	// Timeout applies to each command.
	Timeout time.Duration
}

// progress is how far the update has come in one boot. The host cannot say: once an update is
// installed, its check finds nothing.
type progress struct {
	BootID string `json:"bootID"`
	// StagedFor is what the check said before the last download.
	StagedFor string `json:"stagedFor,omitempty"`
	// Begun means that an apply command may have changed the host.
	Begun   bool             `json:"begun,omitempty"`
	Process hostexec.Process `json:"process,omitzero"`
	Applied bool             `json:"applied,omitempty"`
}

// Driver implements driver.Driver.
type Driver struct {
	config   Config
	progress progress
	// last is the last check of this boot that had an outcome.
	last bus.Check
	// outcome is set until the result of an apply command that this process started has been read.
	outcome <-chan error
}

// New reads what an earlier process left.
func New(config Config) (*Driver, error) {
	d := &Driver{config: config}
	var err error
	d.progress, err = statefile.Load[progress](d.path())
	return d, err
}

func (d *Driver) path() string { return filepath.Join(d.config.StateDir, "command.json") }

func (d *Driver) save() error { return statefile.Save(d.path(), d.progress) }

// catchUp discards the progress of an earlier boot, and waits for any apply command that still runs in this one.
func (d *Driver) catchUp(ctx context.Context) error {
	bootID, err := d.config.Root.BootID()
	if err != nil {
		return err
	}
	if bootID != d.progress.BootID {
		d.progress, d.last, d.outcome = progress{BootID: bootID}, bus.Check{}, nil
	}
	if d.outcome != nil {
		// Nobody waits for its failure any more, and the next grant tries again.
		_ = d.awaitApply(ctx)
	}
	if err := cmp.Or(ctx.Err(), d.progress.Process.Wait(ctx)); err != nil {
		return fmt.Errorf("cannot wait for the apply command: %w", err)
	}
	return nil
}

// Describe reads os-release.
func (d *Driver) Describe(context.Context) (bus.Host, error) { return d.config.Root.Describe(Name) }

// Check runs the check command, unless only the reboot is left to do.
func (d *Driver) Check(ctx context.Context) (bus.Check, error) {
	if err := d.catchUp(ctx); err != nil {
		return bus.Check{}, err
	}
	check, err := d.check(ctx)
	if err == nil {
		d.last = check
	}
	return check, err
}

func (d *Driver) check(ctx context.Context) (bus.Check, error) {
	c := d.config
	if d.progress.Applied {
		return c.Rebooter.Wanted("Updates are installed, and the host has not rebooted since"), nil
	}
	for _, words := range [][]string{c.Commands.Check, c.Commands.Stage, c.Commands.Apply} {
		if len(words) == 0 {
			continue
		}
		if err := c.Runner.Find(words[0]); err != nil {
			return bus.Check{Result: bus.CheckUnsupported, Message: "Cannot run the commands of agent.pools[].command: " + err.Error()}, nil
		}
	}
	result, err := c.Runner.Run(ctx, c.Commands.Check, c.Timeout)
	switch {
	case err != nil || result.Code != 0 && result.Code != ExitWanted:
		return bus.Check{}, fmt.Errorf("the check command failed: %w", cmp.Or(err, result.Err))
	case result.Code == ExitWanted:
		return c.Rebooter.Wanted(cmp.Or(result.FirstLine(), "The check command found an update")), nil
	case d.progress.Begun:
		return c.Rebooter.Wanted("Updates may be installed, and the host has not rebooted since"), nil
	}
	return bus.Check{Result: bus.CheckCurrent, Message: result.FirstLine()}, nil
}

// Stage checks first, so that the download goes by a fresh list.
func (d *Driver) Stage(ctx context.Context, _ string) error {
	check, err := d.Check(ctx)
	if err != nil {
		return err
	}
	if check.Result != bus.CheckWanted {
		return errors.New(cmp.Or(check.Message, "the host no longer has an update"))
	}
	if c := d.config; len(c.Commands.Stage) > 0 && !d.progress.Applied {
		if err := c.Runner.Succeed(ctx, c.Commands.Stage, c.Timeout); err != nil {
			return fmt.Errorf("the stage command failed: %w", err)
		}
	}
	d.progress.StagedFor = fingerprint(check)
	return d.save()
}

// Staged runs nothing. A download is out of date once a check says something new.
func (d *Driver) Staged(ctx context.Context, _ string) (bool, error) {
	if err := d.catchUp(ctx); err != nil {
		return false, err
	}
	return d.progress.Applied || d.last.Result == "" || fingerprint(d.last) == d.progress.StagedFor, nil
}

func fingerprint(check bus.Check) string { return fmt.Sprintf("%s %q", check.Result, check.Message) }

// Activate runs the apply command, which carries on if ctx ends: a package
// manager that is stopped half-way leaves a broken host.
func (d *Driver) Activate(ctx context.Context, _ string) error {
	if err := d.catchUp(ctx); err != nil || d.progress.Applied {
		return err
	}
	d.progress.Begun = true
	if err := d.save(); err != nil {
		return err
	}
	c := d.config
	var err error
	d.progress.Process, d.outcome, err = c.Runner.Detach(c.Commands.Apply, c.Timeout, filepath.Join(c.StateDir, "apply.log"))
	if err != nil {
		return fmt.Errorf("cannot start the apply command: %w", err)
	}
	return errors.Join(d.save(), d.awaitApply(ctx))
}

func (d *Driver) awaitApply(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-d.outcome:
		d.outcome = nil
		if err != nil {
			return fmt.Errorf("the apply command failed: %w", err)
		}
		d.progress.Applied = true
		return d.save()
	}
}

// Disarm cannot uninstall. It keeps pods away until the apply command has ended.
func (d *Driver) Disarm(ctx context.Context) error { return d.catchUp(ctx) }

// CanReboot says why the agent has no way to reboot.
func (d *Driver) CanReboot() error { return d.config.Rebooter.Usable() }

// Reboot asks the host to reboot.
func (d *Driver) Reboot(ctx context.Context) error { return d.config.Rebooter.Reboot(ctx) }
