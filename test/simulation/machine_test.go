package simulation

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/agent"
	"github.com/refit-operator/refit/agent/driver"
	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab/memhost"
)

const (
	askAgainAfter     = time.Minute
	flushTime         = 5 * time.Millisecond
	longestActivation = 90 * time.Second
)

var (
	releases = []string{"1.2.0", "1.1.0", "1.0.0"}
	errHost  = errors.New("the host fails")
)

// sickness is what is wrong with a host.
type sickness int

const (
	healthy sickness = iota
	checkFails
	stageFails
	activateFails
	diskFull
	ignoresReboot
	neverReturns
	fallsBack
	returnsNotReady
	losesDaemon
	sicknesses
)

// machine is a host. It is the production agent's Machine and Driver.
type machine struct {
	w         *world
	node      bus.Node
	versioned bool
	// packages is nil for a host with images.
	packages *memhost.Packages
	// labels are those with which its kubelet registers.
	labels map[string]string
	// etcdReadyAt is when the static pod of a machine that runsEtcd is ready again.
	runsEtcd    bool
	etcdReadyAt time.Time
	// boots has the current boot last.
	boots                []*boot
	up, gone, cutOff     bool
	sickness             sickness
	staged, armed        string
	wantsReboot, checked bool
	disk                 agent.Record
	agent                *agentProcess
	// forgotArming means that the agent lost its state since, and so cannot tell its activation from an admin's.
	forgotArming bool
	retried      bool
	nodeHistory
}

type boot struct {
	id, version string
	began       time.Time
	// ready and daemonRan say what Kubernetes has shown of this boot.
	ready, daemonRan bool
	// daemonReplaced is when its DaemonSet pod took the place of an earlier boot's or host's.
	daemonReplaced time.Time
	// endedFor is the grant for which the host went down.
	endedFor string
}

func (m *machine) boot() *boot { return m.boots[len(m.boots)-1] }

// rebootGrant is the grant of the agent's last answer. A rollback numbers its further tries.
func (m *machine) rebootGrant() string {
	grant, _, _ := strings.Cut(m.disk.Reboot.Grant, ".")
	return grant
}

func (w *world) addMachine(name string) {
	m := &machine{w: w, node: bus.Node{Name: name}, versioned: w.chance(w.fleet.versioned), wantsReboot: true}
	m.labels = map[string]string{"pool": pick(&w.clock, "a", "b"), corev1.LabelTopologyZone: pick(&w.clock, "x", "y", "z")}
	if w.uses(nodeLabels) && w.chance(30) {
		m.labels[duringLabel] = "no"
	}
	// A control-plane node is known by its role, by its etcd pod, or by both.
	if number, _ := strconv.Atoi(name[1:]); number <= w.fleet.controlPlane {
		if m.runsEtcd = w.chance(80); !m.runsEtcd || w.chance(80) {
			m.labels[pick(&w.clock, controlPlaneRoles...)] = ""
		}
	}
	w.machines = append(w.machines, m)
	m.boots, m.up = []*boot{{id: w.newID("b"), version: "1.0.0", began: w.now, ready: true}}, true
	if w.fleet.packages {
		m.installPackages()
	}
	m.register()
	m.startAgent()
}

func (m *machine) powerOff() {
	m.w.logf("%s goes down", m.node.Name)
	m.up = false
	m.stopAgent()
	last := m.boot()
	m.w.after(40*time.Second, func() {
		if m.boot() == last {
			m.reportNode(false)
		}
	})
	if m.sickness != neverReturns {
		m.w.after(m.w.between(5*time.Second, 60*time.Second), m.powerOn)
	}
}

func (m *machine) powerOn() {
	if m.up || m.gone {
		return
	}
	next := &boot{id: m.w.newID("b"), version: m.boot().version, began: m.w.now}
	if m.armed != "" && m.sickness != fallsBack {
		next.version = m.armed
	}
	if m.packages != nil {
		m.packages.Boot(m.sickness != fallsBack)
		next.version = m.packages.Installed(runtimePackage)
	}
	m.etcdReadyAt = later(m.etcdReadyAt, m.w.now.Add(m.w.between(0, 15*time.Second)))
	m.w.logf("%s boots as %s on %s", m.node.Name, next.id, next.version)
	m.boots, m.up, m.staged, m.armed, m.wantsReboot = append(m.boots, next), true, "", "", false
	m.w.after(m.w.between(time.Second, 5*time.Second), m.startAgent)
	m.w.after(m.w.between(time.Second, 5*time.Second), func() {
		if m.up {
			m.reportNode(m.sickness != returnsNotReady)
		}
	})
}

func (*machine) PackageLock() string           { return "" }
func (m *machine) Uptime() time.Duration       { return time.Second + m.w.now.Sub(m.boot().began) }
func (m *machine) BootID() (string, error)     { return m.boot().id, nil }
func (m *machine) Load() (agent.Record, error) { return m.disk, nil }

func (m *machine) Save(record agent.Record) error {
	if m.sickness == diskFull {
		return errHost
	}
	m.disk = record
	return nil
}

