package simulation

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/integrator"
)

const integratorRole = bus.RoleIntegrator

// integratorProcess is a worker that runs the production Integrator, and is its API and its Runtime.
// jobs_test.go and surge_test.go have the requests about Jobs and pods.
type integratorProcess struct {
	*workerProcess
	core *integrator.Integrator

	sweepTimer          alarm
	sweeping, sweepSoon bool
}

func (p *workerProcess) becomeIntegrator() {
	i := &integratorProcess{workerProcess: p}
	i.core = integrator.New(ownNamespace, i, i, integrator.Options{PlaceholderImage: "pause"})
	i.sweepTimer, p.production = alarm{owner: &p.process, ring: i.sweep}, i.core.Reconcile
	i.sweep()
}

// sweep is one round of the service's loop.
func (i *integratorProcess) sweep() {
	if i.sweeping {
		return
	}
	i.sweeping, i.sweepSoon = true, false
	i.spawn(&i.process, func() {
		again, err := i.core.Sweep(i.withTimeout(context.Background(), time.Minute))
		if err != nil {
			i.logf("integrator: %v", err)
		}
		if i.sweeping = false; i.sweepSoon {
			again = integrator.SweepEvery
		}
		i.set(&i.sweepTimer, again)
	})
}

func (i *integratorProcess) SweepSoon() {
	if i.sweepSoon = true; !i.sweeping {
		i.set(&i.sweepTimer, integrator.SweepEvery)
	}
}

func (i *integratorProcess) Announce(about bus.Topic, event bus.Event) {
	i.logf("integrator: %s %s", about.Node.Name, event.Message)
}

// stall stops the process for long enough that another replica, or the scheduler's timeout, overtakes it.
func (i *integratorProcess) stall(percent int) {
	if i.suffers(integratorStalls, percent) {
		length := i.disturb(i.between(time.Second, pick(&i.clock, 30*time.Second, 5*time.Minute)))
		i.logf("FAULT an integrator stalls for %s", length)
		i.reach(integratorStalled)
		i.sleep(length)
	}
}

// write is a request next to which the process may stall, and after which it may die.
func (i *integratorProcess) write(ctx context.Context, serve func() error) error {
	i.stall(8)
	err := i.request(ctx, func() error {
		err := serve()
		if !i.dead && i.suffers(integratorCrashes, 10) {
			i.logf("FAULT an integrator dies after its write")
			i.reach(integratorKilled)
			i.stopWorker(i.workerProcess, i.disturb(i.between(time.Second, pick(&i.clock, 5*time.Second, time.Minute))))
		}
		return err
	})
	i.stall(4)
	return err
}

// fetch is a request that returns a value.
func fetch[T any](ctx context.Context, i *integratorProcess, serve func() (T, error)) (none T, _ error) {
	var value T
	if err := i.request(ctx, func() (err error) { value, err = serve(); return err }); err != nil {
		return none, err
	}
	return value, nil
}

func (i *integratorProcess) Ledger(ctx context.Context) (*v1.UpdateLedger, error) {
	return read(ctx, i.world, &i.api.ledgers, v1.LedgerName)
}

func (i *integratorProcess) Policy(ctx context.Context, name string) (*v1.UpdatePolicy, error) {
	return read(ctx, i.world, &i.api.policies, name)
}

func (i *integratorProcess) Record(ctx context.Context) (*corev1.ConfigMap, error) {
	return fetch(ctx, i, func() (*corev1.ConfigMap, error) { return i.api.places.DeepCopy(), nil })
}

func (i *integratorProcess) ChangeRecord(ctx context.Context, change func(map[string]string)) (*corev1.ConfigMap, error) {
	next := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{UID: "places"}, Data: map[string]string{}}
	return &next, i.write(ctx, func() error {
		maps.Copy(next.Data, i.api.places.Data)
		change(next.Data)
		i.api.places = next
		return nil
	})
}

func (i *integratorProcess) Send(ctx context.Context, server gates.Server, r integrator.Request) (int, []byte, error) {
	needed := i.alertmanager.server
	if server.Credentials != needed.Credentials || needed.Proxy != "" && (server.Proxy == nil || server.Proxy.String() != needed.Proxy) {
		i.fail("the request to %s lacks its credentials or its proxy", r.URL)
		return 0, nil, errors.New("the server refuses")
	}
	var code int
	var answer []byte
	send := i.write
	if r.Method == http.MethodGet {
		send = i.request
	}
	if err := send(ctx, func() error {
		if r.URL.String() == receiverURL {
			code = i.receiveCall(ctx.Value(workKey{}).(workInfo), r)
		} else {
			code, answer = i.serveAlertmanager(server, r)
		}
		return nil
	}); err != nil {
		return 0, nil, err
	}
	return code, answer, nil
}
