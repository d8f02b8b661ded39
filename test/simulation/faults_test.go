package simulation

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/agent"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const longestCalm = 10 * time.Minute

// lastingFault can occur at any time until the faults end.
type lastingFault string

const (
	drops           lastingFault = "drops"
	repeats         lastingFault = "repeats"
	delays          lastingFault = "delays"
	laggingCaches   lastingFault = "lagging caches"
	silentWatches   lastingFault = "silent watches"
	failingRequests lastingFault = "failing requests"
	freezes         lastingFault = "freezes"
	agentCrashes    lastingFault = "agents die as they reboot"
	blockedNode     lastingFault = "a blocked node"
	badRelease      lastingFault = "a bad release"
	sickHost        lastingFault = "a sick host"
	syncs           lastingFault = "regular syncs"
	onCall          lastingFault = "a person on call"
)

var lastingFaults = []lastingFault{
	drops, repeats, delays, laggingCaches, silentWatches, failingRequests, freezes, agentCrashes, blockedNode, badRelease, sickHost, syncs, onCall,
}

// injectedFault happens at one moment. One that concerns a node hits m.
type injectedFault struct {
	name string
	do   func(w *world, m *machine)
}

// faultMix is what a seed has enabled. A few faults at a time get a run further than all at once.
type faultMix struct {
	active bool
	// An incident is calm, with no fault but its own, until Refit has barred the release, or now and then only suspects it.
	incident, calm bool
	length         time.Duration
	ended          time.Time
	lasting        []lastingFault
	injected       []injectedFault
	// afterLedgerWrite is the chance in percent that a fault is injected soon after a write of the ledger.
	afterLedgerWrite, injectionsLeft int
	badRelease                       string
	reversedPods                     bool
	schedulerDelay                   time.Duration
}

func (f *faultMix) has(c lastingFault) bool { return slices.Contains(f.lasting, c) }

func (f *faultMix) cachesLag() bool { return f.has(laggingCaches) || f.has(silentWatches) }

func (w *world) suffers(c lastingFault, percent int) bool {
	return w.faults.active && !w.faults.calm && w.faults.has(c) && w.chance(percent)
}

func (w *world) chooseFaults() {
	c, share := &w.clock, pick(&w.clock, 10, 25, 50)
	w.faults = faultMix{
		lasting:          filter(lastingFaults, func(lastingFault) bool { return w.chance(share + 10) }),
		injected:         filter(injectedFaults(), func(injectedFault) bool { return w.chance(share) }),
		length:           w.between(time.Minute, 10*time.Minute),
		afterLedgerWrite: pick(c, 10, 30, 60), injectionsLeft: pick(c, 3, 6, 12),
		reversedPods: w.chance(50), schedulerDelay: pick(c, 10*time.Millisecond, time.Second, 2*time.Second, 4*time.Second),
	}
	if w.faults.has(badRelease) {
		w.faults.badRelease = "1.1.0"
	}
}

// stageIncident brings together what chance alone seldom does: a bad release, the time to prove it bad, a person who answers, and syncs.
func (w *world) stageIncident() {
	w.fleet.nodes, w.fleet.versioned = max(w.fleet.nodes, 3), 100
	w.faults.lasting = append(filter(w.faults.lasting, func(f lastingFault) bool {
		return !slices.Contains([]lastingFault{sickHost, blockedNode, badRelease, syncs, onCall}, f)
	}), badRelease, syncs, onCall)
	w.features = append(filter(w.features, func(f feature) bool {
		return !slices.Contains([]feature{deniedVersion, schedules, frozen, oldRequests}, f)
	}), oldRequests)
	if w.chance(40) && !w.uses(approval) {
		w.features = append(w.features, approval)
	}
	w.faults.incident, w.faults.calm, w.faults.badRelease, w.faults.length = true, true, "1.1.0", w.between(4*time.Minute, 8*time.Minute)
}

// stageUrgentPatch has a person who cannot wait for the schedule.
func (w *world) stageUrgentPatch() {
	w.fleet.versioned, w.faults.length = 100, w.between(4*time.Minute, 10*time.Minute)
	w.faults.lasting, w.features = append(w.faults.lasting, onCall), append(w.features, minAge, frozen)
}

// stageFailedInstall is for hosts with packages, on which chance alone seldom fails an install.
func (w *world) stageFailedInstall() {
	w.machines[0].sickness, w.history.hostWasSick = activateFails, true
}

func (w *world) startFaults() {
	w.faults.active = true
	if w.faults.has(syncs) {
		w.keepSyncing(pick(&w.clock, 10*time.Second, time.Minute, 3*time.Minute))
	}
	if w.faults.has(onCall) {
		w.beOnCall()
	}
	if w.faults.has(sickHost) {
		w.machines[0].makeSick()
	}
	if w.faults.calm {
		w.after(longestCalm, w.endCalm)
	} else {
		w.scheduleFaults()
	}
}

func (w *world) endCalm() {
	if w.faults.calm {
		w.faults.calm = false
		w.scheduleFaults()
	}
}

func (w *world) scheduleFaults() {
	for range 2 {
		w.after(w.between(0, w.faults.length), w.inject)
	}
	w.after(w.faults.length, w.endFaults)
}

func (w *world) injectSoon(percent int) {
	if w.faults.active && w.chance(percent) {
		w.after(w.between(0, pick(&w.clock, 30*time.Millisecond, 3*time.Second, 20*time.Second)), w.inject)
	}
}

