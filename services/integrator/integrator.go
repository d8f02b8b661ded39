// Package integrator does all that has an effect outside a Node: it runs hooks, keeps silences,
// surges pods, and asks autoscalers for room.
//
// It consumes hook, silence, surge and room tasks, and publishes their results. It marks what it makes
// with the grant, and undoes whatever the ledger no longer wants (sweep.go). It has no cache, so it costs
// a cluster nothing until a policy uses it. It can write only where an administrator has bound its roles.
package integrator

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/tasks"
)

// API is every request that the integrator makes. None is answered from a cache.
type API interface {
	Ledger(ctx context.Context) (*v1.UpdateLedger, error)
	Policy(ctx context.Context, name string) (*v1.UpdatePolicy, error)
	Node(ctx context.Context, name string) (*corev1.Node, error)

	// Record reads the integrator's ConfigMap, which is empty if there is none. ChangeRecord creates it if need be.
	Record(ctx context.Context) (*corev1.ConfigMap, error)
	ChangeRecord(ctx context.Context, change func(data map[string]string)) (*corev1.ConfigMap, error)

	CronJob(ctx context.Context, namespace, name string) (*batchv1.CronJob, error)
	Job(ctx context.Context, namespace, name string) (*batchv1.Job, error)
	// Jobs lists those that have the label of a grant.
	Jobs(ctx context.Context, namespace string) ([]batchv1.Job, error)
	CreateJob(ctx context.Context, job *batchv1.Job) (*batchv1.Job, error)
	// StartJob ends the suspension of that very Job, and gives it StartedAnnotation.
	StartJob(ctx context.Context, job *batchv1.Job) error
	// DeleteJob conflicts unless the Job is unchanged.
	DeleteJob(ctx context.Context, job *batchv1.Job) error

	PodsOn(ctx context.Context, node string) ([]corev1.Pod, error)
	Pods(ctx context.Context, namespace, labelSelector string) ([]corev1.Pod, error)
	CreatePod(ctx context.Context, pod *corev1.Pod) error
	// PatchPod changes labels and owners. It conflicts unless read is still current.
	PatchPod(ctx context.Context, read, next *corev1.Pod) error
	DeletePod(ctx context.Context, pod *corev1.Pod) error
	Deployment(ctx context.Context, namespace, name string) (*appsv1.Deployment, error)
	Claim(ctx context.Context, namespace, name string) (*corev1.PersistentVolumeClaim, error)

	// Send makes an HTTP request, with the server's credentials if they may go there. Those are hidden in the answer to a POST, which a status may quote.
	Send(ctx context.Context, server gates.Server, request Request) (code int, answer []byte, err error)
}

// Request is an HTTP request. A Body is JSON.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
}

// Runtime is time and events.
type Runtime interface {
	Now() time.Time
	// After asks for a node's tasks to be reconciled again.
	After(node string, wait time.Duration)
	// SweepSoon has Sweep called in a moment, whatever that last returned.
	SweepSoon()
	Announce(about bus.Topic, event bus.Event)
}

// Options are the integrator's own settings.
type Options struct {
	PlaceholderImage string
}

// Integrator reconciles tasks. All of its I/O goes through what New is given, so the simulation can run it.
type Integrator struct {
	Options
	// namespace is Refit's own. A pod there could use any of Refit's accounts, so the integrator starts none.
	namespace string
	api       API
	runtime   Runtime
	places    places
	sweeper   sweeper

	mu sync.Mutex
	// progress saves requests when a task comes again. Losing it is harmless, except that an HTTP hook may be called again.
	progress map[bus.Ticket]progress
}

type progress struct {
	began, next time.Time
	result      bus.Result
	// silences has the ID of each of the task's silences.
	silences map[string]string
}

// forgetAfter is far longer than the scheduler takes to record a result.
const forgetAfter = time.Hour

// New returns an Integrator. Call its Sweep at once, and then whenever that is due.
func New(namespace string, api API, runtime Runtime, opts Options) *Integrator {
	return &Integrator{Options: opts, namespace: namespace, api: api, runtime: runtime, progress: map[bus.Ticket]progress{}}
}

// Reconcile is the integrator's tasks.ReconcileFunc. Calls for one node and step must not overlap.
func (i *Integrator) Reconcile(ctx context.Context, node bus.Node, task bus.Task) (result bus.Result, err error) {
	i.mu.Lock()
	p, known := i.progress[task.Ticket]
	i.mu.Unlock()
	if now := i.runtime.Now(); !known {
		p.began = now
	} else if p.result.Outcome == bus.OutcomeDone || p.result.Outcome == bus.OutcomeFailed {
		return p.result, nil
	} else if now.Before(p.next) {
		i.runtime.After(node.Name, p.next.Sub(now))
		return p.result, nil
	}

	pause := pollAfter(i.runtime.Now().Sub(p.began))
	switch {
	case task.Hook != nil:
		result, pause, err = i.runHook(ctx, task, p)
	case task.Silence != nil:
		result, pause, err = i.keepSilences(ctx, node, task, &p)
	case task.Room != nil:
		result, err = i.askForRoom(ctx, node, task)
	case task.Surge != nil:
		result, err = i.surge(ctx, node, task)
	default:
		err = tasks.ErrObsolete
	}
	if err != nil {
		return bus.Result{}, err
	}
	if p.result, p.next = result, i.runtime.Now().Add(pause); result.Outcome == bus.OutcomeWaiting {
		i.runtime.After(node.Name, pause)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.progress[task.Ticket] = p
	return result, nil
}

func (i *Integrator) forget(ticket bus.Ticket) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.progress, ticket)
}

// pollAfter adds about a fifth to the time that something takes.
func pollAfter(waited time.Duration) time.Duration {
	return min(max(waited/5, 200*time.Millisecond), 5*time.Second)
}

// confirmGrant returns tasks.ErrObsolete unless the ledger has the task's grant, and that still wants the work.
func (i *Integrator) confirmGrant(ctx context.Context, node bus.Node, task bus.Task, wanted func(*v1.Grant) bool) error {
	ledger, err := i.ledger(ctx)
	if err != nil {
		return err
	}
	if g := grantOf(ledger, task.Grant); g == nil || string(g.NodeUID) != node.UID || !wanted(g) {
		return tasks.ErrObsolete
	}
	return nil
}

func (i *Integrator) ledger(ctx context.Context) (*v1.UpdateLedgerSpec, error) {
	ledger, err := i.api.Ledger(ctx)
	if apierrors.IsNotFound(err) {
		return nil, tasks.ErrObsolete
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger: %w", err)
	}
	return &ledger.Spec, nil
}

func grantOf(ledger *v1.UpdateLedgerSpec, id string) *v1.Grant {
	for i := range ledger.Grants {
		if ledger.Grants[i].ID == id {
			return &ledger.Grants[i]
		}
	}
	return nil
}

// bindAdvice says how to give the integrator one of its roles.
func (i *Integrator) bindAdvice(role, namespace string) string {
	return fmt.Sprintf(`To allow that, run "kubectl -n %s create rolebinding %s --clusterrole %[2]s --serviceaccount %s:refit-integrator"`, namespace, role, i.namespace)
}
