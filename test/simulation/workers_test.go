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

// workerProcess is a drainer or a verifier. All of its passes may overlap,
// except those over one step of one node.
type workerProcess struct {
	process
	*world
	role   bus.Role
	pass   tasks.ReconcileFunc
	caches cacheSet
	slots  []*slot
}

type slot struct {
	node           string
	step           bus.Step
	job            *tasks.Assignment
	timer          alarm
	passing, woken bool
}

// passKey finds, in the context of a request, the pass that makes it.
type passKey struct{}

type passInfo struct {
	node, grant string
	began       time.Time
}

func (w *world) startWorker(role bus.Role) {
	p := &workerProcess{world: w, role: role}
	w.workers = append(w.workers, p)
	p.caches = cacheSet{w: w, owner: &p.process}
	nodes, pods := watch(&p.caches, &w.api.nodes), watchPods(&p.caches)
	nodes.OnChange(func(before, after *corev1.Node) {
		p.lookAgain(func(s *slot) bool { return s.node == cmp.Or(after, before).Name })
	})
	pods.OnChange(func(before, after *cluster.Pod) {
		p.lookAgain(func(s *slot) bool { return s.step == bus.StepSettle || s.node == cmp.Or(after, before).Node })
	})
	if role == verifierRole {
		p.pass = verifier.Judge{Node: nodes.Get, Pods: pods, Wanted: p.wanted, Desired: p.desired}.Reconcile
		return
	}
	drains := func(s *slot) bool { return s.step == bus.StepDrain }
	budgets, policies := watch(&p.caches, &w.api.budgets), watch(&p.caches, &w.api.policies)
	budgets.OnChange(func(_, _ *cluster.Budget) { p.lookAgain(drains) })
	policies.OnChange(func(before, after *v1.UpdatePolicy) {
		if before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation {
			p.lookAgain(drains)
		}
	})
	p.pass = drainer.New(ownNamespace, p, drainer.Caches{
		Node: nodes.Get, PodsOn: pods.OnNode, Policy: policies.Get,
		Pod:        func(key string) *cluster.Pod { return pods.get(path.Base(key)) },
		Budgets:    func(string) []*cluster.Budget { return budgets.objects },
		AttachedTo: func(string) []*cluster.Attachment { return nil },
	}, p).Reconcile
}

// passUnlessStale reports a stale cache as the production worker does. A restore reads no cache.
func (p *workerProcess) passUnlessStale(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error) {
	if p.caches.stale() != nil && task.Step != bus.StepRestore {
		return bus.Result{Outcome: bus.OutcomeWaiting, Reason: string(v1.ReasonCacheStale), Message: "A cache is stale"}, nil
	}
	return p.pass(ctx, node, task)
}

func (p *workerProcess) receive(node bus.Node, task bus.Task) {
	i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.node == node.Name && s.step == task.Step })
	if i < 0 {
		s := &slot{node: node.Name, step: task.Step}
		s.timer = alarm{owner: &p.process, ring: func() { p.work(s) }}
		i, p.slots = len(p.slots), append(p.slots, s)
	}
	p.slots[i].job = &tasks.Assignment{Service: string(p.role), Node: node, Task: task, Received: p.now}
	p.set(&p.slots[i].timer, 0)
}

func (p *workerProcess) lookAgain(affected func(*slot) bool) {
	for _, s := range p.slots {
		if s.job != nil && affected(s) {
			p.set(&s.timer, 100*time.Millisecond)
		}
	}
}

func (p *workerProcess) work(s *slot) {
	if s.job != nil && s.job.Expired(p.now) {
		s.job = nil
	}
	j := s.job
	if s.woken = s.passing; j == nil || s.passing {
		return
	}
	s.passing = true
	p.spawn(&p.process, func() {
		ctx := context.WithValue(context.Background(), passKey{}, passInfo{j.Node.Name, j.Task.Grant, p.now})
		hold, err := j.Reconcile(ctx, p.passUnlessStale, p.publishResult)
		if s.passing = false; !hold && s.job == j {
			s.job = nil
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
}

func (p *workerProcess) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return read(ctx, p.world, &p.api.nodes, name)
}

func (p *workerProcess) Ledger(ctx context.Context) (*v1.UpdateLedger, error) {
	return read(ctx, p.world, &p.api.ledgers, v1.LedgerName)
}

func (p *workerProcess) PatchNode(ctx context.Context, read, next *corev1.Node) error {
	return p.request(ctx, func() error {
		switch stored := p.api.nodes.get(read.Name); {
		case stored == nil:
			return errNotFound
		case stored.ResourceVersion != read.ResourceVersion:
			return errConflict
		default:
			p.checkPatch(stored, next)
			next.ResourceVersion = p.writeNode(next.DeepCopy(), "refit-drainer")
			return nil
		}
	})
}

func (p *workerProcess) Evict(ctx context.Context, pod *cluster.Pod, options *metav1.DeleteOptions) error {
	return p.removePod(ctx, pod.Name, options, p.evictable)
}

func (p *workerProcess) Delete(ctx context.Context, pod *cluster.Pod, options *metav1.DeleteOptions) error {
	p.fail("promise 5: pod %s was deleted, which no policy allows", pod.Name)
	return p.removePod(ctx, pod.Name, options, func(*cluster.Pod) bool { return true })
}

func (p *workerProcess) removePod(ctx context.Context, name string, options *metav1.DeleteOptions, allowed func(*cluster.Pod) bool) error {
	return p.request(ctx, func() error {
		switch pod := p.api.pods.get(name); {
		case pod == nil:
			return errNotFound
		case options.Preconditions != nil && *options.Preconditions.UID != pod.UID:
			return errConflict
		case pod.DeletionTimestamp != nil:
			return nil
		case !allowed(pod):
			return errBudget
		default:
			p.checkEviction(ctx.Value(passKey{}).(passInfo), pod)
			p.terminate(pod)
			return nil
		}
	})
}

func (p *workerProcess) wanted(ctx context.Context, _ string, _ *corev1.Node) (bool, error) {
	return true, p.request(ctx, func() error { return nil })
}

func (p *workerProcess) desired(ctx context.Context, name string) (int32, error) {
	return int32(p.workload(name).replicas), p.request(ctx, func() error { return nil })
}
