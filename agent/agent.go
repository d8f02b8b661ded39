// Package agent is the part of Refit that runs on each node. It reports the
// host's state on the bus, and stages and reboots when the scheduler says so.
//
// One goroutine owns all state and never waits for the host: it hands the
// driver one job at a time. What a command leads to is decided in decide.go,
// without I/O.
package agent

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/refit-operator/refit/agent/driver"
	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/agent/internal/probe"
	"github.com/refit-operator/refit/agent/internal/statefile"
	"github.com/refit-operator/refit/bus"
)

const (
	// bootPollInterval is the longest that the loop sleeps.
	bootPollInterval = time.Second
	describeTimeout  = 2 * time.Second
)

// link is the agent's side of the bus.
type link interface {
	Node() bus.Node
	PublishState(bus.State) error
	PublishEvent(bus.Topic, bus.Event) error
	Flush(context.Context) error
}

type agent struct {
	config Config
	log    *slog.Logger
	root   hostfs.Root
	driver driver.Driver
	link   link
	uptime func() time.Duration
	probes []probe.Probe

	record record
	boot   boot
	job    *job // nil while the driver is idle
	// probing is nil while no probes run.
	probing chan probeRun
	// logged is the last error of each kind, which is not logged again.
	logged map[string]string
}

// boot is what the agent knows in memory about the current boot. Times are
// uptimes, so the zero value means at once.
type boot struct {
	host   bus.Host
	check  bus.Check
	stage  bus.Stage
	echo   string
	nonces nonces
	probes []bus.Probe
	// toProbe is the latest command that waits for the probes to start.
	toProbe *bus.Command
	// activated is the grant for which this process has armed the host.
	activated string
	// disarmError is why the last try left the host armed.
	disarmError string

	// published is the last state, less what changes each time.
	published bus.State

	publishAt, checkAt, verifyAt    time.Duration
	restageAt, activateAt, disarmAt time.Duration

	checkFailures, stageFailures, disarmFailures backOff
	// failedTarget is the target that stageFailures counts.
	failedTarget string
}

// Run runs an agent until ctx ends. It fails only at the start.
func Run(ctx context.Context, config Config) error {
	config, err := config.complete()
	if err != nil {
		return err
	}
	hostDriver, err := config.newDriver()
	if err != nil {
		return err
	}
	a, err := newAgent(config, hostDriver)
	if err != nil {
		return err
	}
	changed := make(chan struct{}, 1)
	client, err := bus.Connect(ctx, bus.Options{
		Dir: config.BusDir, TokenFile: config.TokenFile, Role: bus.RoleAgent, Log: config.Log,
		OnChange: func() {
			select {
			case changed <- struct{}{}:
			default:
			}
		},
	})
	if err != nil {
		return err
	}
	defer client.Close()
	a.link = client

	commands := make(chan bus.Command)
	var receiver sync.WaitGroup
	receiver.Go(func() {
		err = client.ReceiveCommands(ctx, func(command bus.Command) {
			select {
			case commands <- command:
			case <-ctx.Done():
			}
		})
	})
	a.run(ctx, commands, changed)
	receiver.Wait()
	return err
}

func newAgent(config Config, hostDriver driver.Driver) (*agent, error) {
	a := &agent{
		config: config, log: config.Log, root: hostfs.Root(config.HostRoot),
		driver: hostDriver, uptime: uptime, logged: map[string]string{},
	}
	var err error
	if a.probes, err = config.newProbes(); err != nil {
		return nil, err
	}
	bootID, err := a.root.BootID()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(config.StateDir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the state directory: %w", err)
	}
	stored, err := statefile.Load[record](a.recordPath())
	if err != nil {
		return nil, err
	}
	a.record = stored.inBoot(bootID)
	// An agent that cannot store an answer should fail now, not after a drain.
	return a, statefile.Save(a.recordPath(), a.record)
}

func (a *agent) recordPath() string { return filepath.Join(a.config.StateDir, "agent.json") }

