package ledger

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestPassesShareOnlyReadsThatBeganAfterTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var generation, reads atomic.Int64
		shared := newReader(func(context.Context) (*v1.UpdateLedger, error) {
			reads.Add(1)
			ledger := &v1.UpdateLedger{Spec: v1.UpdateLedgerSpec{Grants: make([]v1.Grant, 500)}}
			ledger.Generation = generation.Load()
			time.Sleep(50 * time.Millisecond)
			return ledger, nil
		})
		var passes sync.WaitGroup
		for range 500 {
			passes.Go(func() {
				written := generation.Add(1)
				if ledger, err := shared.Read(t.Context()); err != nil || ledger.Generation < written {
					t.Errorf("a pass that asked after write %d got an earlier ledger, or the error %v", written, err)
				}
			})
			time.Sleep(10 * time.Millisecond)
		}
		passes.Wait()
		if reads.Load() > 11 {
			t.Errorf("500 passes in 5 s made %d reads", reads.Load())
		}
		// The last pause must end before the test does.
		time.Sleep(time.Second)
	})
}
