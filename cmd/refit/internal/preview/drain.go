package preview

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// drained is how a drain turns out.
type drained struct {
	// blocked is why it is given up, or nil.
	blocked *v1.Cause
	// delay is how long it waits for pods.
	delay time.Duration
}

// obstacle says what the drainer, or the eviction API, would make of a pod.
func (w *world) obstacle(p *cluster.Pod) drained {
	d, budgets := w.drainFrom(w.in.Now), w.in.Budgets.Covering(p)
	block := func(delay time.Duration, reason v1.Reason, format string, args ...any) drained {
		return drained{&v1.Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}, delay}
	}
	var delay time.Duration
	if d.Finishing(p) {
		if d.Now = d.Now.Add(d.MustFinishTimeout); d.Finishing(p) {
			return block(d.MustFinishTimeout, v1.ReasonPodMustFinish, "Pod %s must finish, and the drain waits only %s for that", p.Key(), text.Duration(d.MustFinishTimeout))
		}
		if delay = p.ProtectedUntil.Sub(w.in.Now); !d.MustLeave(p) {
			return drained{delay: delay}
		}
	}
	switch obstacle := d.Obstacle(p, budgets); {
	case obstacle == drain.None:
		return drained{delay: delay}
	case obstacle == drain.OperatorDecides:
		w.note(p.Node, "Pod %s is protected by PodDisruptionBudget %s. Its operator decides when it may go, and is taken to allow that during the drain", p.Key(), budgets[0].Key())
		return drained{delay: delay}
	case obstacle == drain.Ownerless:
		return block(delay+d.Timeout, v1.ReasonOwnerlessPod, "Pod %s has no controller, and drain.evictOwnerless does not name it", p.Key())
	case d.DeletePastBudget.Match(p):
		return drained{delay: delay + d.Timeout}
	case obstacle == drain.ClosedBudget:
		return block(delay+d.Timeout, v1.ReasonDisruptionBudget, "PodDisruptionBudget %s allows no eviction of pod %s", budgets[0].Key(), p.Key())
	default:
		var names []string
		for _, b := range budgets {
			names = append(names, b.Key())
		}
		return block(delay+d.Timeout, v1.ReasonEvictionRefused, "Kubernetes evicts no pod that has several PodDisruptionBudgets, and pod %s has %s", p.Key(), text.List(names))
	}
}

// note tells of something in a node's drain that does not block it.
func (w *world) note(node, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	w.notes[node+" "+message] = DrainNote{Node: node, Message: message}
}

// obstacles joins what holds each pod. The reason is that of the longest wait, as must-finish pods come first in a drain.
func (w *world) obstacles(pods []*cluster.Pod) (all drained) {
	others := -1
	for _, p := range pods {
		one := w.obstacle(p)
		if one.blocked != nil {
			if others++; all.blocked == nil || one.delay > all.delay {
				all.blocked = one.blocked
			}
		}
		all.delay = max(all.delay, one.delay)
	}
	if others > 0 {
		all.blocked.Message += fmt.Sprintf(" (and %s)", text.Count(others, "more pod"))
	}
	return all
}

func (w *world) drainFrom(began time.Time) drain.Drain {
	return w.rules.Drain.At(w.namespace, began, w.in.Now)
}

// judge says how a node's drain turns out, without moving a pod.
func (w *world) judge(m *machine, began time.Time) drained {
	d := w.drainFrom(began)
	outcome := w.obstacles(d.Remaining(m.pods))
	if outcome.blocked != nil {
		return outcome
	}
	for _, p := range d.Leaving(m.pods) {
		if p.Pinned() {
			w.note(m.Name, "Pod %s has a fixed nodeName. It is evicted once, and its replacement stays on the node through the reboot", p.Key())
		}
	}
	if unused := w.unused[m.Name]; len(unused) > 0 {
		w.note(m.Name, "No pod on the node claims these attached volumes, so the reboot waits up to %s for them and then goes ahead: %s", text.Duration(d.VolumeWait()), text.List(unused))
		outcome.delay += d.VolumeWait()
	}
	return outcome
}

// drain moves a node's pods. A replacement that finds a node is ready at once.
func (w *world) drain(m *machine, began time.Time) drained {
	pods, outcome := w.drainFrom(began).Leaving(m.pods), w.judge(m, began)
	if outcome.blocked != nil {
		return outcome
	}
	for _, p := range pods {
		// An earlier pod that found no room may have used up their budget.
		late := w.obstacle(p)
		if outcome.delay = max(outcome.delay, late.delay); late.blocked != nil {
			late.blocked.Message += ", once another of its pods has nowhere to go"
			return late
		}
		w.evict(m, w.whole[p])
	}
	return outcome
}

func (w *world) evict(m *machine, p *pod) {
	m.remove(p)
	if p.Terminating() || p.Owner == cluster.OwnerNone {
		return
	}
	w.noteInterruption(p)
	p.recovers, p.ProtectedUntil, p.CreationTimestamp = p.Ready, nil, metav1.NewTime(w.in.Now.Add(time.Second))
	w.setReady(p, false)
	room, why := m, fits
	if !p.Pinned() {
		room, why = w.findRoom(p, m)
	}
	if room == nil && p.ToleratesCordon {
		// It goes straight back, and the reboot interrupts it.
		room = m
	}
	if why != fits {
		w.noteHomeless(p, m, why)
	}
	if p.Unschedulable = room == nil; p.Unschedulable {
		w.pending = append(w.pending, p)
		return
	}
	room.add(p)
	w.setReady(p, p.recovers)
}

// placePending gives the pods without a node another try.
func (w *world) placePending() {
	w.pending = slices.DeleteFunc(w.pending, func(p *pod) bool {
		room, _ := w.findRoom(p)
		if p.Unschedulable = room == nil; room != nil {
			room.add(p)
			w.setReady(p, p.recovers)
		}
		return room != nil
	})
}

// setReady keeps the status of the pod's budgets in step.
func (w *world) setReady(p *pod, ready bool) {
	if p.Ready == ready {
		return
	}
	p.Ready = ready
	for _, b := range w.in.Budgets.Covering(p.Pod) {
		if ready {
			b.Allowed++
		} else {
			b.Allowed--
		}
	}
}

func (w *world) noteInterruption(p *pod) {
	if _, noted := w.single[p.Workload]; noted || p.Owner != cluster.OwnerService {
		return
	}
	if !slices.ContainsFunc(w.byWorkload[p.Workload], func(other *cluster.Pod) bool { return other != p.Pod && other.Active() }) {
		w.single[p.Workload] = SingleReplica{Workload: cluster.DescribeWorkload(p.Workload), Pod: p.Key(), Node: p.home}
	}
}

func (w *world) noteHomeless(p *pod, m *machine, why fit) {
	if _, noted := w.homeless[p.Key()]; !noted {
		w.homeless[p.Key()] = HomelessPod{Pod: p.Key(), Node: m.Name, Message: misfits[why]}
	}
}
