package integrator

import (
	"context"
	"time"

	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/ledger"
	"github.com/refit-operator/refit/services/internal/record"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/internal/worker"
)

// sweepTimeout bounds one sweep. The next goes on with what is left.
const sweepTimeout = time.Minute

// Run is the integrator service.
func Run(ctx context.Context, env *service.Env, opts Options) error {
	noCaches, runtime := informer.NewSet(env), &process{Env: env, written: service.NewSignal()}
	api := apiServer{env, ledger.NewReader(env), record.Record{Kube: env.Kube, Namespace: env.Namespace, Name: RecordName}}
	i := New(env.Namespace, api, runtime, opts)
	runtime.Worker = worker.New(env, noCaches, i.Reconcile)
	return noCaches.Run(ctx, runtime.Run, func(ctx context.Context) error {
		for ctx.Err() == nil {
			sweep, cancel := context.WithTimeout(ctx, sweepTimeout)
			again, err := i.Sweep(sweep)
			if cancel(); err != nil && ctx.Err() == nil {
				env.Log.Warn("cannot finish a sweep", "error", err)
			}
			service.Sleep(ctx, SweepEvery)
			select {
			case <-ctx.Done():
			case <-runtime.written:
			case <-time.After(again - SweepEvery):
			}
		}
		return nil
	})
}

// process is the Runtime of a running service.
type process struct {
	*service.Env
	*worker.Worker
	written service.Signal
}

func (*process) Now() time.Time { return time.Now() }

func (p *process) SweepSoon() { p.written.Raise() }
