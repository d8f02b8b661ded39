package planner

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// An experiment takes many steps. For those, this file lets a world play the drainer, the
// scheduler and the kubelet by itself. It never drains or reboots: a test that sees one start has found a fault.

// A fate says how a pod of some age fares on its node. It returns nil for a pod that is ready.
type fate func(pod *cluster.Pod, updated bool, age time.Duration) func(*cluster.Pod)

// onUpdated makes a workload's pods fail on updated nodes only.
func onUpdated(workload string, how func(*cluster.Pod)) fate {
	return func(pod *cluster.Pod, updated bool, _ time.Duration) func(*cluster.Pod) {
		if updated && pod.Labels["app"] == workload {
			return how
		}
		return nil
	}
}

func allWell(*cluster.Pod, bool, time.Duration) func(*cluster.Pod) { return nil }

// condemn lets web crash on updated nodes until the policy halts.
func (w *world) condemn() *world {
	w.t.Helper()
	return w.run(2*time.Minute, onUpdated("web", crashing)).expectCondition(v1.PolicyHalted, "True/BadRelease")
}

// run plays for so long, or until the policy halts on a bad release or a node begins to reboot.
func (w *world) run(d time.Duration, fares fate) *world {
	w.t.Helper()
	for end := w.Now.Add(d); w.Now.Before(end); w.after(max(time.Second, d/200)) {
		if w.Ledger.Policies[0].Halt != nil || slices.ContainsFunc(w.Ledger.Grants, func(g v1.Grant) bool { return g.Step == v1.StepReboot }) {
			break
		}
		w.tick(fares)
	}
	return w
}

func (w *world) tick(fares fate) *world {
	for _, task := range w.last.Tasks {
		w.perform(task)
	}
	for _, pod := range w.pods {
		if pod.Node == "" && !pod.SchedulingDelayed {
			pod.Node, pod.ReadyChanged = w.preferredNode(), w.Now
		}
		if pod.Node == "" || pod.Finished {
			continue
		}
		wasReady, agent := pod.Ready, w.agent(pod.Node)
		pod.Ready, pod.Crashing, pod.CannotStart = true, false, false
		if how := fares(pod, agent.Check.Result == bus.CheckCurrent, w.Now.Sub(pod.CreationTimestamp.Time)); how != nil {
			how(pod)
		}
		if pod.Ready != wasReady {
			pod.ReadyChanged, pod.WasReady = w.Now, wasReady
		}
	}
	return w
}

func (w *world) perform(task Task) {
	node := w.node(task.Node.Name)
	switch task.Step {
	case bus.StepMark:
		*node = *nodestate.Idle(node, *task.Mark)
	case bus.StepEvict:
		for _, pod := range w.pods {
			if slices.Contains(task.Evict.Pods, string(pod.UID)) {
				w.evicted = append(w.evicted, *pod)
				w.recreate(pod)
			}
		}
	case bus.StepDrain:
		if task.Drain.Quarantine {
			w.cordon(node.Name)
		}
	case bus.StepRestore:
		node.Spec.Unschedulable = false
		delete(node.Annotations, v1.GrantAnnotation)
		fallthrough
	case bus.StepSettle:
		w.Results[task.Ticket] = bus.Result{Ticket: task.Ticket, Outcome: bus.OutcomeDone}
	}
}

func (w *world) recreate(pod *cluster.Pod) {
	pod.Name = pod.Labels["app"] + "-" + w.NewID()
	pod.UID, pod.CreationTimestamp = types.UID(pod.Name), metav1.NewTime(w.Now.Add(w.apiClockAhead))
	pod.Node, pod.Ready, pod.WasReady, pod.Crashing, pod.CannotStart, pod.LastCrash, pod.Restarts = "", false, false, false, false, time.Time{}, 0
}

// preferredNode is the first by name of those with the fewest taints.
func (w *world) preferredNode() (best string) {
	fewest := 0
	for _, node := range w.Nodes {
		if taints := len(node.Spec.Taints); !node.Spec.Unschedulable && (best == "" || cmp.Or(taints-fewest, cmp.Compare(node.Name, best)) < 0) {
			best, fewest = node.Name, taints
		}
	}
	return best
}
