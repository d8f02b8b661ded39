package simulation

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/drainer"
	"github.com/refit-operator/refit/services/tasks"
	"github.com/refit-operator/refit/services/verifier"
)

const (
	drainerRole  = bus.RoleDrainer
	verifierRole = bus.RoleVerifier
)

var errBudget = &apierrors.StatusError{ErrStatus: metav1.Status{
	Code: http.StatusTooManyRequests, Message: "the disruption budget allows no eviction",
	Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}},
}}

// workerProcess is a drainer, a verifier or an integrator. All of its reconciles may overlap,
// except those of one step of one node.
type workerProcess struct {
	process
	*world
	role       bus.Role
	production tasks.ReconcileFunc
	caches     cacheSet
	slots      []*slot

	pods        *podCache
	policies    *cache[*v1.UpdatePolicy]
	gateWatches []*gateWatch
	// untold has the pods that a drainer knows it has stopped, until it publishes an event about each.
	untold []*cluster.Pod
}

type slot struct {
	node           string
	step           bus.Step
	assigned       *tasks.Assignment
	timer          alarm
	running, woken bool
}

// workKey finds, in the context of a request, the workInfo of the reconcile that makes it.
type workKey struct{}

// workInfo is one reconcile of a task, and what the worker's caches had as it began.
type workInfo struct {
	node  string
	task  bus.Task
	began time.Time
	// policy is set for a drain or an evict task, and pods for a drain.
	policy *v1.UpdatePolicy
	pods   []*cluster.Pod
	// listed has the evictions that the ledger listed when an evict task last read it.
	listed *[]v1.Eviction
}

func (w *world) startWorker(role bus.Role) {
	p := &workerProcess{world: w, role: role}
	w.workers = append(w.workers, p)
	p.caches = cacheSet{w: w, owner: &p.process}
	if role == integratorRole {
		p.becomeIntegrator()
		return
	}
	nodes, pods := watch(&p.caches, &w.api.nodes), watchPods(&p.caches)
	p.pods, p.policies = pods, watch(&p.caches, &w.api.policies)
	nodes.OnChange(func(before, after *corev1.Node) {
		p.lookAgain(func(s *slot) bool { return s.node == cmp.Or(after, before).Name })
	})
	pods.OnChange(func(before, after *cluster.Pod) {
		p.lookAgain(func(s *slot) bool { return s.step == bus.StepSettle || s.node == cmp.Or(after, before).Node })
	})
	if role == verifierRole {
		p.production = verifier.Judge{Node: nodes.Get, Pods: pods, Wanted: p.wanted, Desired: p.desired}.Reconcile
		return
	}
	drains := func(s *slot) bool { return s.step == bus.StepDrain }
	budgets, attachments := watch(&p.caches, &w.api.budgets), watch(&p.caches, &w.api.attachments)
	attachments.OnChange(func(_, _ *cluster.Attachment) { p.lookAgain(drains) })
	budgets.OnChange(func(_, _ *cluster.Budget) { p.lookAgain(drains) })
	p.policies.OnChange(func(before, after *v1.UpdatePolicy) {
		if before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation {
			p.lookAgain(func(s *slot) bool { return drains(s) || s.step == bus.StepEvict })
		}
	})
	p.production = drainer.New(ownNamespace, p, drainer.Caches{
		Node: nodes.Get, PodsOn: pods.OnNode, Policy: p.policies.Get,
		Pod:     func(key string) *cluster.Pod { return pods.get(path.Base(key)) },
		Budgets: func(string) []*cluster.Budget { return budgets.objects },
		AttachedTo: func(node string) []*cluster.Attachment {
			return filter(attachments.objects, func(a *cluster.Attachment) bool { return a.Node == node })
		},
		ClaimOf: func(volume string) string { return databaseApp + "/" + volume },
	}, p).Reconcile
}

// stopWorker kills a worker, and starts another after an outage.
func (w *world) stopWorker(p *workerProcess, outage time.Duration) {
	p.dead, w.workers = true, filter(w.workers, func(other *workerProcess) bool { return other != p })
	w.history.integratorDied = w.history.integratorDied || p.role == integratorRole
	w.after(outage, func() { w.startWorker(p.role) })
}

// reconcileTask reports a stale cache as the production worker does. A restore reads no cache.
func (p *workerProcess) reconcileTask(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error) {
	if p.caches.stale() != nil && task.Step != bus.StepRestore {
		return bus.Result{Outcome: bus.OutcomeWaiting, Reason: string(v1.ReasonCacheStale), Message: "A cache is stale"}, nil
	}
	if task.Step == bus.StepGate {
		p.askGates(node, task)
		return bus.Result{}, tasks.ErrObsolete
	}
	work := workInfo{node: node.Name, task: task, began: p.now}
	if task.Drain != nil {
		// A borrowed node may have no policy.
		work.policy, work.pods = cmp.Or(p.policies.get(task.Drain.Policy.Name), &v1.UpdatePolicy{}), p.pods.OnNode(node.Name)
	}
	if task.Evict != nil {
		work.policy, work.listed = p.policies.get(task.Evict.Policy.Name), new([]v1.Eviction)
	}
	result, err := p.production(context.WithValue(ctx, workKey{}, work), node, task)
	p.checkTeamsTold()
	return result, err
}

