package scheduler

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A large ledger that is written without pause fills etcd with its revisions,
// and takes a busy API server's time from the drains that it waits for.
const (
	largeLedgerGrants   = 50
	shortestLedgerPause = 500 * time.Millisecond
	longestLedgerPause  = 3 * time.Second
)

// ledgerStore is a leader's copy of the ledger. It is ahead of the informer,
// which serves only to notice that someone else has written.
type ledgerStore struct {
	client LedgerClient
	cache  Cache[*v1.UpdateLedger]
	now    func() time.Time

	// current is nil if the cluster has no ledger.
	current *v1.UpdateLedger
	// known lists the resource versions that current already accounts for, oldest
	// first. If it is empty, the ledger must be read again.
	known   []string
	written time.Time
	// writeTook is how long the last write took.
	writeTook time.Duration

	schemaChecked time.Time
}

func versionOf(ledger *v1.UpdateLedger) string {
	if ledger == nil {
		return ""
	}
	return ledger.ResourceVersion
}

// load returns the ledger's content, or nil if there is none.
func (s *ledgerStore) load(ctx context.Context) (*v1.UpdateLedgerSpec, error) {
	cached := versionOf(s.cache.Get(v1.LedgerName))
	// A cache that lacks the ledger may not have seen it yet, or may have seen it deleted again.
	if i := slices.Index(s.known, cached); i >= 0 && (cached != "" || s.current == nil) {
		s.known = s.known[i:]
	} else {
		live, err := s.client.Get(ctx, v1.LedgerName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			live = nil
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the ledger: %w", err)
		}
		s.current, s.known = live, []string{cached, versionOf(live)}
	}
	if s.current == nil {
		return nil, nil
	}
	return &s.current.Spec, nil
}

// compareAndSwap stores next, provided that nobody has written since load.
func (s *ledgerStore) compareAndSwap(ctx context.Context, next v1.UpdateLedgerSpec) (err error) {
	var written *v1.UpdateLedger
	began := s.now()
	switch {
	case s.current == nil:
		ledger := &v1.UpdateLedger{ObjectMeta: metav1.ObjectMeta{Name: v1.LedgerName}, Spec: next}
		written, err = s.client.Create(ctx, ledger, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	case equal(&s.current.Spec, &next):
		return nil
	default:
		ledger := &v1.UpdateLedger{ObjectMeta: s.current.ObjectMeta, Spec: next}
		// One empty entry stops the API server from tracking who owns each field, which is costly at this size.
		ledger.ManagedFields = []metav1.ManagedFieldsEntry{{}}
		written, err = s.client.Update(ctx, ledger, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict})
	}
	if err != nil {
		// The write may have taken effect all the same.
		s.known = nil
		return fmt.Errorf("cannot write the ledger: %w", err)
	}
	s.current, s.known, s.written = written, append(s.known, written.ResourceVersion), s.now()
	s.writeTook = s.written.Sub(began)
	return nil
}

// equal compares as the API server does. The plain comparison is several times faster, and settles most calls.
func equal[T any](a, b *T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

// nextWrite is the earliest time for the next write.
func (s *ledgerStore) nextWrite() time.Time {
	if s.current == nil || len(s.current.Spec.Grants) <= largeLedgerGrants {
		return time.Time{}
	}
	return s.written.Add(min(max(2*s.writeTook, shortestLedgerPause), longestLedgerPause))
}