func (w *world) inject() {
	if !w.faults.active || w.faults.calm || len(w.faults.injected) == 0 || w.faults.injectionsLeft == 0 {
		return
	}
	victims := w.living()
	if busy := filter(victims, func(m *machine) bool { return w.grantOf(m) != nil }); len(busy) > 0 && w.chance(75) {
		victims = busy
	}
	w.faults.injectionsLeft--
	w.injectNow(pick(&w.clock, w.faults.injected...), pick(&w.clock, victims...))
}

func (w *world) injectNow(s injectedFault, m *machine) {
	w.logf("FAULT %s (%s)", s.name, m.node.Name)
	w.tally.faults++
	w.disturb(0)
	s.do(w, m)
}

func (w *world) living() []*machine {
	return filter(w.machines, func(m *machine) bool { return !m.gone })
}

func (w *world) outage() time.Duration {
	return w.disturb(w.between(time.Second, pick(&w.clock, 5*time.Second, time.Minute, 15*time.Minute)))
}

func (m *machine) makeSick() {
	m.w.history.hostWasSick = true
	m.sickness = sickness(1 + m.w.random.IntN(int(sicknesses)-1))
	m.w.logf("%s has host fault %d", m.node.Name, m.sickness)
}

func (m *machine) destroy() {
	m.unregister()
	m.gone, m.up = true, false
	m.stopAgent()
}

func injectedFaults() []injectedFault {
	faults := append(adminFaults(),
		injectedFault{"the bus is wiped", func(w *world, _ *machine) { w.wipeBus() }},
		injectedFault{"a scheduler dies", func(w *world, _ *machine) {
			if len(w.schedulers) > 0 {
				w.stopScheduler(pick(&w.clock, w.schedulers...))
				w.after(w.outage(), w.startScheduler)
			}
		}},
		injectedFault{"a second scheduler leads", func(w *world, _ *machine) {
			if len(w.schedulers) == 1 {
				w.startScheduler()
			}
		}},
		injectedFault{"a worker dies", func(w *world, _ *machine) {
			if len(w.workers) > 0 {
				w.stopWorker(pick(&w.clock, w.workers...), w.outage())
			}
		}},
		injectedFault{"an agent dies", func(_ *world, m *machine) { m.crashAgent() }},
		injectedFault{"an agent loses its state", func(_ *world, m *machine) {
			m.crashAgent()
			m.disk, m.forgotArming = agent.Record{}, m.armed != ""
			m.overrule()
		}},
		injectedFault{"an agent is cut off", func(w *world, m *machine) {
			m.cutOff = true
			w.after(w.outage(), func() { m.cutOff = false; m.reconnect() })
		}},
		injectedFault{"a host becomes sick", func(_ *world, m *machine) { m.makeSick() }},
		injectedFault{"the power fails", func(_ *world, m *machine) {
			if m.up {
				m.powerOff()
			}
		}},
		injectedFault{"a node flaps", func(w *world, m *machine) {
			if last := m.boot(); m.up && last.ready {
				// A node that is not Ready after its own reboot is a sick host, for all that Refit can tell.
				w.history.hostWasSick = w.history.hostWasSick || w.grantOf(m) != nil
				m.reportNode(false)
				w.after(w.outage(), func() {
					if m.up && m.boot() == last {
						m.reportNode(true)
					}
				})
			}
		}},
		injectedFault{"an etcd member is not ready", func(w *world, _ *machine) {
			if members := filter(w.living(), func(m *machine) bool { return m.runsEtcd }); len(members) > 0 {
				pick(&w.clock, members...).etcdReadyAt, w.history.hostWasSick = w.now.Add(w.between(10*time.Second, 3*time.Minute)), true
				w.reconcileSoon()
			}
		}},
		injectedFault{"a release appears", func(w *world, _ *machine) { w.api.newest = releases[0] }},
		injectedFault{"a node joins", func(w *world, _ *machine) {
			if len(w.living()) < min(max(5, w.fleet.nodes+1), largestFleet) {
				w.addMachine("n" + strconv.Itoa(len(w.machines)+1))
			}
		}},
		injectedFault{"a node is deleted", func(w *world, m *machine) {
			if len(w.living()) > 3 {
				m.destroy()
			}
		}},
		injectedFault{"a new host takes a node's name", func(w *world, m *machine) {
			m.destroy()
			w.addMachine(m.node.Name)
		}},
		injectedFault{"a kubelet registers again", func(w *world, m *machine) {
			if m.up {
				m.unregister()
				m.register()
				w.after(w.between(0, time.Minute), m.reconnect)
			}
		}},
		injectedFault{"a pod is bound past any cordon", func(w *world, m *machine) {
			w.createPod(oneOffJob, w.newID("job-"), m.node.Name)
		}},
		injectedFault{"a StatefulSet's pod is deleted", func(w *world, _ *machine) {
			if pod := w.api.pods.get("db-0"); pod != nil && pod.DeletionTimestamp == nil {
				w.terminate(pod, pod.GracePeriod)
			}
		}},
		injectedFault{"someone taints a node", func(_ *world, m *machine) {
			m.editNode(admin, func(n *corev1.Node) {
				n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: m.w.newID("example.com/t"), Effect: corev1.TaintEffectPreferNoSchedule})
			})
		}},
	)
	return append(faults, ledgerFaults()...)
}

func ledgerFaults() []injectedFault {
	return []injectedFault{
		{"the ledger is deleted", func(w *world, _ *machine) {
			w.noteLedgerLoss(&v1.UpdateLedgerSpec{})
			w.api.ledgers.remove(v1.LedgerName)
		}},
		{"an older ledger is restored", func(w *world, _ *machine) {
			if len(w.api.backups) > 0 {
				backup := pick(&w.clock, w.api.backups...).DeepCopy()
				w.noteLedgerLoss(&backup.Spec)
				w.api.ledgers.put(w, backup)
			}
		}},
	}
}
