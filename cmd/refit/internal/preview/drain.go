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

// spareNode stands for any node that an autoscaler adds.
const spareNode = "(spare)"

// drainResult is how a drain turns out.
type drainResult struct {
	// blocked is why the drain would time out, or nil if it would finish.
	blocked *v1.Cause
	// delay is how long it waits for pods.
	delay time.Duration
}

// obstacle predicts whether one pod delays or blocks a drain. It puts drain.Obstacle into words, and
// adds the time.
func (m *model) obstacle(p *cluster.Pod) drainResult {
	d, budgets := m.drainOf(m.named[p.Node], m.in.Now), m.in.Budgets.Covering(p)
	d.SurgeIsOver = !m.surges(m.whole[p])
	block := func(delay time.Duration, reason v1.Reason, format string, args ...any) drainResult {
		return drainResult{&v1.Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}, delay}
	}
	var delay time.Duration
	if d.Finishing(p) {
		if d.Now = d.Now.Add(d.MustFinishTimeout); d.Finishing(p) {
			return block(d.MustFinishTimeout, v1.ReasonPodMustFinish, "Pod %s must finish, and the drain waits only %s for that", p.Key(), text.Duration(d.MustFinishTimeout))
		}
		if delay = p.ProtectedUntil.Sub(m.in.Now); !d.MustLeave(p) {
			return drainResult{delay: delay}
		}
	}
	switch obstacle := d.Obstacle(p, budgets); {
	case obstacle == drain.None:
		return drainResult{delay: delay}
	case obstacle == drain.OperatorDecides:
		m.note(p.Node, "Pod %s is protected by PodDisruptionBudget %s. Its operator decides when it may go, and is assumed to allow that during the drain", p.Key(), budgets[0].Key())
		return drainResult{delay: delay}
	case obstacle == drain.Ownerless:
		return block(delay+d.Timeout, v1.ReasonOwnerlessPod, "Pod %s has no controller, and drain.evictOwnerless does not name it", p.Key())
	case d.DeletePastBudget.Match(p):
		return drainResult{delay: delay + d.Timeout}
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

// note records something about a node's drain that does not block it.
func (m *model) note(node, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	m.named[node].run.notes[node+" "+message] = DrainNote{Node: node, Message: message}
}

// obstacles combines the results of all pods. It reports the cause with the longest wait, since a
// drain first waits for the pods that must finish.
func (m *model) obstacles(pods []*cluster.Pod) (all drainResult) {
	others := -1
	for _, p := range pods {
		one := m.obstacle(p)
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

func (m *model) drainOf(n *modelNode, began time.Time) drain.Drain {
	return n.run.rules.Drain.At(m.namespace, began, m.in.Now)
}

// surges reports whether a pod has a ready replacement before its eviction, and notes why not if its policy asks for one.
func (m *model) surges(p *pod) bool {
	n := m.named[p.Node]
	if !m.drainOf(n, m.in.Now).Surges(p.Pod) {
		return false
	}
	why := m.cannotSurge.Of(p.Pod, m.namespace)
	if why == "" && !m.getsSpareRoom(n, p) {
		next := p.requirements.next
		if destination, _ := m.findNode(p, n); destination == nil {
			why = "that would fit on no other node"
		}
		p.requirements.next = next
	}
	if why != "" {
		m.note(n.Name, "Pod %s gets no replacement before its eviction, since %s", p.Key(), why)
	}
	return why == ""
}

// getsSpareRoom reports whether an autoscaler is asked for a node on which the pod could run.
func (m *model) getsSpareRoom(n *modelNode, p *pod) bool {
	return n.run.rules.Drain.SpareRoom.Namespace != "" && !p.Pinned() && !slices.ContainsFunc(m.volumesOf(p), func(v *volume) bool { return v.host != "" })
}

// predictDrain says how a node's drain turns out, without moving a pod.
func (m *model) predictDrain(n *modelNode, began time.Time) drainResult {
	d := m.drainOf(n, began)
	outcome := m.obstacles(d.Remaining(n.pods))
	if outcome.blocked != nil {
		return outcome
	}
	for _, p := range d.Leaving(n.pods) {
		if p.Pinned() {
			m.note(n.Name, "Pod %s has a fixed nodeName. It is evicted once, and its replacement stays on the node through the reboot", p.Key())
		}
	}
	if unused := m.unused[n.Name]; len(unused) > 0 {
		m.note(n.Name, "No pod on the node claims these attached volumes, so the reboot waits up to %s for them and then goes ahead: %s", text.Duration(d.VolumeWait()), text.List(unused))
		outcome.delay += d.VolumeWait()
	}
	return outcome
}

// drain moves a node's pods. A replacement that finds a node is ready at once.
func (m *model) drain(n *modelNode, began time.Time) drainResult {
	pods, outcome := m.drainOf(n, began).Leaving(n.pods), m.predictDrain(n, began)
	if outcome.blocked != nil {
		return outcome
	}
	for _, p := range pods {
		// An evicted pod that could not be scheduled may have used up this pod's PodDisruptionBudget.
		late := m.obstacle(p)
		if outcome.delay = max(outcome.delay, late.delay); late.blocked != nil {
			late.blocked.Message += ", because an earlier evicted pod of that budget fits on no other node"
			return late
		}
		m.evict(n, m.whole[p])
	}
	return outcome
}

func (m *model) evict(n *modelNode, p *pod) {
	if p.Terminating() || p.Owner == cluster.OwnerNone {
		n.remove(p)
		return
	}
	m.noteInterruption(n, p)
	n.remove(p)
	p.recovers, p.ProtectedUntil, p.CreationTimestamp = p.Ready, nil, metav1.NewTime(m.in.Now.Add(time.Second))
	m.setReady(p, false)
	destination, why := n, fits
	if !p.Pinned() {
		destination, why = m.findNode(p, n)
	}
	if destination == nil && m.getsSpareRoom(n, p) {
		// The new node needs no update, so the model can do without it.
		p.Node = spareNode
		m.setReady(p, p.recovers)
		return
	}
	if destination == nil && p.ToleratesCordon {
		// It goes straight back, and the reboot interrupts it.
		destination = n
	}
	if why != fits {
		m.noteUnschedulable(p, n, why)
	}
	if p.Unschedulable = destination == nil; p.Unschedulable {
		m.pending = append(m.pending, p)
		return
	}
	destination.add(p)
	m.setReady(p, p.recovers)
}

// placePending gives the pods without a node another try.
func (m *model) placePending() {
	m.pending = slices.DeleteFunc(m.pending, func(p *pod) bool {
		destination, _ := m.findNode(p)
		if p.Unschedulable = destination == nil; destination != nil {
			destination.add(p)
			m.setReady(p, p.recovers)
		}
		return destination != nil
	})
}

// setReady keeps the status of the pod's budgets in step.
func (m *model) setReady(p *pod, ready bool) {
	if p.Ready == ready {
		return
	}
	p.Ready, p.ReadyChanged = ready, m.in.Now
	for _, b := range m.in.Budgets.Covering(p.Pod) {
		if ready {
			b.Allowed++
		} else {
			b.Allowed--
		}
	}
}

func (m *model) noteInterruption(n *modelNode, p *pod) {
	if _, noted := n.run.single[p.Workload]; noted || p.Owner != cluster.OwnerService || m.surges(p) {
		return
	}
	if !slices.ContainsFunc(m.byWorkload[p.Workload], func(other *cluster.Pod) bool { return other != p.Pod && other.Active() }) {
		n.run.single[p.Workload] = SingleReplica{Workload: cluster.DescribeWorkload(p.Workload), Pod: p.Key(), Node: p.originalNode}
	}
}

func (m *model) noteUnschedulable(p *pod, n *modelNode, why fit) {
	if _, noted := n.run.unschedulable[p.Key()]; !noted {
		n.run.unschedulable[p.Key()] = UnschedulablePod{Pod: p.Key(), Node: n.Name, Message: unschedulableMessages[why]}
	}
}
