package statuswriter

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kubefake "k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/nodehistory"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/pkg/generated/clientset/versioned/fake"
)

// recordRig is a cluster whose API server compares resource versions, and the status writers that watch it.
type recordRig struct {
	t       *testing.T
	kube    *kubefake.Clientset
	refit   *fake.Clientset
	updates updateMap
	limits  nodehistory.Limits
	running []*recorder
	// refuse fails a request about a NodeHistory.
	refuse func(clienttesting.Action) error
}

type updateMap map[string]*v1.NodeUpdate

func (m updateMap) Get(name string) *v1.NodeUpdate { return m[name] }
func (m updateMap) List() []*v1.NodeUpdate         { return slices.Collect(maps.Values(m)) }

func newRecordRig(t *testing.T) *recordRig {
	r := &recordRig{t: t, kube: kubefake.NewSimpleClientset(), refit: fake.NewSimpleClientset(), updates: updateMap{}, limits: nodehistory.DefaultLimits(time.Hour * 24)}
	version := 0
	r.refit.PrependReactor("*", "nodehistories", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if r.refuse != nil {
			if err := r.refuse(action); err != nil {
				return true, nil, err
			}
		}
		if write, ok := action.(clienttesting.UpdateAction); ok {
			next := write.GetObject().(*v1.NodeHistory)
			stored, err := r.refit.Tracker().Get(action.GetResource(), "", next.Name)
			if err == nil && action.GetVerb() == "update" && stored.(*v1.NodeHistory).ResourceVersion != next.ResourceVersion {
				return true, nil, apierrors.NewConflict(v1.Resource("nodehistories"), next.Name, nil)
			}
			version++
			next.ResourceVersion = strconv.Itoa(version)
		}
		return false, nil, nil
	})
	return r
}

func (r *recordRig) start() *recorder {
	writer := newRecorder(slog.New(slog.DiscardHandler), &historyStore{
		histories: r.refit.RefitV1().NodeHistories(), nodes: r.kube.CoreV1().Nodes(), nodeUpdates: r.updates, limits: r.limits, now: time.Now, began: time.Now(),
	})
	for _, update := range r.updates {
		writer.nodeUpdateChanged(nil, update)
	}
	r.running = append(r.running, writer)
	return writer
}

func (r *recordRig) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *recordRig) flush() {
	for _, writer := range r.running {
		r.must(writer.flush(r.t.Context()))
	}
}

func (r *recordRig) put(name string, after *v1.NodeUpdate) {
	before := r.updates[name]
	if r.updates[name] = after; after == nil {
		delete(r.updates, name)
	}
	for _, writer := range r.running {
		writer.nodeUpdateChanged(before, after)
	}
}

func (r *recordRig) join(name, uid string) {
	r.must(r.kube.Tracker().Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(uid)}}))
	update := newNodeUpdate(bus.Node{Name: name, UID: uid})
	update.UID = types.UID("of-" + uid)
	r.put(name, update)
}

func (r *recordRig) update(name string) {
	next := r.updates[name].DeepCopy()
	next.Status.Stamp.Sequence++
	attempt := v1.Attempt{Grant: fmt.Sprint(name, next.Status.Stamp.Sequence), Finished: metav1.NewTime(time.Now().Truncate(time.Second))}
	next.Status.History = slices.Insert(next.Status.History[:min(len(next.Status.History), v1.KeptAttempts-1)], 0, attempt)
	r.put(name, next)
}

func (r *recordRig) leave(name string) {
	r.must(r.kube.Tracker().Delete(corev1.SchemeGroupVersion.WithResource("nodes"), "", name))
	r.put(name, nil)
}

// recorded describes each node on record. It fails if the index and the objects disagree.
func (r *recordRig) recorded() (lines []string) {
	list, err := r.refit.Tracker().List(v1.SchemeGroupVersion.WithResource("nodehistories"), v1.SchemeGroupVersion.WithKind("NodeHistory"), "")
	r.must(err)
	records, objects := nodehistory.Records{}, list.(*v1.NodeHistoryList).Items
	for _, object := range objects {
		r.must(nodehistory.Decode(object.Spec.Records, "", records.Add))
		if object.Name == v1.CurrentHistoryName && len(object.Spec.Index.Parts) != len(objects)-1 {
			r.t.Errorf("the index lists %d parts, and there are %d", len(object.Spec.Index.Parts), len(objects)-1)
		}
	}
	for _, n := range records.Sorted() {
		lines = append(lines, fmt.Sprintf("%s deleted=%t seen=%t attempts=%d", n.UID, n.Deleted != "", n.LastSeen == "", len(n.Attempts)))
	}
	return lines
}

func failOnce(verb string) func(clienttesting.Action) error {
	return func(action clienttesting.Action) error {
		if action.GetVerb() != verb {
			return nil
		}
		verb = ""
		return errors.New("the API server is away")
	}
}

