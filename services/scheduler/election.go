package scheduler

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/refit-operator/refit/services/internal/service"
)

const leaseName = "refit-scheduler"

// DefaultLease lets a standby lead within 20 s of a leader's death. It looks every
// retry period, which jitter stretches up to 2.2 times. So it may see both the last
// renewal and the lapse 3.5 s late.
const DefaultLease = 12 * time.Second

// runElection calls lead for each term in which this replica holds the Lease, until
// ctx ends. The election only saves work: safety rests on the ledger's compare-and-swap.
func runElection(ctx context.Context, env *service.Env, lease time.Duration, lead func(ctx context.Context, vacant time.Time)) error {
	host, _ := os.Hostname()
	// The elector does not wait for a term to end before it returns.
	var inTerm sync.Mutex
	lock := &watchedLease{Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: env.Namespace, Name: leaseName},
		Client:     env.Leases.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + randomID()},
	}}
	config := leaderelection.LeaderElectionConfig{
		Lock:          lock,
		LeaseDuration: lease, RenewDeadline: lease * 2 / 3, RetryPeriod: lease * 2 / 15,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) {
				inTerm.Lock()
				defer inTerm.Unlock()
				lead(ctx, lock.lastRenewal())
			},
			OnStoppedLeading: func() {},
		},
	}
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(config)
		if err != nil {
			return fmt.Errorf("cannot start the leader election: %w", err)
		}
		elector.Run(ctx)
	}
	inTerm.Lock()
	defer inTerm.Unlock()
	return nil
}

// watchedLease remembers when the Lease that it last read was renewed. For a new leader, that is when the last one stopped.
type watchedLease struct {
	resourcelock.Interface
	renewed atomic.Int64
}

func (l *watchedLease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil {
		l.renewed.Store(record.RenewTime.Unix())
	}
	return record, raw, err
}

// lastRenewal is long ago if there was no Lease, which starts every timeout anew.
func (l *watchedLease) lastRenewal() time.Time { return time.Unix(max(1, l.renewed.Load()), 0) }
