package agent

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/refit-operator/refit/agent/bottlerocket"
	"github.com/refit-operator/refit/agent/driver"
	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/agent/sentinel"
)

// DriverAuto picks the driver from the host's os-release.
const DriverAuto = "auto"

// DefaultRebootRetryInterval is the default of Config.RebootRetryInterval.
const DefaultRebootRetryInterval = time.Minute

// Config mirrors the flags of refit-agent. The four paths are required.
type Config struct {
	BusDir    string
	TokenFile string
	// StateDir is the only place that the agent writes to.
	StateDir string
	HostRoot string

	// Driver is "bottlerocket", "sentinel", or by default DriverAuto.
	Driver string
	// RebootCommand is the sentinel driver's program and its arguments.
	RebootCommand []string
	// IgnoreWaves offers Bottlerocket releases before the host's wave opens.
	IgnoreWaves bool
	// CheckInterval defaults to what suits the driver.
	CheckInterval time.Duration
	// RebootRetryInterval is how long a host gets to go down before it is asked again.
	RebootRetryInterval time.Duration
	Log                 *slog.Logger
}

// complete validates the configuration and fills in its defaults.
func (c Config) complete() (Config, error) {
	switch {
	case c.BusDir == "":
		return c, errors.New("--bus-dir is required")
	case c.TokenFile == "":
		return c, errors.New("--token-file is required")
	case c.StateDir == "":
		return c, errors.New("--state-dir is required")
	case c.HostRoot == "":
		return c, errors.New("--host-root is required")
	case c.CheckInterval < 0:
		return c, errors.New("--check-interval cannot be negative")
	case c.RebootRetryInterval < 0:
		return c, errors.New("--reboot-retry-interval cannot be negative")
	}
	if c.Driver == "" || c.Driver == DriverAuto {
		release, err := hostfs.Root(c.HostRoot).Release()
		if err != nil {
			return c, fmt.Errorf("cannot choose a driver: %w", err)
		}
		c.Driver = sentinel.Name
		if release.ID == bottlerocket.Name {
			c.Driver = bottlerocket.Name
		}
	}
	switch c.Driver {
	case bottlerocket.Name:
		c.CheckInterval = cmp.Or(c.CheckInterval, 5*time.Minute)
	case sentinel.Name:
		c.CheckInterval = cmp.Or(c.CheckInterval, 2*time.Second)
	default:
		return c, fmt.Errorf("--driver must be %s, %s or %s, not %q", DriverAuto, bottlerocket.Name, sentinel.Name, c.Driver)
	}
	c.RebootRetryInterval = cmp.Or(c.RebootRetryInterval, DefaultRebootRetryInterval)
	c.Log = cmp.Or(c.Log, slog.Default())
	return c, nil
}

func (c Config) newDriver() (driver.Driver, error) {
	root := hostfs.Root(c.HostRoot)
	if c.Driver == bottlerocket.Name {
		return bottlerocket.New(bottlerocket.Config{Dial: root.Dial, StateDir: c.StateDir, IgnoreWaves: c.IgnoreWaves})
	}
	return sentinel.Driver{Root: root, RebootCommand: c.RebootCommand}, nil
}
