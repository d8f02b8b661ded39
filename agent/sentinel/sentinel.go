// Package sentinel drives a host that patches itself, and leaves a file when
// it wants a reboot.
package sentinel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/bus"
)

// Name selects this driver.
const Name = "sentinel"

const (
	file      = "/var/run/reboot-required"
	maxOutput = 512
)

// Driver implements driver.Driver.
type Driver struct {
	Root hostfs.Root
	// RebootCommand is a program and its arguments. There is no default.
	RebootCommand []string
}

// Describe reads os-release.
func (d Driver) Describe(context.Context) (bus.Host, error) {
	release, err := d.Root.Release()
	if err != nil {
		return bus.Host{Driver: Name}, err
	}
	return bus.Host{
		Driver:  Name,
		OS:      cmp.Or(release.ID, "linux"),
		Variant: release.VariantID,
		Arch:    runtime.GOARCH,
		Version: cmp.Or(release.VersionID, release.BuildID, "unknown"),
	}, nil
}

// Check looks for the file. A reboot that could not be carried out is not
// wanted, so that no node is drained for it.
func (d Driver) Check(context.Context) (bus.Check, error) {
	wanted, err := d.Root.Exists(file)
	if err != nil {
		return bus.Check{}, fmt.Errorf("cannot look for %s: %w", file, err)
	}
	if !wanted {
		return bus.Check{Result: bus.CheckCurrent}, nil
	}
	if err := d.canReboot(); err != nil {
		return bus.Check{Result: bus.CheckUnsupported, Message: "The host asks for a reboot, but " + err.Error()}, nil
	}
	return bus.Check{Result: bus.CheckWanted, Message: file + " exists"}, nil
}

func (d Driver) canReboot() error {
	if len(d.RebootCommand) == 0 {
		return errors.New("the agent has no --reboot-command")
	}
	if _, err := exec.LookPath(d.RebootCommand[0]); err != nil {
		return fmt.Errorf("the agent cannot run its --reboot-command: %w", err)
	}
	return nil
}

// Stage has nothing to download. It confirms that a reboot is wanted.
func (d Driver) Stage(ctx context.Context, _ string) error {
	check, err := d.Check(ctx)
	if err == nil && check.Result != bus.CheckWanted {
		return errors.New(cmp.Or(check.Message, "the host no longer asks for a reboot"))
	}
	return err
}

// Staged reports whether a reboot is still wanted.
func (d Driver) Staged(ctx context.Context, _ string) (bool, error) {
	check, err := d.Check(ctx)
	return check.Result == bus.CheckWanted, err
}

// Activate confirms once more that a reboot is wanted.
func (d Driver) Activate(ctx context.Context, target string) error { return d.Stage(ctx, target) }

// Disarm has nothing to undo.
func (Driver) Disarm(context.Context) error { return nil }

// Reboot runs the command, until ctx ends.
func (d Driver) Reboot(ctx context.Context) error {
	if err := d.canReboot(); err != nil {
		return err
	}
	var output head
	command := exec.CommandContext(ctx, d.RebootCommand[0], d.RebootCommand[1:]...)
	command.Stdout, command.Stderr = &output, &output
	// A command may leave a child behind that holds its output open.
	command.WaitDelay = time.Second
	err := command.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	err = fmt.Errorf("cannot run %s: %w", d.RebootCommand[0], cmp.Or(ctx.Err(), err))
	if text := strings.TrimSpace(string(output)); text != "" {
		return fmt.Errorf("%w: %s", err, text)
	}
	return err
}

// head keeps the first maxOutput bytes that are written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxOutput-len(*h))]...)
	return len(p), nil
}
