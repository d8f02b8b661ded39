package simulation

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/agent"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// condition is a fault that lasts for the whole storm.
type condition string

const (
	drops           condition = "drops"
	repeats         condition = "repeats"
	delays          condition = "delays"
	laggingCaches   condition = "lagging caches"
	failingRequests condition = "failing requests"
	freezes         condition = "freezes"
	agentCrashes    condition = "agents die as they reboot"
	blockedNode     condition = "a blocked node"
	badRelease      condition = "a bad release"
	sickHost        condition = "a sick host"
)

var conditions = []condition{drops, repeats, delays, laggingCaches, failingRequests, freezes, agentCrashes, blockedNode, badRelease, sickHost}

// strike is a fault that comes at one moment. Those about a node hit m.
type strike struct {
	name string
	do   func(w *world, m *machine)
}

// weather is what a seed has enabled. Few faults at a time reach deeper than all at once.
type weather struct {
	storming   bool
	conditions []condition
	strikes    []strike
	// aim is the chance in percent that a strike follows a write of the ledger.
	aim, strikesLeft int
	nodes, versioned int
	badRelease       string
	reversed         bool
	schedulerPause   time.Duration
}

func (s *weather) has(c condition) bool { return slices.Contains(s.conditions, c) }

func (w *world) suffers(c condition, percent int) bool {
	return w.weather.storming && w.weather.has(c) && w.chance(percent)
}

func (w *world) chooseWeather() {
	c, share := &w.clock, pick(&w.clock, 10, 25, 50)
	w.weather = weather{
		conditions: filter(conditions, func(condition) bool { return w.chance(share + 10) }),
		strikes:    filter(strikes(), func(strike) bool { return w.chance(share) }),
		aim:        pick(c, 10, 30, 60), strikesLeft: pick(c, 3, 6, 12),
		nodes: pick(c, 1, 2, 2, 2, 3, 3, 3, 4), versioned: pick(c, 0, 50, 100, 100),
		reversed: w.chance(50), schedulerPause: pick(c, 10*time.Millisecond, time.Second, 2*time.Second, 4*time.Second),
	}
	if w.weather.has(badRelease) {
		w.weather.badRelease = "1.1.0"
	}
	w.logf("%d nodes, with %q", w.weather.nodes, w.weather.conditions)
}

func (w *world) startStorm() {
	w.weather.storming = true
	length := w.between(time.Minute, 10*time.Minute)
	if w.weather.has(sickHost) {
		w.machines[0].sicken()
	}
	for range 2 {
		w.after(w.between(0, length), w.strike)
	}
	w.after(length, w.endStorm)
}

func (w *world) strikeSoon(percent int) {
	if w.weather.storming && w.chance(percent) {
		w.after(w.between(0, pick(&w.clock, 30*time.Millisecond, 3*time.Second, 20*time.Second)), w.strike)
	}
}

func (w *world) strike() {
	if !w.weather.storming || len(w.weather.strikes) == 0 || w.weather.strikesLeft == 0 {
		return
	}
	victims := w.living()
	if busy := filter(victims, func(m *machine) bool { return w.grantOf(m) != nil }); len(busy) > 0 && w.chance(75) {
		victims = busy
	}
	s, m := pick(&w.clock, w.weather.strikes...), pick(&w.clock, victims...)
	w.logf("FAULT %s (%s)", s.name, m.node.Name)
	w.tally.faults++
	w.weather.strikesLeft--
	s.do(w, m)
}

func (w *world) living() []*machine {
	return filter(w.machines, func(m *machine) bool { return !m.gone })
}

func (w *world) outage() time.Duration {
	return w.between(time.Second, pick(&w.clock, 5*time.Second, time.Minute, 15*time.Minute))
}

func (m *machine) sicken() {
	m.ailment = ailment(1 + m.w.random.IntN(int(ailments)-1))
	m.w.logf("%s has ailment %d", m.node.Name, m.ailment)
}

