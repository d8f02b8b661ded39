package world

import (
	"cmp"
	"time"
)

const schedulingTakes = 200 * time.Millisecond

func (w *world) scheduleSoon() {
	if !w.scheduling && len(w.unscheduled) > 0 {
		w.scheduling = true
		w.after(schedulingTakes, w.schedule)
	}
}

func (w *world) schedule() {
	queue := w.unscheduled
	w.scheduling, w.unscheduled = false, nil
	for _, p := range queue {
		n := w.bestNode(p, w.nodes)
		if n == nil {
			if w.unscheduled = append(w.unscheduled, p); !p.unschedulable {
				p.unschedulable = true
				w.say("pod", "%s cannot be scheduled", p.name)
				w.publish(p)
			}
			continue
		}
		w.assign(p, n)
		w.say("pod", "%s is bound to %s", p.name, n)
		if n.up {
			w.admit(p)
		} else {
			w.publish(p)
		}
		w.strain(n)
	}
}

// bestNode has the fewest PreferNoSchedule taints, and of those nodes it is the emptiest. It is nil if none can take the pod.
func (w *world) bestNode(p *pod, nodes []*node) (best *node) {
	if p.workload.controller == daemonSet {
		return p.pin
	}
	ties := 0
	for _, n := range nodes {
		if n.closed || n.used >= n.room || p.pin != nil && p.pin != n {
			continue
		}
		order := -1
		if best != nil {
			order = cmp.Or(cmp.Compare(n.softTaints, best.softTaints), cmp.Compare(n.used*best.room, best.used*n.room))
		}
		if order < 0 {
			best, ties = n, 1
		} else if order == 0 {
			if ties++; w.placement.IntN(ties) == 0 {
				best = n
			}
		}
	}
	return best
}

func (w *world) assign(p *pod, n *node) {
	p.node, p.unschedulable, n.pods = n, false, append(n.pods, p)
	if p.takesRoom() {
		n.used++
	}
	if p.member != nil {
		p.member.lastNode, p.member.evicted = n, false
	}
}

func (w *world) freeRoom(n *node) {
	n.used--
	w.scheduleSoon()
}
