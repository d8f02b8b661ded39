package scheduler

import (
	"context"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// movedOn is an API server whose ledger is at version 2.
type movedOn struct{ LedgerClient }

func (movedOn) Update(_ context.Context, ledger *v1.UpdateLedger, _ metav1.UpdateOptions) (*v1.UpdateLedger, error) {
	if ledger.ResourceVersion == "1" {
		return nil, apierrors.NewConflict(v1.Resource("updateledgers"), ledger.Name, nil)
	}
	return ledger, nil
}

func TestAStaleLeadersWriteConflicts(t *testing.T) {
	s := &ledgerStore{client: movedOn{}, now: time.Now, current: &v1.UpdateLedger{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}}, known: []string{"1"}}
	if err := s.compareAndSwap(t.Context(), v1.UpdateLedgerSpec{Grants: []v1.Grant{{ID: "g"}}}); !apierrors.IsConflict(err) || s.known != nil {
		t.Errorf("the write returned %v and still trusts versions %q; want a conflict and none", err, s.known)
	}
}

func TestALargeLedgerRestsLongerAfterASlowWrite(t *testing.T) {
	written := time.Unix(1000, 0)
	for _, c := range []struct {
		grants     int
		took, rest time.Duration
	}{
		{50, time.Second, 0},
		{51, 10 * time.Millisecond, 500 * time.Millisecond},
		{500, time.Second, 2 * time.Second},
		{500, 10 * time.Second, 3 * time.Second},
	} {
		s := &ledgerStore{current: &v1.UpdateLedger{Spec: v1.UpdateLedgerSpec{Grants: make([]v1.Grant, c.grants)}}, written: written, writeTook: c.took}
		if rest := max(0, s.nextWrite().Sub(written)); rest != c.rest {
			t.Errorf("%d grants written in %s: it rests %s, want %s", c.grants, c.took, rest, c.rest)
		}
	}
}

// deletesAtOnce is an API server on which someone deletes each ledger as soon as it is created.
type deletesAtOnce struct{ LedgerClient }

func (deletesAtOnce) Get(_ context.Context, name string, _ metav1.GetOptions) (*v1.UpdateLedger, error) {
	return nil, apierrors.NewNotFound(v1.Resource("updateledgers"), name)
}

func (deletesAtOnce) Create(_ context.Context, ledger *v1.UpdateLedger, _ metav1.CreateOptions) (*v1.UpdateLedger, error) {
	ledger.ResourceVersion = "1"
	return ledger, nil
}

type emptyCache struct{ Cache[*v1.UpdateLedger] }

func (emptyCache) Get(string) *v1.UpdateLedger { return nil }

func TestALedgerThatIsDeletedBeforeTheCacheShowsItCountsAsGone(t *testing.T) {
	s := &ledgerStore{client: deletesAtOnce{}, cache: emptyCache{}, now: time.Now}
	for range 2 {
		if ledger, err := s.load(t.Context()); ledger != nil || err != nil {
			t.Fatalf("loaded %+v with the error %v, want no ledger", ledger, err)
		}
		if err := s.compareAndSwap(t.Context(), v1.UpdateLedgerSpec{Grants: []v1.Grant{{ID: "g"}}}); err != nil {
			t.Fatal(err)
		}
	}
}
