package simulation

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
)

const appLabel = "app"

// Each application has a namespace of its own name, and that name as its appLabel.
const (
	webApp      = "web"
	databaseApp = "db"
	// cacheApp is what drain.podSelector leaves out.
	cacheApp = "cache"
	// stuckApp has pods that stay Terminating for minutes.
	stuckApp = "stuck"
	// storageApp is what drain.evictLast names.
	storageApp = "storage"
	// lockedApp has a disruption budget that allows no eviction until the faults end.
	lockedApp = "locked"
	// batchApp has the Jobs that must finish.
	batchApp = "batch"
	// debugApp has the pod without an owner.
	debugApp = "debug"
	// soloApp has one replica, and a disruption budget that wants one pod ready. drain.surge names it.
	soloApp = "solo"
)

const ownerlessPod = "ownerless"

// workload makes pods. Those that have replicas also replace them.
type workload struct {
	name, app           string
	owner               cluster.Owner
	replicas            int
	stateful, protected bool
}

var (
	daemonSet = &workload{name: "DaemonSet/cni/cni", app: "cni", owner: cluster.OwnerDaemonSet}
	etcd      = &workload{name: cluster.ControlPlane, app: "etcd", owner: cluster.OwnerKubelet}
	batchJob  = &workload{name: "Job/batch/batch", app: batchApp, owner: cluster.OwnerJob}
	oneOffJob = &workload{name: "Job/once/once", app: "once", owner: cluster.OwnerJob}
	noOwner   = &workload{app: debugApp, owner: cluster.OwnerNone}
)

func deployment(app string, replicas int, protected bool) *workload {
	return &workload{name: "Deployment/" + app + "/" + app, app: app, owner: cluster.OwnerService, replicas: replicas, protected: protected}
}

func (w *world) workload(name string) *workload {
	if i := slices.IndexFunc(w.workloads, func(l *workload) bool { return l.name == name }); i >= 0 {
		return w.workloads[i]
	}
	return nil
}

func (w *world) addWorkloads() {
	// The only node of a cluster could never drain under a disruption budget.
	room := w.fleet.nodes > 1
	w.workloads = []*workload{
		deployment(webApp, 2+w.fleet.nodes/5, room && w.chance(70)),
		{name: "StatefulSet/db/db", app: databaseApp, owner: cluster.OwnerService, replicas: 1 + w.random.IntN(2), stateful: true, protected: room && w.chance(30)},
	}
	addFor := func(f feature, l *workload) {
		if w.uses(f) {
			w.workloads = append(w.workloads, l)
		}
	}
	addFor(podSelector, deployment(cacheApp, 2, false))
	addFor(stuckPods, deployment(stuckApp, 1, false))
	addFor(evictLast, deployment(storageApp, 2, false))
	addFor(deletePastBudget, deployment(lockedApp, 1, room))
	addFor(surge, deployment(soloApp, 1, room))
	if w.fleet.nodes > 2 && (w.faults.has(blockedNode) || w.uses(evictOwnerless)) {
		w.createPod(noOwner, ownerlessPod, pick(&w.clock, w.machines...).node.Name)
	}
	if w.uses(mustFinish) {
		w.after(w.between(0, 15*time.Second), w.runBatchJob)
	}
}

// runBatchJob starts a pod that finishes within minutes, and then the next, until the faults end.
func (w *world) runBatchJob() {
	name := w.newID("batch-")
	w.createPod(batchJob, name, "")
	w.after(w.between(30*time.Second, 4*time.Minute), func() {
		if pod := w.api.pods.get(name); pod != nil {
			w.removePod(pod)
		}
		if w.faults.active {
			w.runBatchJob()
		}
	})
}

func (w *world) podsOn(node string) []*cluster.Pod {
	return filter(w.api.pods.objects, func(pod *cluster.Pod) bool { return pod.Node == node })
}

