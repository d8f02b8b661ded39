package integrator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/tasks"
)

// Nothing asks the integrator to undo its work. It compares what it has made with the ledger,
// which covers a crash, a deleted Node or policy, and a lost ledger alike.

const (
	// SweepEvery is for as long as anything that it has made exists.
	SweepEvery = time.Second
	// searchAllEvery finds what another replica has left behind.
	searchAllEvery = 5 * time.Minute
	// A place in which something could not be undone is searched again after retryAfter, and then ever less often.
	retryAfter = 2 * time.Second
	// askAlertsEvery is for a silence that waits for its alerts to resolve.
	askAlertsEvery = 5 * time.Second
)

// leftover is a Job, a pod or a silence that the integrator has made.
type leftover struct {
	wanted func(*v1.UpdateLedgerSpec) bool
	undo   func(context.Context, *v1.UpdateLedgerSpec) error
}

// sweeper is used by Sweep alone.
type sweeper struct {
	searchedAll time.Time
	// open has the places that hold something, or may.
	open map[place]*openPlace
}

type openPlace struct {
	// kept is what the last search found, and left.
	kept []leftover
	// due, if set, is when to search again whatever the ledger says.
	due      time.Time
	failures int
}

// Sweep undoes what the ledger no longer wants, and says how soon to call it again. Calls must not overlap.
func (i *Integrator) Sweep(ctx context.Context) (again time.Duration, err error) {
	s, now := &i.sweeper, i.runtime.Now()
	if now.Sub(s.searchedAll) >= searchAllEvery {
		if err := i.openAll(ctx); err != nil {
			return retryAfter, err
		}
	}
	due, err := i.placesToSearch(ctx)
	for _, where := range due {
		err = errors.Join(err, i.sweepPlace(ctx, where))
	}
	// A slow search must not put off the next by as long again.
	now = i.runtime.Now()
	again = s.searchedAll.Add(searchAllEvery).Sub(now)
	for _, open := range s.open {
		if open.due.IsZero() {
			again = min(again, SweepEvery)
		} else {
			again = min(again, open.due.Sub(now))
		}
	}
	return max(again, SweepEvery), err
}

// openAll has every place in the ConfigMap searched.
func (i *Integrator) openAll(ctx context.Context) error {
	record, err := i.api.Record(ctx)
	if err != nil {
		return err
	}
	now := i.runtime.Now()
	i.places.learn(record)
	i.sweeper.searchedAll = now
	i.places.mu.Lock()
	all := slices.Collect(maps.Keys(i.places.notes))
	i.places.mu.Unlock()
	for _, where := range all {
		i.places.markWritten(where)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	maps.DeleteFunc(i.progress, func(_ bus.Ticket, p progress) bool { return now.Sub(p.next) > forgetAfter })
	return nil
}

// placesToSearch are those that were written to, and those that hold something which the ledger no longer wants.
func (i *Integrator) placesToSearch(ctx context.Context) (due []place, err error) {
	s, now := &i.sweeper, i.runtime.Now()
	i.places.mu.Lock()
	written := i.places.written
	i.places.written = nil
	i.places.mu.Unlock()
	if s.open == nil {
		s.open = map[place]*openPlace{}
	}
	for where := range written {
		s.open[where] = cmp.Or(s.open[where], &openPlace{})
	}
	var ledger *v1.UpdateLedgerSpec
	for _, where := range slices.SortedFunc(maps.Keys(s.open), func(a, b place) int { return cmp.Compare(a.key(), b.key()) }) {
		open := s.open[where]
		if written[where] && open.failures == 0 || !open.due.IsZero() && !now.Before(open.due) {
			due = append(due, where)
			continue
		}
		if len(open.kept) > 0 && ledger == nil && err == nil {
			ledger, err = i.ledger(ctx)
		}
		if ledger != nil && slices.ContainsFunc(open.kept, func(l leftover) bool { return !l.wanted(ledger) }) {
			due = append(due, where)
		}
	}
	return due, ignoreObsolete(err)
}

// ignoreObsolete is for a missing ledger. Nothing is undone until the scheduler has made another, with the grants that it could recover.
func ignoreObsolete(err error) error {
	if errors.Is(err, tasks.ErrObsolete) {
		return nil
	}
	return err
}

func (i *Integrator) sweepPlace(ctx context.Context, where place) error {
	open := i.sweeper.open[where]
	kept, lingers, err := i.undoIn(ctx, where)
	now := i.runtime.Now()
	unused := now.Sub(i.places.lastUsed(where))
	switch {
	case err != nil && unused < giveUpAfter:
		*open = openPlace{due: now.Add(min(retryAfter<<min(open.failures, 8), searchAllEvery)), failures: open.failures + 1}
		if apierrors.IsConflict(err) {
			return nil
		}
		if err = ignoreObsolete(err); err != nil {
			err = fmt.Errorf("cannot clean up %s %s%s: %w", where.Holds, where.Namespace, where.Server.URL, err)
		}
		return err
	case lingers:
		*open = openPlace{kept: kept, due: now.Add(askAlertsEvery)}
	case len(kept) > 0:
		*open = openPlace{kept: kept}
	default:
		delete(i.sweeper.open, where)
		if unused > dropAfter {
			return i.dropNote(ctx, where)
		}
	}
	return nil
}

// undoIn reads the ledger after the search. All that it has found was made before then, and so for a grant that was in the ledger before then.
func (i *Integrator) undoIn(ctx context.Context, where place) (kept []leftover, lingers bool, err error) {
	var found []leftover
	switch where.Holds {
	case holdsJobs:
		found, err = i.jobLeftovers(ctx, where.Namespace)
	case holdsPods:
		found, err = i.podLeftovers(ctx, where.Namespace)
	case holdsSilences:
		found, err = i.silenceLeftovers(ctx, where.Server)
	}
	if err != nil || len(found) == 0 {
		return nil, false, err
	}
	ledger, err := i.ledger(ctx)
	if err != nil {
		return nil, false, err
	}
	for _, l := range found {
		if l.wanted(ledger) {
			kept = append(kept, l)
		} else if undoErr := l.undo(ctx, ledger); errors.Is(undoErr, errAlertsFire) {
			lingers = true
		} else if !apierrors.IsNotFound(undoErr) {
			err = cmp.Or(err, undoErr)
		}
	}
	return kept, lingers, err
}

// dropNote leaves a note that another replica has renewed meanwhile.
func (i *Integrator) dropNote(ctx context.Context, where place) error {
	record, err := i.api.ChangeRecord(ctx, func(data map[string]string) {
		if n := (note{}); json.Unmarshal([]byte(data[where.key()]), &n) != nil || i.runtime.Now().Sub(n.Used) > dropAfter {
			delete(data, where.key())
		}
	})
	if err == nil {
		i.places.learn(record)
	}
	return err
}
