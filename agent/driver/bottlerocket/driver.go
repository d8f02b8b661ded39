// Package bottlerocket updates and reboots a Bottlerocket host through its API socket. It may change
// the host's update settings for a while, and keeps one file in the state directory to restore them.
package bottlerocket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/agent/internal/statefile"
	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/version"
)

// Name selects this driver. It is also the ID in Bottlerocket's os-release.
const Name = "bottlerocket"

const socket = "run/api.sock"

// Config is what the driver needs.
type Config struct {
	// Dial connects to a socket, given its path below the host's root.
	Dial     func(ctx context.Context, path string) (net.Conn, error)
	StateDir string
	// IgnoreWaves offers releases before this host's wave opens.
	IgnoreWaves bool
	// SettleTime is how long settings usually take to reach the updater. The
	// default is 2s.
	SettleTime time.Duration
}

// storedState is what a restarted agent needs to know, and cannot learn from the host.
type storedState struct {
	// Override is set while the host's settings may hold a change of ours.
	Override *override `json:"override,omitempty"`
	// Written is the version that the other partition is known to hold.
	Written string `json:"written,omitempty"`
}

// Driver implements driver.Driver.
type Driver struct {
	config      Config
	path        string
	storedState storedState
}

// New returns a driver that carries on from its file in the state directory.
func New(config Config) (*Driver, error) {
	config.SettleTime = cmp.Or(config.SettleTime, 2*time.Second)
	path := filepath.Join(config.StateDir, "bottlerocket.json")
	stored, err := statefile.Load[storedState](path)
	if err != nil {
		return nil, err
	}
	return &Driver{config: config, path: path, storedState: stored}, nil
}

func (d *Driver) save(next storedState) error {
	if err := statefile.Save(d.path, next); err != nil {
		return err
	}
	d.storedState = next
	return nil
}

func (d *Driver) noteWritten(version string) error {
	if version == d.storedState.Written {
		return nil
	}
	return d.save(storedState{Override: d.storedState.Override, Written: version})
}

func (d *Driver) hasStaged(s status, target string) bool {
	return target != "" && s.label() == target && d.storedState.Written == target
}

// Describe uses the one route that never waits for the update lock.
func (d *Driver) Describe(ctx context.Context) (bus.Host, error) {
	release, err := get[struct {
		Variant string `json:"variant_id"`
		Version string `json:"version_id"`
		Arch    string `json:"arch"`
	}](ctx, d, "/os")
	if err == nil && release.Version == "" {
		err = errors.New("the host's answer to GET /os has no version_id")
	}
	return bus.Host{
		Driver: Name, Versioned: true, OS: Name, Variant: release.Variant, Arch: release.Arch, Version: release.Version,
	}, err
}