func (p *workerProcess) receive(node bus.Node, task bus.Task) {
	i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.node == node.Name && s.step == task.Step })
	if i < 0 {
		s := &slot{node: node.Name, step: task.Step}
		s.timer = alarm{owner: &p.process, ring: func() { p.work(s) }}
		i, p.slots = len(p.slots), append(p.slots, s)
	}
	p.slots[i].assigned = &tasks.Assignment{Service: string(p.role), Node: node, Task: task, Received: p.now}
	p.set(&p.slots[i].timer, 0)
}

func (p *workerProcess) lookAgain(affected func(*slot) bool) {
	for _, s := range p.slots {
		if s.assigned != nil && affected(s) {
			p.set(&s.timer, 100*time.Millisecond)
		}
	}
}

func (p *workerProcess) work(s *slot) {
	if s.assigned != nil && s.assigned.Expired(p.now) {
		s.assigned = nil
	}
	j := s.assigned
	if s.woken = s.running; j == nil || s.running {
		return
	}
	s.running = true
	p.spawn(&p.process, func() {
		hold, err := j.Reconcile(context.Background(), p.reconcileTask, p.publishResult)
		if s.running = false; !hold && s.assigned == j {
			s.assigned = nil
		}
		if err != nil || s.woken {
			p.set(&s.timer, p.between(20*time.Millisecond, time.Second))
		}
	})
}

func (p *workerProcess) After(node string, wait time.Duration) {
	for _, s := range p.slots {
		if s.node == node {
			p.set(&s.timer, wait)
		}
	}
}

func (p *workerProcess) Parallel(work []func()) {
	for _, i := range p.random.Perm(len(work)) {
		work[i]()
	}
}

func (p *workerProcess) ThrottleMark(context.Context) error { return nil }

func (p *workerProcess) Announce(about bus.Topic, event bus.Event) {
	p.logf("drainer: %s %s", about.Node.Name, event.Message)
	p.noteTold(event)
}

func (p *workerProcess) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return read(ctx, p.world, &p.api.nodes, name)
}

func (p *workerProcess) Ledger(ctx context.Context) (*v1.UpdateLedger, error) {
	ledger, err := read(ctx, p.world, &p.api.ledgers, v1.LedgerName)
	if err == nil {
		ctx.Value(workKey{}).(workInfo).noteListed(&ledger.Spec)
	}
	return ledger, err
}

func (p *workerProcess) PatchNode(ctx context.Context, read, next *corev1.Node) error {
	return p.request(ctx, func() error {
		switch stored := p.api.nodes.get(read.Name); {
		case stored == nil:
			return errNotFound
		case stored.ResourceVersion != read.ResourceVersion:
			return errConflict
		default:
			p.checkPatch(ctx.Value(workKey{}).(workInfo), stored, next)
			next.ResourceVersion = p.writeNode(next.DeepCopy(), "refit-drainer")
			return nil
		}
	})
}

func (p *workerProcess) Evict(ctx context.Context, pod *cluster.Pod, options *metav1.DeleteOptions) error {
	return p.stopPod(ctx, pod, options, p.evictable)
}

func (p *workerProcess) Delete(ctx context.Context, pod *cluster.Pod, options *metav1.DeleteOptions) error {
	p.checkDeletion(ctx.Value(workKey{}).(workInfo), pod)
	return p.stopPod(ctx, pod, options, func(*cluster.Pod) bool { return true })
}

func (p *workerProcess) stopPod(ctx context.Context, cached *cluster.Pod, options *metav1.DeleteOptions, allowed func(*cluster.Pod) bool) error {
	err := p.request(ctx, func() error {
		switch pod := p.api.pods.get(cached.Name); {
		case pod == nil:
			return errNotFound
		case options.Preconditions != nil && *options.Preconditions.UID != pod.UID:
			return errConflict
		case pod.DeletionTimestamp != nil:
			return nil
		case !allowed(pod):
			return errBudget
		default:
			if work := ctx.Value(workKey{}).(workInfo); work.task.Evict != nil {
				p.checkListedEviction(work, pod, options)
			} else {
				p.checkEviction(work, pod, options)
			}
			p.checkStaysUp(pod)
			p.terminate(pod, gracePeriodOf(pod, options))
			return nil
		}
	})
	if err == nil {
		p.untold = append(p.untold, cached)
	}
	return err
}

func gracePeriodOf(pod *cluster.Pod, options *metav1.DeleteOptions) time.Duration {
	if options.GracePeriodSeconds == nil {
		return pod.GracePeriod
	}
	return time.Duration(*options.GracePeriodSeconds) * time.Second
}

func (p *workerProcess) wanted(ctx context.Context, _ string, _ *corev1.Node) (bool, error) {
	return true, p.request(ctx, func() error { return nil })
}

func (p *workerProcess) desired(ctx context.Context, name string) (int32, error) {
	return int32(p.workload(name).replicas), p.request(ctx, func() error { return nil })
}