func TestEveryDeletionIsRecordedOnce(t *testing.T) {
	const gone = "a1 deleted=true seen=true attempts=1"
	for name, c := range map[string]struct {
		happen func(*recordRig)
		want   []string
	}{
		"by two replicas": {func(r *recordRig) { r.start(); r.flush(); r.leave("a") }, []string{gone}},
		"while no writer runs": {
			func(r *recordRig) { r.running = nil; r.leave("a"); r.start() }, []string{"a1 deleted=true seen=false attempts=1"},
		},
		"while no writer runs, with the scheduler's word": {func(r *recordRig) {
			r.running = nil
			r.leave("a")
			writer := r.start()
			r.flush()
			writer.nodeDeleted(bus.Node{Name: "a", UID: "a1"}, bus.View[v1.NodeUpdateStatus]{Deleted: time.Now()})
		}, []string{gone}},
		"while no writer runs, and created again": {
			func(r *recordRig) { r.running = nil; r.leave("a"); r.join("a", "a2"); r.start() }, []string{"a1 deleted=true seen=false attempts=1"},
		},
		"not for a NodeUpdate alone": {func(r *recordRig) { r.put("a", nil) }, []string{"a1 deleted=false seen=true attempts=1"}},
		"not for an uninstall's":     {func(r *recordRig) { r.running = nil; r.put("a", nil); r.start() }, []string{"a1 deleted=false seen=true attempts=1"}},
		"after more attempts than fit it": {func(r *recordRig) {
			for range 7 {
				r.update("a")
			}
			r.leave("a")
		}, []string{"a1 deleted=true seen=true attempts=8"}},
		"after a failed write": {func(r *recordRig) {
			r.leave("a")
			if r.refuse = failOnce("update"); r.running[0].flush(r.t.Context()) == nil {
				r.t.Error("the write did not fail")
			}
			if r.flush(); len(r.kube.Actions()) != 1 {
				r.t.Errorf("the Node was read %d times", len(r.kube.Actions()))
			}
		}, []string{gone}},
		"after a crash between a new part and the index": {func(r *recordRig) {
			r.limits.PartBytes, r.running, r.refuse = 1, nil, failOnce("update")
			_ = r.start().flush(r.t.Context())
			r.running = nil
			r.start()
			r.leave("a")
		}, []string{gone}},
		"after someone has deleted the record": {func(r *recordRig) {
			r.must(r.refit.RefitV1().NodeHistories().Delete(r.t.Context(), v1.CurrentHistoryName, metav1.DeleteOptions{}))
			r.join("b", "b1")
			_ = r.running[0].flush(r.t.Context())
			r.flush()
			r.running = nil
			r.leave("a")
			r.start()
		}, []string{"a1 deleted=true seen=false attempts=1"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRecordRig(t)
			r.start()
			r.join("a", "a1")
			r.update("a")
			r.flush()
			c.happen(r)
			r.flush()
			if diff := cmp.Diff(c.want, r.recorded()); diff != "" {
				t.Errorf("record (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRequestsOfTheRecord(t *testing.T) {
	const nodes = 500
	for name, c := range map[string]struct {
		happen          func(r *recordRig, node string)
		over            time.Duration
		most, mostReads int
	}{
		"an idle day":                 {func(*recordRig, string) {}, 24 * time.Hour, 24, 0},
		"500 updates in an hour":      {(*recordRig).update, time.Hour, 7, 0},
		"500 deletions in one second": {(*recordRig).leave, time.Second, 1, nodes},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRecordRig(t)
				for i := range nodes {
					r.join(fmt.Sprint("n", i), fmt.Sprint("u", i))
				}
				writer := r.start()
				go func() { _ = writer.run(t.Context()) }()
				time.Sleep(time.Minute)
				r.refit.ClearActions()
				for i := range nodes {
					synctest.Wait()
					c.happen(r, fmt.Sprint("n", i))
					time.Sleep(c.over / nodes)
				}
				time.Sleep(recordEvery + time.Minute)
				synctest.Wait()
				recorded := len(r.recorded())
				if got, reads := len(r.refit.Actions()), len(r.kube.Actions()); got > c.most || reads > c.mostReads || recorded != nodes && !strings.Contains(name, "idle") {
					t.Errorf("%d nodes are recorded, with %d requests for the record and %d for Nodes", recorded, got, reads)
				}
			})
		})
	}
}

func TestAStoppingWriterRecordsWhatItHas(t *testing.T) {
	r := newRecordRig(t)
	synctest.Test(t, func(t *testing.T) {
		r.join("a", "a1")
		writer := r.start()
		go func() { _ = writer.run(t.Context()) }()
		time.Sleep(time.Minute)
		r.update("a")
	})
	if got := r.recorded(); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}

func TestWhatDoesNotFitInMemoryBecomesAGap(t *testing.T) {
	r := newRecordRig(t)
	writer := r.start()
	r.join("a", "a1")
	for range 2 * maxPendingAttempts {
		r.update("a")
	}
	r.refuse = failOnce("get")
	_ = writer.flush(t.Context())
	r.flush()
	if gaps := writer.store.current.Spec.Index.Gaps; len(gaps) != 1 {
		t.Errorf("got %+v", gaps)
	}
}
