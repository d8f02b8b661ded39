package statuswriter

import (
	"context"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/refit-operator/refit/internal/nodehistory"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	typedv1 "github.com/refit-operator/refit/pkg/generated/clientset/versioned/typed/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
)

const (
	// maxRecordRaces is how often in a row a batch is tried again at once, after another replica wrote first.
	maxRecordRaces = 5
	// recordTimeout leaves time to confirm the deletion of thousands of nodes.
	recordTimeout = 6 * service.RequestTimeout
)

type nodeUpdateCache interface {
	Get(name string) *v1.NodeUpdate
	List() []*v1.NodeUpdate
}

// historyStore reads and writes the NodeHistory objects. It holds only the current one, and watches none.
type historyStore struct {
	histories   typedv1.NodeHistoryInterface
	nodes       typedcorev1.NodeInterface
	nodeUpdates nodeUpdateCache
	limits      nodehistory.Limits
	now         func() time.Time
	// began is since when this process has gathered records.
	began time.Time
	// current is the object as last read or written, or nil.
	current *v1.NodeHistory
	// gone has the deletions that are confirmed and not yet stored, so that a further write reads no Node again.
	gone map[types.UID]bool
}

func (s *historyStore) size() int {
	if s.current == nil {
		return 0
	}
	return len(s.current.Spec.Records) + len(s.current.Spec.Present)
}

// add stores news, in as many writes as that takes. With an error it returns what is not stored.
func (s *historyStore) add(ctx context.Context, news nodehistory.Records, lostSince time.Time) (nodehistory.Records, error) {
	for races := 0; ; {
		left, err := s.write(ctx, news, lostSince)
		switch {
		case err == nil && len(left) == 0:
			s.gone = nil
			return nil, nil
		case err == nil:
			news, lostSince, races = left, time.Time{}, 0
		case races < maxRecordRaces && (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)):
			s.current, races = nil, races+1
		default:
			s.current = nil
			return news, err
		}
	}
}

func (s *historyStore) write(ctx context.Context, news nodehistory.Records, lostSince time.Time) (left nodehistory.Records, err error) {
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	if err := s.read(ctx); err != nil {
		return nil, err
	}
	now := s.now()
	current := nodehistory.Open(s.current.Spec, s.limits, s.began)
	if news = maps.Clone(news); s.current.ResourceVersion == "" {
		s.addPresent(news)
	}
	if err := s.confirmDeletions(ctx, current, news, now); err != nil {
		return nil, err
	}
	change := current.Apply(news, lostSince, now)
	if change.Current == nil {
		return change.Left, nil
	}

	create := metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: strict}
	if change.Create != nil {
		if _, err := s.histories.Create(ctx, change.Create, create); err != nil && !apierrors.IsAlreadyExists(err) {
			return nil, fmt.Errorf("cannot create NodeHistory %s: %w", change.Create.Name, err)
		}
	}
	for _, name := range change.Delete {
		if err := s.histories.Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("cannot delete NodeHistory %s: %w", name, err)
		}
	}
	next := &v1.NodeHistory{ObjectMeta: *s.current.ObjectMeta.DeepCopy(), Spec: *change.Current}
	if next.ResourceVersion == "" {
		s.current, err = s.histories.Create(ctx, next, create)
	} else {
		s.current, err = s.histories.Update(ctx, next, metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: strict})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write NodeHistory %s: %w", next.Name, err)
	}
	// If someone deletes the record, the next one is complete only from here on.
	s.began = now
	return change.Left, nil
}

func (s *historyStore) read(ctx context.Context) (err error) {
	if s.current != nil {
		return nil
	}
	if s.current, err = s.histories.Get(ctx, v1.CurrentHistoryName, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		s.current = &v1.NodeHistory{ObjectMeta: metav1.ObjectMeta{Name: v1.CurrentHistoryName}}
	} else if err != nil {
		return fmt.Errorf("cannot read NodeHistory %s: %w", v1.CurrentHistoryName, err)
	}
	return nil
}

// addPresent gives a new record all nodes, and not only those that have changed.
func (s *historyStore) addPresent(news nodehistory.Records) {
	for _, update := range s.nodeUpdates.List() {
		if update.NodeUID() != "" {
			news.Add(recordOf(update, time.Time{}))
		}
	}
}

// confirmDeletions adds the nodes that have gone unseen, and reads each Node that seems to be deleted.
// A person, or an uninstall, may have deleted only its NodeUpdate.
func (s *historyStore) confirmDeletions(ctx context.Context, current *nodehistory.Current, news nodehistory.Records, now time.Time) error {
	for _, record := range current.Missing(s.hasNodeUpdate, now) {
		news.Add(record)
	}
	if s.gone == nil {
		s.gone = map[types.UID]bool{}
	}
	for uid, record := range news {
		if record.Deleted == "" || s.gone[uid] || current.HasDeleted(record) {
			continue
		}
		switch node, err := s.nodes.Get(ctx, record.Name, metav1.GetOptions{}); {
		case err == nil && node.UID == uid:
			record.Deleted, record.LastSeen = "", ""
			news[uid] = record
		case err == nil || apierrors.IsNotFound(err):
			s.gone[uid] = true
		default:
			return fmt.Errorf("cannot check that Node %s is deleted: %w", record.Name, err)
		}
	}
	return nil
}

func (s *historyStore) hasNodeUpdate(record v1.NodeRecord) bool {
	update := s.nodeUpdates.Get(record.Name)
	return update != nil && update.IsFor(record.UID)
}
