package hostexec

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/refit-operator/refit/bus"
)

// RebootTimeout is how long a reboot command may run.
const RebootTimeout = time.Minute

// The real-time signals, as glibc and so systemd number them.
const sigRTMin, sigRTMax = 34, 64

// Rebooter reboots by a command or a signal. Its zero value cannot reboot.
type Rebooter struct {
	Runner  Runner
	Command []string
	// Signal is sent to PID 1, through Kill.
	Signal syscall.Signal
	Kill   func(pid int, signal syscall.Signal) error
	// Init names PID 1.
	Init func() string
}

// ParseSignal reads a name such as SIGRTMIN+5 or SIGINT, or a number.
func ParseSignal(text string) (syscall.Signal, error) {
	name := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(text)), "SIG")
	if signal := unix.SignalNum("SIG" + name); signal != 0 {
		return signal, nil
	}
	var base uint64
	if offset, found := strings.CutPrefix(name, "RTMIN+"); found {
		base, name = sigRTMin, offset
	}
	number, err := strconv.ParseUint(name, 10, 8)
	if number += base; err != nil || number < 1 || number > sigRTMax {
		return 0, fmt.Errorf("it must be a name such as SIGRTMIN+5, or a number from 1 to %d", sigRTMax)
	}
	return syscall.Signal(number), nil
}

// Wanted is the check result for a host that needs a reboot. It is Unsupported if the agent cannot
// reboot, so that the node is not drained in vain.
func (r Rebooter) Wanted(message string) bus.Check {
	if err := r.Usable(); err != nil {
		return bus.Check{Result: bus.CheckUnsupported, Message: "The host asks for a reboot, but " + err.Error()}
	}
	return bus.Check{Result: bus.CheckWanted, Message: message}
}

// Usable returns why a reboot cannot work, or nil.
func (r Rebooter) Usable() error {
	switch {
	case r.Signal != 0 && os.Getpid() == 1:
		return errors.New("--reboot-signal needs a pod with hostPID")
	case r.Signal >= sigRTMin && r.Init() != "systemd":
		return fmt.Errorf("only systemd reboots on that signal, and the host's PID 1 is %q: set agent.pools[].rebootCommand", r.Init())
	case r.Signal != 0:
		return nil
	case len(r.Command) == 0:
		return errors.New("the agent has no --reboot-command or --reboot-signal")
	}
	if err := r.Runner.Find(r.Command[0]); err != nil {
		return fmt.Errorf("the agent cannot run its --reboot-command: %w; set agent.pools[].rebootCommand", err)
	}
	return nil
}

// Reboot asks the host to reboot.
func (r Rebooter) Reboot(ctx context.Context) error {
	if err := r.Usable(); err != nil {
		return err
	}
	if r.Signal != 0 {
		if err := r.Kill(1, r.Signal); err != nil {
			return fmt.Errorf("cannot send signal %d to PID 1: %w", r.Signal, err)
		}
		return nil
	}
	// Otherwise systemctl skips the firmware if a kernel is loaded, or even keeps the kernel and its boot ID.
	r.Runner.env = []string{"SYSTEMCTL_SKIP_AUTO_KEXEC=1", "SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT=1"}
	if err := r.Runner.Succeed(ctx, r.Command, RebootTimeout); err != nil {
		return fmt.Errorf("cannot run %s: %w", r.Command[0], err)
	}
	return nil
}
