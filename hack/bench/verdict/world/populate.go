package world

import (
	"fmt"
	"slices"
	"time"
)

// populate builds a cluster that has run for days, and draws the release.
func (w *world) populate(noise Noise, size int) {
	d := newDice(w.Seed, "cluster")
	w.noise, w.record.Nodes = noise, size
	types, hasSpot, fill := pick(d, instanceTypeCounts), d.chance(spotClusters), d.share(usualFill)
	if d.chance(fullClusters) {
		fill = d.share(fullFill)
	}
	if w.Kind == InstanceType {
		types = max(types, 2)
	}
	for range d.count(daemonSetCount) {
		w.addWorkload(daemonSet, 0)
	}
	room := 0
	for i := range size {
		kind := oneOf(d, instanceTypes[:types])
		if i < types {
			kind = instanceTypes[i]
		}
		room += kind.room
		// Nodes are named at random, so that the first of each type is not the first by name.
		w.addNode(fmt.Sprintf("n%02d%03d", d.IntN(100), i), kind, d.chance(spotNodes) && hasSpot && i > 0, -7*day).original = true
	}
	services := 0
	for left := int(fill * float64(room)); left > 0; services++ {
		kind, replicas := pick(d, serviceKinds), d.count(pick(d, replicaCounts))
		if kind != deployment {
			replicas = min(replicas, 3)
		}
		replicas = min(replicas, left, 2*size)
		left -= replicas
		w.addWorkload(kind, replicas)
	}
	if d.chance(clustersWithJobs) || w.Kind == JobsOnly {
		for range min(1+services/servicesPerJob, maxCronJobs) {
			w.addWorkload(cronJob, 0)
		}
	}
	w.say("world", "%d nodes of %d types, %s, %.0f%% full, spot nodes: %t", size, types, noise.Name, 100*fill, hasSpot)
	w.drawRelease()
	w.startEverything()
	w.startEpisodes()
}

// startEverything puts each workload's pods in place as if they had started long ago.
func (w *world) startEverything() {
	for _, a := range w.workloads {
		w.reconcile(a)
	}
	// Pinned pods choose first, since their node is where they first ran.
	pods := w.unscheduled
	w.unscheduled = nil
	for _, first := range []bool{true, false} {
		for _, p := range pods {
			if p.workload.pinned == first {
				w.startLongAgo(p)
			}
		}
	}
	for _, a := range w.workloads {
		w.say("world", "%s", a)
		if a.controller == cronJob {
			w.after(a.dice.within(span{0, a.period}), func() { w.tick(a) })
		}
	}
}

func (w *world) startLongAgo(p *pod) {
	a, nodes := p.workload, w.nodes
	if a.pinned {
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool {
			return n.spot || slices.ContainsFunc(n.pods, func(other *pod) bool { return other.workload == a })
		})
	}
	n := w.bestNode(p, nodes)
	if n == nil {
		// There are too few nodes to pin this one.
		n = w.bestNode(p, w.nodes)
	} else if a.pinned {
		p.member.pin, p.pin = n, n
	}
	w.assign(p, n)
	n.images[p.revision] = true
	p.created = -a.dice.within(span{time.Hour, 5 * day}) - warmUp
	p.admitted = p.created
	p.state, p.started, p.hasRun, p.ready, p.readyChanged = running, p.created, true, true, p.created+a.startTime
	if crashed := w.now - a.dice.next(a.failsEach); !a.flapsOnly && crashed > p.created && crashed+a.startTime < w.now {
		p.last = &exit{started: p.created, finished: crashed, code: 1, reason: "Error"}
		p.restarts, p.started, p.readyChanged = 1+int32((crashed-p.created)/a.failsEach), crashed, crashed+a.startTime
	}
	w.publish(p)
	if a.broken {
		w.crash(p, causeBroken)
	} else {
		w.failSomeDay(p)
	}
}