// Check refreshes the host's list of releases.
func (d *Driver) Check(ctx context.Context) (bus.Check, error) {
	host, err := d.Describe(ctx)
	if err != nil {
		return bus.Check{}, err
	}
	owners, err := d.ownersSettings(ctx)
	if err != nil {
		return bus.Check{}, err
	}
	var current status
	change := d.overrideFor(owners, "")
	err = d.withOverride(ctx, change, func() (err error) {
		// Nothing shows when ignore-waves has reached the updater.
		if change.Ours.ignoresWaves() {
			if sleep(ctx, d.config.SettleTime); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		current, err = d.refreshUntil(ctx, func(s status) bool { return s.follows(owners.lock(), host.Version) })
		return err
	})
	if err != nil {
		return bus.Check{}, err
	}
	check := bus.Check{Result: bus.CheckCurrent, Offered: current.Available, Choice: current.Chosen.Version, Lock: owners.lock()}
	switch current.State {
	case stateStaged:
		check.Image = bus.ImageStaged
	case stateReady:
		check.Image = bus.ImageActivated
	}
	if check.Choice != "" {
		check.Result = bus.CheckWanted
	} else if check.Lock != "" && check.Lock != host.Version {
		check.Message = "The host is locked to " + check.Lock + ", which it is not offered"
	}
	return check, nil
}

// Stage leaves the target on the other partition, and the host not armed.
func (d *Driver) Stage(ctx context.Context, target string) error {
	if !version.Valid(target) {
		return fmt.Errorf("%q is not a Bottlerocket version, such as 1.31.0", target)
	}
	owners, err := d.ownersSettings(ctx)
	if err != nil {
		return err
	}
	if err := d.adoptActivated(ctx, target); err != nil {
		return err
	}
	if err := d.Disarm(ctx); err != nil {
		return err
	}
	if staged, err := d.Staged(ctx, target); staged || err != nil {
		return err
	}
	change := d.overrideFor(owners, target)
	return d.withOverride(ctx, change, func() error { return d.download(ctx, target, change) })
}

// adoptActivated takes over an image that someone else activated. That erased the output which proves
// its version. But the host activates only a complete image, and its label is wrong only if the host
// has since chosen another version, so it is enough that the host still chooses the target.
func (d *Driver) adoptActivated(ctx context.Context, target string) error {
	current, err := d.status(ctx)
	if err != nil || current.State != stateReady || current.label() != target || d.storedState.Written != "" {
		return err
	}
	if current, err = d.run(ctx, refresh); err != nil || current.Chosen.Version != target {
		return err
	}
	return d.noteWritten(target)
}

func (d *Driver) download(ctx context.Context, target string, change override) error {
	offered := func(s status) bool { return slices.Contains(s.Available, target) }
	current, err := d.refreshUntil(ctx, func(s status) bool {
		return s.Chosen.Version == target || !offered(s) && !change.Ours.ignoresWaves()
	})
	switch {
	case err != nil:
		return err
	case !offered(current):
		return fmt.Errorf("the host is not offered %s: it is not in the repository, or this host's wave has not opened", target)
	case current.Chosen.Version != target:
		return fmt.Errorf("the host does not choose %s, though locked to it", target)
	}
	if err := d.noteWritten(""); err != nil {
		return err
	}
	if current, err = d.run(ctx, prepare); err != nil {
		return err
	}
	if !d.hasStaged(current, target) {
		return fmt.Errorf("the host did not write %s, and said: %s", target, strings.TrimSpace(current.Last.Stderr))
	}
	return nil
}

// Staged reports whether the other partition is known to hold the target.
func (d *Driver) Staged(ctx context.Context, target string) (bool, error) {
	current, err := d.status(ctx)
	return err == nil && d.hasStaged(current, target), err
}

// Activate arms the host.
func (d *Driver) Activate(ctx context.Context, target string) error {
	// Settings outlive the reboot, and the state directory might not.
	if err := d.restore(ctx); err != nil {
		return err
	}
	current, err := d.status(ctx)
	if err == nil && d.hasStaged(current, target) && current.State != stateReady {
		if current, err = d.run(ctx, activate); err != nil && ctx.Err() == nil {
			// The image may be the cause, so the next Stage writes it again.
			return errors.Join(err, d.noteWritten(""))
		}
	}
	if err == nil && !d.hasStaged(current, target) {
		return fmt.Errorf("the host no longer has %s staged", target)
	}
	return err
}

// Disarm makes the running partition the next to boot. Like Activate, it needs
// the repository.
func (d *Driver) Disarm(ctx context.Context) error {
	current, err := d.status(ctx)
	if err == nil && current.State == stateReady {
		_, err = d.run(ctx, deactivate)
	}
	return err
}

// CanReboot returns nil: the API always offers a reboot.
func (*Driver) CanReboot() error { return nil }

// Reboot asks the host to reboot at once.
func (d *Driver) Reboot(ctx context.Context) error {
	_, err := d.call(ctx, http.MethodPost, "/actions/reboot", nil)
	return err
}