func (m *machine) destroy() {
	m.unregister()
	m.gone, m.up = true, false
	m.stopAgent()
}

func strikes() []strike {
	return append(adminStrikes(),
		strike{"the bus is wiped", func(w *world, _ *machine) { w.wipeBus() }},
		strike{"a scheduler dies", func(w *world, _ *machine) {
			if len(w.schedulers) > 0 {
				w.stopScheduler(pick(&w.clock, w.schedulers...))
				w.after(w.outage(), w.startScheduler)
			}
		}},
		strike{"a second scheduler leads", func(w *world, _ *machine) {
			if len(w.schedulers) == 1 {
				w.startScheduler()
			}
		}},
		strike{"a worker dies", func(w *world, _ *machine) {
			if len(w.workers) > 0 {
				p := pick(&w.clock, w.workers...)
				p.dead, w.workers = true, filter(w.workers, func(other *workerProcess) bool { return other != p })
				w.after(w.outage(), func() { w.startWorker(p.role) })
			}
		}},
		strike{"an agent dies", func(_ *world, m *machine) { m.crashAgent() }},
		strike{"an agent loses its state", func(_ *world, m *machine) {
			m.crashAgent()
			m.disk, m.forgotArming = agent.Record{}, m.armed != ""
			m.overrule()
		}},
		strike{"an agent is cut off", func(w *world, m *machine) {
			m.cutOff = true
			w.after(w.outage(), func() { m.cutOff = false; m.reconnect() })
		}},
		strike{"a host sickens", func(_ *world, m *machine) { m.sicken() }},
		strike{"the power fails", func(_ *world, m *machine) {
			if m.up {
				m.powerOff()
			}
		}},
		strike{"a node flaps", func(w *world, m *machine) {
			if last := m.boot(); m.up && last.ready {
				m.reportNode(false)
				w.after(w.outage(), func() {
					if m.up && m.boot() == last {
						m.reportNode(true)
					}
				})
			}
		}},
		strike{"a release appears", func(w *world, _ *machine) { w.api.newest = releases[0] }},
		strike{"a node joins", func(w *world, _ *machine) {
			if len(w.living()) < 5 {
				w.addMachine("n" + strconv.Itoa(len(w.machines)+1))
			}
		}},
		strike{"a node is deleted", func(w *world, m *machine) {
			if len(w.living()) > 3 {
				m.destroy()
			}
		}},
		strike{"a new host takes a node's name", func(w *world, m *machine) {
			m.destroy()
			w.addMachine(m.node.Name)
		}},
		strike{"a kubelet registers again", func(w *world, m *machine) {
			if m.up {
				m.unregister()
				m.register()
				w.after(w.between(0, time.Minute), m.reconnect)
			}
		}},
		strike{"a pod is bound past any cordon", func(w *world, m *machine) {
			w.createPod(w.newID("job-"), m.node.Name, cluster.OwnerJob, "Job/apps/once")
		}},
		strike{"a StatefulSet's pod is deleted", func(w *world, _ *machine) {
			if pod := w.api.pods.get("db-0"); pod != nil && pod.DeletionTimestamp == nil {
				w.terminate(pod)
			}
		}},
		strike{"someone taints a node", func(_ *world, m *machine) {
			m.editNode(admin, func(n *corev1.Node) {
				n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: m.w.newID("example.com/t"), Effect: corev1.TaintEffectPreferNoSchedule})
			})
		}},
		strike{"the ledger is deleted", func(w *world, _ *machine) {
			w.noteLedgerLoss(nil)
			w.api.ledgers.remove(w, v1.LedgerName)
		}},
		strike{"an older ledger is restored", func(w *world, _ *machine) {
			if len(w.api.backups) > 0 {
				backup := pick(&w.clock, w.api.backups...).DeepCopy()
				w.noteLedgerLoss(backup.Spec.Grants)
				w.api.ledgers.put(w, backup)
			}
		}},
	)
}
