// Package ledger reads the UpdateLedger for the services that must confirm a grant before they act on it.
package ledger

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
)

// pausePerGrant spaces out reads by their size: a full ledger is read twice a second.
const pausePerGrant = time.Millisecond

// Reader lets concurrent reconciles share reads of the ledger. Each gets a read that began after
// it asked, which is as fresh as one of its own.
type Reader struct {
	get func(context.Context) (*v1.UpdateLedger, error)

	// reading is locked for a read, and the pause after it.
	reading chan struct{}
	mu      sync.Mutex
	// next is a read that has not begun.
	next *ledgerRead
}

type ledgerRead struct {
	done   chan struct{}
	ledger *v1.UpdateLedger
	err    error
}

// NewReader reads from the API server, with no cache.
func NewReader(env *service.Env) *Reader {
	return newReader(func(ctx context.Context) (*v1.UpdateLedger, error) {
		return env.Refit.RefitV1().UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
	})
}

func newReader(get func(context.Context) (*v1.UpdateLedger, error)) *Reader {
	return &Reader{get: get, reading: make(chan struct{}, 1)}
}

// Read returns a ledger that must not be changed.
func (s *Reader) Read(ctx context.Context) (*v1.UpdateLedger, error) {
	s.mu.Lock()
	if s.next == nil {
		s.next = &ledgerRead{done: make(chan struct{})}
		go s.serve(context.WithoutCancel(ctx))
	}
	read := s.next
	s.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-read.done:
		return read.ledger, read.err
	}
}

func (s *Reader) serve(ctx context.Context) {
	s.reading <- struct{}{}
	defer func() { <-s.reading }()
	s.mu.Lock()
	read := s.next
	s.next = nil
	s.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, service.RequestTimeout)
	defer cancel()
	read.ledger, read.err = s.get(ctx)
	close(read.done)
	if read.err == nil {
		time.Sleep(time.Duration(len(read.ledger.Spec.Grants)) * pausePerGrant)
	}
}