func (a *agent) run(ctx context.Context, commands <-chan bus.Command, linkChanged <-chan struct{}) {
	a.enterBoot(ctx)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		now := a.uptime()
		a.expire()
		a.dispatch(ctx)
		a.startProbes(ctx)
		a.publish()
		timer.Reset(a.nextWake(now) - a.uptime())

		select {
		case <-ctx.Done():
		case <-timer.C:
			a.followBoot(ctx)
		case <-linkChanged:
			a.followBoot(ctx)
			a.boot.publishAt = 0
		case command := <-commands:
			if a.followBoot(ctx) {
				a.handle(command)
			}
		case run := <-a.probing:
			a.followBoot(ctx)
			a.finishProbes(ctx, run)
		case conclude := <-a.job.finished():
			a.followBoot(ctx)
			finished := a.job
			a.job = nil
			finished.cancel()
			if !finished.dropped && ctx.Err() == nil {
				conclude()
			}
		}
	}
	if a.probing != nil {
		<-a.probing
	}
	if a.job != nil {
		<-a.job.finished()
		a.job.cancel()
	}
}

// nextWake returns the first deadline after now. Earlier ones wait for the job.
func (a *agent) nextWake(now time.Duration) time.Duration {
	wake := now + bootPollInterval
	b := &a.boot
	for _, at := range []time.Duration{b.publishAt, b.checkAt, b.verifyAt, b.restageAt, b.disarmAt, a.askAgainAt()} {
		if at > now {
			wake = min(wake, at)
		}
	}
	return wake
}

// followBoot starts afresh if the boot ID has changed, and reports whether it
// could be read.
func (a *agent) followBoot(ctx context.Context) bool {
	bootID, err := a.root.BootID()
	if a.failed("Cannot tell which boot this is", err) {
		return false
	}
	if bootID != a.record.BootID {
		a.record = a.record.inBoot(bootID)
		a.job.outliveBoot()
		a.enterBoot(ctx)
	}
	return true
}

// enterBoot reads the host's version, so that the first state carries it.
func (a *agent) enterBoot(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	// The first check describes the host again, and reports any failure.
	host, _ := a.driver.Describe(ctx)
	a.boot = boot{host: host, check: bus.Check{Result: bus.CheckPending}, stage: a.record.Staged}
	a.log.Info("Watching the host", "node", a.link.Node().Name, "driver", host.Driver, "version", host.Version, "bootID", a.record.BootID)
}

func (a *agent) facts() facts {
	return facts{
		nodeUID: a.link.Node().UID, uptime: a.uptime(), record: a.record,
		nonces: a.boot.nonces, host: a.boot.host, check: a.boot.check, stage: a.boot.stage,
	}
}

func (a *agent) handle(command bus.Command) {
	f := a.facts()
	if command.Plain {
		f.cannotReboot = a.driver.CanReboot()
	}
	d := decide(f, command)
	if d.ignored != "" {
		a.log.Debug("Not obeying a command", "action", clean(string(command.Action)), "grant", clean(command.Grant), "why", d.ignored)
	}
	if a.store(d.record) != nil {
		return
	}
	if d.stage.Phase != "" {
		a.boot.stage = d.stage
	}
	if d.publish && command.Action == bus.ActionReport {
		a.report(command)
	} else if d.publish {
		a.boot.publishAt = 0
	}
}

// expire ends what has run out of time.
func (a *agent) expire() {
	// If this fails, so does counting an attempt, and the host is not asked.
	_ = a.store(expired(a.facts()))
	if a.boot.stage.Phase == bus.StageFailed && a.uptime() >= a.boot.restageAt {
		a.boot.stage = bus.Stage{}
	}
}

// store is the only way in which a record changes within a boot.
func (a *agent) store(next record) error {
	if next.equal(a.record) {
		return nil
	}
	if err := statefile.Save(a.recordPath(), next); a.failed("Cannot store the agent's record", err) {
		return err
	}
	before := a.record
	a.record = next
	if grant := next.Reboot.Grant; next.hasRefused(grant) && !before.hasRefused(grant) {
		a.announce(bus.Event{Reason: "RebootRefused", Message: next.Reboot.Message, Grant: grant, Warning: true})
	}
	if !next.mustDisarm() {
		a.boot.disarmAt, a.boot.disarmFailures, a.boot.disarmError = 0, 0, ""
	}
	return nil
}
