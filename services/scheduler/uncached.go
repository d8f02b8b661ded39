package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
)

const (
	// liveCheckEvery spaces out the checks of one node, and with them its reboot commands.
	liveCheckEvery      = 2 * time.Second
	leisurelyCheckEvery = 20 * time.Second
	// liveCheckWithin bounds how old the first answer is when the last arrives.
	liveCheckWithin      = 3 * time.Second
	concurrentLiveChecks = 16
	liveChecksPerPass    = 64
)

// liveChecker reads past the caches, for the decisions that must not rest on them.
type liveChecker struct {
	log    *slog.Logger
	policy func(ctx context.Context, name string) (*v1.UpdatePolicy, error)
	read   func(ctx context.Context, node string, policy func() (*v1.UpdatePolicy, error)) (planner.Live, error)
	last   map[types.UID]lastCheck
	// perPass shrinks while the API server is too slow for that many. One that
	// cannot list a node's pods from its cache reads all pods for each check.
	perPass int
}

func newLiveChecker(env *service.Env) *liveChecker {
	return &liveChecker{
		log: env.Log, perPass: liveChecksPerPass, read: liveReader{env}.read,
		policy: func(ctx context.Context, name string) (*v1.UpdatePolicy, error) {
			return orNil(env.Refit.RefitV1().UpdatePolicies().Get(ctx, name, metav1.GetOptions{}))
		},
	}
}

type lastCheck struct {
	at       time.Time
	occasion string
}

// forget makes every check due, after a pass whose answers came to nothing.
func (c *liveChecker) forget() { c.last = nil }

// answer makes the checks that are due, and says when the others will be.
func (c *liveChecker) answer(ctx context.Context, checks []planner.LiveCheck) (_ map[types.UID]planner.Live, again time.Time, unanswered bool) {
	now, last := time.Now(), c.last
	c.last = map[types.UID]lastCheck{}
	var due []planner.LiveCheck
	// Those that have waited longest go first, so that a small batch starves none.
	checks = slices.Clone(checks)
	slices.SortStableFunc(checks, func(a, b planner.LiveCheck) int {
		return last[types.UID(a.Node.UID)].at.Compare(last[types.UID(b.Node.UID)].at)
	})
	for _, check := range checks {
		uid := types.UID(check.Node.UID)
		every := liveCheckEvery
		if check.KeepAlive {
			every = leisurelyCheckEvery
		}
		switch before := last[uid]; {
		case now.Sub(before.at) < every && (check.Key == "" || check.Key == before.occasion):
			c.last[uid] = before
		case len(due) < c.perPass:
			c.last[uid], due = lastCheck{now, check.Key}, append(due, check)
		default:
			c.last[uid], again = before, now
			continue
		}
		again = earliest(again, c.last[uid].at.Add(every))
	}
	answers := c.readAll(ctx, due)
	switch {
	case len(answers) < len(due):
		c.perPass = max(1, len(answers), len(due)/4)
	case len(due) == c.perPass && time.Since(now) < liveCheckWithin/2:
		c.perPass = min(2*c.perPass, liveChecksPerPass)
	}
	return answers, again, len(answers) < len(due)
}

func (c *liveChecker) readAll(ctx context.Context, checks []planner.LiveCheck) map[types.UID]planner.Live {
	// A single answer waits for no other, so it may take as long as any request.
	if len(checks) > 1 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, liveCheckWithin)
		defer cancel()
	}
	var (
		mu       sync.Mutex
		answers  = map[types.UID]planner.Live{}
		policies = map[string]func() (*v1.UpdatePolicy, error){}
		group    errgroup.Group
	)
	group.SetLimit(concurrentLiveChecks)
	for _, check := range checks {
		if policies[check.Policy] == nil {
			policies[check.Policy] = sync.OnceValues(func() (*v1.UpdatePolicy, error) {
				return c.policy(ctx, check.Policy)
			})
		}
		policy := policies[check.Policy]
		group.Go(func() error {
			live, err := c.read(ctx, check.Node.Name, policy)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				answers[types.UID(check.Node.UID)] = live
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		c.log.Warn("cannot make a live check", "error", err)
	}
	return answers
}

type liveReader struct{ env *service.Env }

func (c liveReader) read(ctx context.Context, node string, policy func() (*v1.UpdatePolicy, error)) (live planner.Live, err error) {
	core := c.env.Kube.CoreV1()
	// The pods come before the Node: a cordon that held throughout let none arrive since.
	pods, err := core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()})
	if err != nil {
		return live, fmt.Errorf("cannot list the pods of node %s: %w", node, err)
	}
	for i := range pods.Items {
		live.Pods = append(live.Pods, cluster.NewPod(&pods.Items[i]))
	}
	if live.Node, err = orNil(core.Nodes().Get(ctx, node, metav1.GetOptions{})); err != nil {
		return live, fmt.Errorf("cannot read node %s: %w", node, err)
	}
	if live.Policy, err = policy(); err != nil {
		return live, fmt.Errorf("cannot read the policy of node %s: %w", node, err)
	}
	return live, nil
}

func orNil[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}