func (m *machine) Describe(context.Context) (bus.Host, error) {
	if m.versioned {
		return bus.Host{Driver: "bottlerocket", Versioned: true, Variant: "k8s", Arch: "x86_64", Version: m.boot().version}, nil
	}
	return bus.Host{Driver: "sentinel", Version: "12"}, nil
}

func (m *machine) Check(context.Context) (bus.Check, error) {
	if m.sickness == checkFails {
		return bus.Check{}, errHost
	}
	m.checked = true
	check, newest := bus.Check{Result: bus.CheckCurrent}, m.w.api.newest
	if m.versioned {
		check.Offered, check.Choice = releases[slices.Index(releases, newest):], newest
		m.w.history.noteOffers(check.Offered, m.w.now)
	}
	if m.outdated() {
		check.Result = bus.CheckWanted
	}
	return check, nil
}

func (m *machine) outdated() bool {
	return m.versioned && m.boot().version != m.w.api.newest || !m.versioned && m.wantsReboot
}

// slowWork is slow work of the host's, which goes on even if the agent gives up on it.
func (m *machine) slowWork(most time.Duration, failsWith sickness) error {
	if m.w.sleep(m.w.between(10*time.Millisecond, most)); m.sickness == failsWith {
		return errHost
	}
	return nil
}

func (m *machine) Stage(_ context.Context, target string) error {
	err := m.slowWork(5*time.Second, stageFails)
	if err == nil {
		m.staged = target
	}
	return err
}

func (m *machine) Staged(_ context.Context, target string) (bool, error) {
	return m.versioned && m.staged == target || !m.versioned && m.wantsReboot, nil
}

func (m *machine) Activate(_ context.Context, target string) error {
	if m.staged != target {
		return errHost
	}
	m.armed, m.forgotArming = target, false
	return m.slowWork(pick(&m.w.clock, time.Second, time.Second, longestActivation), activateFails)
}

func (m *machine) Disarm(context.Context) error {
	m.armed = ""
	return nil
}

func (m *machine) CanReboot() error { return nil }

func (m *machine) Reboot(context.Context) error {
	m.w.checkReboot(m)
	m.aboutToAsk = ""
	if m.sickness != ignoresReboot {
		m.w.tally.reboots++
		m.boot().endedFor = m.rebootGrant()
		m.powerOff()
	}
	return nil
}

// agentProcess runs the production Core, and is its Link.
type agentProcess struct {
	process
	m    *machine
	core *agent.Core
	// node is what its token says.
	node  bus.Node
	ctx   context.Context
	stop  context.CancelFunc
	timer alarm
}

func (m *machine) startAgent() {
	if m.agent != nil || !m.up {
		return
	}
	config := agent.Config{Log: silent, CheckInterval: 2 * time.Minute, RebootRetryInterval: askAgainAfter}
	var hostDriver driver.Driver = m
	if m.packages != nil {
		hostDriver = packageMachine{m.packages, m}
	}
	core, err := agent.NewCore(config, m, hostDriver, rand.NewPCG(m.w.random.Uint64(), 0))
	if err != nil {
		m.w.after(time.Minute, m.startAgent)
		return
	}
	a := &agentProcess{m: m, core: core, node: m.node}
	a.ctx, a.stop = context.WithCancel(context.Background())
	a.timer, m.agent = alarm{owner: &a.process, ring: a.advance}, a
	core.Begin(a.ctx, a)
	a.advance()
}

func (m *machine) stopAgent() {
	if m.agent != nil {
		m.agent.dead = true
		m.agent.stop()
		m.agent = nil
	}
}

// reconnect also takes up the token of a Node that was created again.
func (m *machine) reconnect() {
	if a := m.agent; a != nil {
		a.node = m.node
		a.core.LinkChanged(a.ctx)
		a.advance()
	}
}

func (a *agentProcess) advance() {
	start, wake := a.core.Advance(a.ctx)
	a.m.w.set(&a.timer, wake-a.m.Uptime())
	if start != nil {
		a.m.w.spawn(&a.process, func() {
			if conclude := start(); !a.dead {
				a.core.Conclude(a.ctx, conclude)
				a.advance()
			}
		})
	}
}

func (a *agentProcess) Node() bus.Node { return a.node }

func (a *agentProcess) PublishState(state bus.State) error {
	if a.m.cutOff {
		return bus.ErrDisconnected
	}
	// The build stamps this, and a seed must not depend on the build.
	state.AgentVersion = ""
	return a.m.w.publishState(a.node, state)
}

func (a *agentProcess) PublishEvent(_ bus.Topic, event bus.Event) error {
	a.m.w.logf("agent of %s: %s", a.node.Name, event.Message)
	return nil
}

// Flush is the agent's last moment before it asks the host, and so a good one to die in.
func (a *agentProcess) Flush(context.Context) error {
	a.m.aboutToAsk = a.m.rebootGrant()
	if a.m.w.suffers(agentCrashes, 15) {
		a.m.w.after(0, a.m.crashAgent)
	}
	a.m.w.sleep(flushTime)
	return nil
}

func (m *machine) crashAgent() {
	m.w.logf("the agent of %s dies", m.node.Name)
	m.stopAgent()
	m.w.after(m.w.outage(), m.startAgent)
}
