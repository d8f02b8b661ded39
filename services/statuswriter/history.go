package statuswriter

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/nodehistory"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
)

const (
	// A node that joins or is deleted is recorded after gatherFor, together with all that do so meanwhile.
	gatherFor = 2 * time.Second
	// Other changes wait for up to recordEvery, so that a node's update costs no request of its own.
	recordEvery = 10 * time.Minute
	// recordBytesPerSecond spaces out the writes of a large cluster's record, since etcd keeps each until it compacts.
	recordBytesPerSecond = 20_000
	firstRecordRetry     = 5 * time.Second
	longestRecordRetry   = time.Minute
	lastRecordWithin     = 3 * time.Second
	// These bound what waits in memory while the record cannot be written.
	maxPendingNodes    = 20_000
	maxPendingAttempts = 50
)

// recorder gathers what is new about nodes, and adds it to the NodeHistory in batches. No status waits for it.
type recorder struct {
	log    *slog.Logger
	store  *historyStore
	urgent service.Signal

	mu      sync.Mutex
	pending nodehistory.Records
	// lostSince is when the first record was discarded for lack of room.
	lostSince time.Time
}

func newRecorder(log *slog.Logger, store *historyStore) *recorder {
	return &recorder{log: log, store: store, urgent: service.NewSignal(), pending: nodehistory.Records{}}
}

// nodeUpdateChanged takes the events of the cache. The garbage collector deletes a NodeUpdate with its Node.
func (r *recorder) nodeUpdateChanged(before, after *v1.NodeUpdate) {
	replaced := before == nil || after == nil || before.UID != after.UID
	if before != nil && replaced {
		r.note(recordOf(before, time.Now()))
	}
	if after != nil {
		r.note(recordOf(after, time.Time{}))
	}
	// A new NodeUpdate gets its first status a moment after it is created.
	if replaced || before.Status.Policy != after.Status.Policy {
		r.urgent.Raise()
	}
}

func recordOf(update *v1.NodeUpdate, deleted time.Time) v1.NodeRecord {
	record := nodehistory.RecordOf(update.Name, update.NodeUID(), update.Status)
	record.Deleted = v1.TimestampOf(deleted)
	return record
}

// nodeDeleted takes the scheduler's last status of a node. It waits on the bus while no status writer runs.
func (r *recorder) nodeDeleted(node bus.Node, view bus.View[v1.NodeUpdateStatus]) {
	record := nodehistory.RecordOf(node.Name, types.UID(node.UID), view.Status)
	record.Deleted = v1.TimestampOf(view.Deleted)
	r.note(record)
	r.urgent.Raise()
}

func (r *recorder) note(record v1.NodeRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier, known := r.pending[record.UID]
	switch {
	case record.UID == "":
	case !known && len(r.pending) >= maxPendingNodes, len(earlier.Attempts) >= maxPendingAttempts && record.Deleted == "":
		if r.lostSince.IsZero() {
			r.lostSince = time.Now()
		}
	default:
		r.pending.Add(record)
	}
}

// run records until ctx ends, and once more then.
func (r *recorder) run(ctx context.Context) error {
	for retry := firstRecordRetry; ctx.Err() == nil; {
		if err := r.flush(ctx); err != nil {
			if ctx.Err() == nil {
				r.log.Warn("cannot record deleted nodes in the NodeHistory; rollouts go on. If its CRD or a right is missing, apply the manifests of this release", "error", err)
			}
			service.Sleep(ctx, retry)
			retry = min(2*retry, longestRecordRetry)
			continue
		}
		retry = firstRecordRetry
		service.Sleep(ctx, time.Duration(r.store.size())*time.Second/recordBytesPerSecond)
		select {
		case <-ctx.Done():
		case <-time.After(recordEvery):
		case <-r.urgent:
			service.Sleep(ctx, gatherFor)
		}
	}
	// The node that this pod is leaving may be deleted before the next pod runs.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastRecordWithin)
	defer cancel()
	if err := r.flush(ctx); err != nil {
		r.log.Warn("cannot write the NodeHistory before stopping", "error", err)
	}
	return nil
}

// flush stores all that is pending. What it cannot store stays pending.
func (r *recorder) flush(ctx context.Context) error {
	r.mu.Lock()
	news, lostSince := r.pending, r.lostSince
	r.pending, r.lostSince = nodehistory.Records{}, time.Time{}
	r.mu.Unlock()

	left, err := r.store.add(ctx, news, lostSince)
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, record := range r.pending {
			if _, known := left[record.UID]; known || len(left) < maxPendingNodes {
				left.Add(record)
			} else if lostSince.IsZero() {
				lostSince = time.Now()
			}
		}
		if r.pending = left; !lostSince.IsZero() {
			r.lostSince = lostSince
		}
	}
	return err
}
