package scheduler

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const leaseName = "refit-scheduler"

// DefaultLease lets a standby lead within 20 s of a leader's death. It looks every
// retry period, which jitter stretches up to 2.2 times. So it may see both the last
// renewal and the lapse 3.5 s late.
const DefaultLease = 12 * time.Second

// stand runs for leader until ctx ends, and again each time that it loses the
// lead. The lead only saves work: safety rests on the ledger's compare-and-swap.
func (s *scheduler) stand(ctx context.Context, lease time.Duration) error {
	host, _ := os.Hostname()
	// The elector does not wait for a term to end before it returns.
	var inTerm sync.Mutex
	config := leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: s.env.Namespace, Name: leaseName},
			Client:     s.env.Leases.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + newID()},
		},
		LeaseDuration: lease, RenewDeadline: lease * 2 / 3, RetryPeriod: lease * 2 / 15,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) {
				inTerm.Lock()
				defer inTerm.Unlock()
				s.lead(ctx)
			},
			OnStoppedLeading: func() {},
		},
	}
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(config)
		if err != nil {
			return fmt.Errorf("cannot stand for leader: %w", err)
		}
		elector.Run(ctx)
	}
	inTerm.Lock()
	defer inTerm.Unlock()
	return nil
}
