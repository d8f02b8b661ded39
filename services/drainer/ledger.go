package drainer

import (
	"context"
	"sync"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
)

// pausePerGrant spaces out reads by their size: a full ledger is read twice a second.
const pausePerGrant = time.Millisecond

// sharedLedger lets concurrent reconciles share reads of the ledger. Each gets a read that began after
// it asked, which is as fresh as one of its own.
type sharedLedger struct {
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

func newSharedLedger(get func(context.Context) (*v1.UpdateLedger, error)) *sharedLedger {
	return &sharedLedger{get: get, reading: make(chan struct{}, 1)}
}

// read returns a ledger that must not be changed.
func (s *sharedLedger) read(ctx context.Context) (*v1.UpdateLedger, error) {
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

func (s *sharedLedger) serve(ctx context.Context) {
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
