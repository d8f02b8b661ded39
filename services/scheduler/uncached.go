package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// readEvery spaces out the reads of one node, and with them its reboot commands.
	readEvery      = 2 * time.Second
	keepAliveEvery = 20 * time.Second
	// batchTimeout bounds how old the first answer is when the last arrives.
	batchTimeout    = 3 * time.Second
	concurrentReads = 16
	largestBatch    = 64
)

// uncachedReader reads from the API server, for the decisions that must not rest on a cache.
type uncachedReader struct {
	log     *slog.Logger
	runtime Runtime
	api     API
	last    map[types.UID]lastRead
	// batchSize is how many nodes one reconcile reads. It shrinks while the API server is
	// slow: one that cannot list a node's pods from its cache scans all pods for each node.
	batchSize int
}

type lastRead struct {
	at  time.Time
	key string
}

// forget makes every read due, after a reconcile that could not use its answers.
func (r *uncachedReader) forget() { r.last = nil }

// answer makes the reads that are due, and says when the others will be.
func (r *uncachedReader) answer(ctx context.Context, checks []planner.LiveCheck) (_ map[types.UID]planner.Live, again time.Time, unanswered bool) {
	now, last := r.runtime.Now(), r.last
	r.last = map[types.UID]lastRead{}
	var due []planner.LiveCheck
	// Those that have waited longest go first, so that a small batch starves none.
	checks = slices.Clone(checks)
	slices.SortStableFunc(checks, func(a, b planner.LiveCheck) int {
		return last[types.UID(a.Node.UID)].at.Compare(last[types.UID(b.Node.UID)].at)
	})
	for _, check := range checks {
		uid := types.UID(check.Node.UID)
		every := readEvery
		if check.KeepAlive {
			every = keepAliveEvery
		}
		switch before := last[uid]; {
		case now.Sub(before.at) < every && (check.Key == "" || check.Key == before.key):
			r.last[uid] = before
		case len(due) < r.batchSize:
			r.last[uid], due = lastRead{now, check.Key}, append(due, check)
		default:
			r.last[uid], again = before, now
			continue
		}
		again = earliest(again, r.last[uid].at.Add(every))
	}
	answers := r.readAll(ctx, due)
	switch {
	case len(answers) < len(due):
		r.batchSize = max(1, len(answers), len(due)/4)
	case len(due) == r.batchSize && r.runtime.Now().Sub(now) < batchTimeout/2:
		r.batchSize = min(2*r.batchSize, largestBatch)
	}
	return answers, again, len(answers) < len(due)
}

func (r *uncachedReader) readAll(ctx context.Context, checks []planner.LiveCheck) map[types.UID]planner.Live {
	// A single answer waits for no other, so it may take as long as any request.
	if len(checks) > 1 {
		var cancel context.CancelFunc
		ctx, cancel = r.runtime.WithTimeout(ctx, batchTimeout)
		defer cancel()
	}
	var (
		mu        sync.Mutex
		answers   = map[types.UID]planner.Live{}
		policies  = map[string]func() (*v1.UpdatePolicy, error){}
		overrides = sync.OnceValues(func() ([]*v1.UpdateOverride, error) { return r.api.Overrides(ctx) })
		reads     []func() error
	)
	for _, check := range checks {
		if policies[check.Policy] == nil {
			policies[check.Policy] = sync.OnceValues(func() (*v1.UpdatePolicy, error) {
				if check.Policy == "" {
					return nil, nil
				}
				return orNil(r.api.Policy(ctx, check.Policy))
			})
		}
		policy := policies[check.Policy]
		reads = append(reads, func() error {
			live, err := r.read(ctx, check, policy, overrides)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				answers[types.UID(check.Node.UID)] = live
			}
			return err
		})
	}
	if err := r.runtime.Parallel(concurrentReads, reads); err != nil {
		r.log.Warn("cannot make an uncached read", "error", err)
	}
	return answers
}

func (r *uncachedReader) read(ctx context.Context, check planner.LiveCheck, policy func() (*v1.UpdatePolicy, error), overrides func() ([]*v1.UpdateOverride, error)) (live planner.Live, err error) {
	node := check.Node.Name
	if check.Request != "" {
		request, err := orNil(r.api.Request(ctx, check.Request))
		if err != nil {
			return live, fmt.Errorf("cannot read MaintenanceRequest %s: %w", check.Request, err)
		}
		live.RequestName, live.Request = check.Request, cmp.Or(request, &v1.MaintenanceRequest{}).UID
	}
	// The pods are read before the Node: if it is still cordoned then, no pod was scheduled in between.
	if live.Pods, err = r.api.PodsOn(ctx, node); err != nil {
		return live, fmt.Errorf("cannot list the pods of node %s: %w", node, err)
	}
	if live.Node, err = orNil(r.api.Node(ctx, node)); err != nil {
		return live, fmt.Errorf("cannot read node %s: %w", node, err)
	}
	if live.Policy, err = policy(); err != nil {
		return live, fmt.Errorf("cannot read the policy of node %s: %w", node, err)
	}
	if live.Overrides, err = overrides(); err != nil {
		return live, fmt.Errorf("cannot list the UpdateOverrides: %w", err)
	}
	return live, nil
}

func orNil[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}