func (w *world) createPod(of *workload, name, node string) {
	pod := &cluster.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: of.app, Name: name, UID: types.UID(w.newID("p")), CreationTimestamp: w.stamp(), Labels: map[string]string{appLabel: of.app},
		},
		Node: node, Owner: of.owner, Workload: of.name, Revision: "1", GracePeriod: 10 * time.Second,
	}
	if of.stateful && w.uses(volumes) {
		pod.Claims = []string{name}
	}
	w.history.bound[pod.UID] = w.now
	w.api.pods.put(w, pod)
	w.reconcileSoon()
}

func (w *world) editPod(pod *cluster.Pod, edit func(*cluster.Pod)) {
	next := *pod
	if edit(&next); next.Ready != pod.Ready || next.Node != pod.Node {
		next.ReadyChanged, next.WasReady = w.stamp().Time, pod.Ready && !next.Ready
	}
	w.api.pods.put(w, &next)
	w.reconcileSoon()
}

// terminate tells a pod to stop. Its deletion timestamp is the end of its grace period.
func (w *world) terminate(pod *cluster.Pod, grace time.Duration) {
	w.editPod(pod, func(p *cluster.Pod) { p.DeletionTimestamp, p.Ready = new(metav1.NewTime(w.stamp().Add(grace))), false })
}

// stopsAt is when a terminating pod's containers are gone. Most stop at once.
func (w *world) stopsAt(pod *cluster.Pod) time.Time {
	switch {
	case pod.Namespace == stuckApp && w.faults.active:
		return pod.DeletionTimestamp.Add(3 * time.Minute)
	case pod.Namespace == databaseApp && w.uses(gracePeriod):
		return pod.DeletionTimestamp.Time
	default:
		return w.now
	}
}

// removePod also detaches the pod's volume, which may take minutes until the faults end.
func (w *world) removePod(pod *cluster.Pod) {
	w.api.pods.remove(pod.Name)
	w.reconcileSoon()
	if pod.Claims != nil {
		longest := 10 * time.Second
		if w.faults.active && w.chance(40) {
			longest = 3 * time.Minute
		}
		w.after(w.between(time.Second, longest), func() { w.api.attachments.remove(string(pod.UID)) })
	}
}

// spare is how many more pods a workload's disruption budget lets go.
func (w *world) spare(l *workload) int {
	spare := 1 - l.replicas
	if l.app == lockedApp && w.faults.active || l.app == soloApp {
		spare--
	}
	for _, pod := range w.api.pods.objects {
		if pod.Workload == l.name && pod.Ready {
			spare++
		}
	}
	return spare
}

func (w *world) evictable(pod *cluster.Pod) bool {
	l := w.workload(pod.Workload)
	return l == nil || !l.protected || w.spare(l) > 0 || !pod.Ready && w.spare(l) == 0
}

func (w *world) reconcileSoon() { w.set(&w.controller, w.between(500*time.Millisecond, 4*time.Second)) }

// reconcile is one round of the kubelets, kube-scheduler and the controllers.
func (w *world) reconcile() {
	for _, pod := range w.api.pods.objects {
		if pod.Node != "" && !pod.Finished {
			w.runPod(pod)
		}
	}
	for _, l := range w.workloads {
		living := w.replicasOf(l)
		if len(living) > l.replicas {
			w.scaleDown(living)
		}
		for i := range l.replicas {
			if name := l.app + "-" + strconv.Itoa(i); l.stateful && w.api.pods.get(name) == nil {
				w.createPod(l, name, "")
			} else if !l.stateful && i >= len(living) {
				w.createPod(l, w.newID(l.app+"-"), "")
			}
		}
		allowed := int32(max(0, w.spare(l)))
		never := l.app == soloApp && len(filter(w.api.pods.objects, func(p *cluster.Pod) bool { return p.Workload == l.name })) == 1
		if old := w.api.budgets.get(l.app); l.protected && (old == nil || old.Allowed != allowed || old.NeverAllows != never) {
			w.api.budgets.put(w, &cluster.Budget{
				ObjectMeta: metav1.ObjectMeta{Namespace: l.app, Name: l.app, UID: types.UID(l.app)},
				Selector:   labels.SelectorFromValidatedSet(labels.Set{appLabel: l.app}), Allowed: allowed, NeverAllows: never,
			})
		}
	}
	for _, pod := range w.podsOn("") {
		if !isPlaceholder(pod) {
			w.bind(pod)
		}
	}
}

