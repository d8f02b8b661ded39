package world

import "time"

// lastingCordon is longer than a drain may take, so that a drain that is under way at the end keeps no pod down.
const lastingCordon = 20 * time.Minute

// keptDown counts the pods without a node, and those that an operator withholds, that would run but for Refit's cordons.
// It also counts a pinned pod that lost its room to others after Refit evicted it.
func (w *world) keptDown() (down int) {
	cordoned := where(w.nodes, func(n *node) bool { return n.object.Spec.Unschedulable && w.now-n.cordoned >= lastingCordon })
	room := freeRoomOn(cordoned)
	place := func(name string, a *workload, only *node) {
		for _, n := range cordoned {
			if room[n] > 0 && (only == nil || only == n) && w.wouldRun(a, n) {
				w.say("measure", "%s is kept down by the cordon of %s", name, n)
				room[n]--
				down++
				return
			}
		}
	}
	for _, a := range w.workloads {
		for _, m := range a.members {
			if m.pod == nil && a.withholds(m) {
				place(m.name, a, m.lastNode)
			}
		}
	}
	for _, p := range w.unscheduled {
		if n := p.pin; n != nil && p.member.evicted && n.used >= n.room && w.now-p.created >= lastingCordon && w.wouldRun(p.workload, n) {
			w.say("measure", "%s is kept down, since it lost its room on %s after its eviction", p.name, n)
			down++
		} else {
			place(p.name, p.workload, p.pin)
		}
	}
	return down
}

// leftFailing counts the pods that are down because of the release, and that an old node could take. It leaves out those of Jobs.
func (w *world) leftFailing() (failing int) {
	room := 0
	for _, free := range freeRoomOn(where(w.nodes, func(n *node) bool { return !n.updated && !n.closed })) {
		room += free
	}
	for _, n := range w.nodes {
		for _, p := range n.pods {
			if failing < room && p.cause == causeRelease && !p.ready && !p.terminating && p.pin == nil && p.job == nil {
				w.say("measure", "%s is left failing on %s", p.name, n)
				failing++
			}
		}
	}
	return failing
}

func freeRoomOn(nodes []*node) map[*node]int {
	room := map[*node]int{}
	for _, n := range nodes {
		room[n] = n.room - n.used
	}
	return room
}