// replicasOf lists the pods that a workload's controller counts.
func (w *world) replicasOf(l *workload) []*cluster.Pod {
	return filter(w.api.pods.objects, func(p *cluster.Pod) bool { return p.Workload == l.name && p.DeletionTimestamp == nil && !p.Surged })
}

func (w *world) openNodes() []*corev1.Node {
	return filter(w.api.nodes.objects, func(n *corev1.Node) bool { return !n.Spec.Unschedulable && nodeReady(n) })
}

func (w *world) bind(pod *cluster.Pod) {
	open := w.openNodes()
	if untainted := filter(open, func(n *corev1.Node) bool { return len(n.Spec.Taints) == 0 }); len(untainted) > 0 {
		open = untainted
	}
	switch {
	case pod.DeletionTimestamp != nil:
		w.removePod(pod)
	case len(open) > 0:
		node := pick(&w.clock, open...).Name
		w.editPod(pod, func(p *cluster.Pod) { p.Node, p.Unschedulable = node, false })
		w.history.bound[pod.UID] = w.now
		if pod.Claims != nil {
			w.api.attachments.put(w, &cluster.Attachment{ObjectMeta: metav1.ObjectMeta{Name: string(pod.UID)}, Node: node, Volume: pod.Name})
		}
	case !pod.Unschedulable:
		w.editPod(pod, func(p *cluster.Pod) { p.Unschedulable = true })
	}
}

// runPod leaves a pod's status as it was until Kubernetes notices that its host is down.
func (w *world) runPod(pod *cluster.Pod) {
	m, node := w.machine(pod.Node), w.api.nodes.get(pod.Node)
	boot, daemon := m.boot(), pod.Owner == cluster.OwnerDaemonSet
	crashes := pod.Owner == cluster.OwnerService && m.versioned && boot.version == w.faults.badRelease
	switch {
	case !m.up || node.Status.NodeInfo.BootID != boot.id || !boot.ready:
		if pod.Ready && !nodeReady(node) {
			w.editPod(pod, func(p *cluster.Pod) { p.Ready = false })
		}
	case pod.DeletionTimestamp != nil && w.stopsAt(pod).After(w.now):
		w.set(&w.controller, w.stopsAt(pod).Sub(w.now))
	case pod.DeletionTimestamp != nil:
		w.removePod(pod)
	case pod.Owner == cluster.OwnerKubelet:
		w.runStaticPod(pod, m)
	case daemon && !boot.daemonRan && (m.sickness != losesDaemon || len(m.boots) == 1), daemon && boot.daemonRan && pod.Run == "":
		boot.daemonRan = true
		if len(m.boots) > 1 || node.CreationTimestamp.After(runStart) {
			boot.daemonReplaced = w.now
		}
		w.editPod(pod, func(p *cluster.Pod) { p.Ready, p.Run = true, boot.id })
	case crashes:
		w.crashPod(pod)
	case !daemon && (!pod.Ready || pod.Crashing):
		w.editPod(pod, func(p *cluster.Pod) { p.Ready, p.Crashing = true, false })
	}
}

// crashPod restarts a pod that exits at once, with a kubelet's back-off.
func (w *world) crashPod(pod *cluster.Pod) {
	next := pod.LastCrash.Add(min(5*time.Second<<min(pod.Restarts, 6), 5*time.Minute))
	if pod.Crashing && next.After(w.now) {
		w.set(&w.controller, next.Sub(w.now))
		return
	}
	w.editPod(pod, func(p *cluster.Pod) {
		p.Ready, p.Crashing, p.LastCrash, p.Restarts = false, true, w.stamp().Time, p.Restarts+1
	})
}

func (w *world) runStaticPod(pod *cluster.Pod, m *machine) {
	ready := !w.now.Before(m.etcdReadyAt)
	if !ready {
		w.set(&w.controller, m.etcdReadyAt.Sub(w.now))
	}
	if pod.Ready != ready || pod.Run != m.boot().id {
		w.editPod(pod, func(p *cluster.Pod) { p.Ready, p.Run = ready, m.boot().id })
	}
}
