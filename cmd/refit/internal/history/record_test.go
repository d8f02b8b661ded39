package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/nodehistory"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/pkg/generated/clientset/versioned/fake"
)

func gone(name string, h int, attempts ...v1.Attempt) v1.NodeRecord {
	return v1.NodeRecord{Name: name, UID: types.UID(fmt.Sprint(name, "-", h)), Joined: v1.TimestampOf(hour(h - 3).Time), Deleted: v1.TimestampOf(hour(h).Time), Attempts: attempts}
}

func TestDeletedNodesReadsOnlyThePartsThatItNeeds(t *testing.T) {
	object := func(name string, records ...v1.NodeRecord) *v1.NodeHistory {
		return &v1.NodeHistory{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.NodeHistorySpec{Records: nodehistory.Encode(records)}}
	}
	current := object(v1.CurrentHistoryName, gone("d", 8), gone("c", 6), v1.NodeRecord{Name: "present", UID: "p", Attempts: []v1.Attempt{attempt(7, "")}})
	current.Spec.Index = v1.HistoryIndex{
		Since: hour(1), DroppedFor: v1.HistorySize, Written: metav1.Now(),
		Parts: []v1.HistoryPart{{Name: "first", Until: hour(2)}, {Name: "second", Until: hour(6)}},
	}
	first, second := object("first", gone("a", 2)), object("second", gone("b", 4), gone("c", 6))
	damaged := &v1.NodeHistory{ObjectMeta: first.ObjectMeta, Spec: v1.NodeHistorySpec{Records: []byte("x")}}
	for name, c := range map[string]struct {
		objects         []runtime.Object
		since, requests int
		want, missing   string
	}{
		"the newest":          {[]runtime.Object{current, first, second}, 7, 1, "d", ""},
		"one that both have":  {[]runtime.Object{current, first, second}, 5, 2, "cd", ""},
		"all":                 {[]runtime.Object{current, first, second}, 1, 3, "abcd", ""},
		"more than is kept":   {[]runtime.Object{current, first, second}, 0, 3, "abcd", "reached its size limit"},
		"a part that is gone": {[]runtime.Object{current, second}, 1, 3, "bcd", "before 2027-01-04T02:00:00Z are missing, since NodeHistory first cannot be read"},
		"a damaged part":      {[]runtime.Object{current, damaged, second}, 1, 3, "bcd", "NodeHistory first cannot be read"},
		"no record":           {nil, 1, 1, "", "the cluster has no NodeHistory"},
	} {
		t.Run(name, func(t *testing.T) {
			api, got := fake.NewSimpleClientset(c.objects...), ""
			nodes, missing := DeletedNodes(t.Context(), &kubeclient.Client{Refit: api}, hour(c.since).Time)
			for _, n := range nodes {
				got += n.Name
			}
			if notes := strings.Join(missing, "\n"); got != c.want || len(api.Actions()) != c.requests || !strings.Contains(notes, c.missing) || c.missing == "" && notes != "" {
				t.Errorf("got %q after %d requests, and %q", got, len(api.Actions()), missing)
			}
		})
	}
}

func TestANodesHistoryUsesTheRecord(t *testing.T) {
	present := func(history ...v1.Attempt) *v1.NodeUpdate {
		n := node(history...)
		n.OwnerReferences = []metav1.OwnerReference{{Kind: "Node", UID: "n1-9"}}
		return n
	}
	rejoined := present()
	rejoined.Status.Joined = v1.TimestampOf(hour(6).Time)
	cordon := stored(3, "drainer", "Cordoned")
	cordon.About.Node.UID = "n1-5"
	draining := gone("n1", 9)
	draining.Last.Phase, draining.LastSeen = v1.PhaseDraining, v1.TimestampOf(hour(8).Time)
	for name, c := range map[string]struct {
		records
		recorded v1.NodeRecord
		want     string
	}{
		"attempts before the last five": {
			records{status: present(attempt(8, ""), attempt(7, ""), attempt(6, ""), attempt(5, ""), attempt(4, ""))},
			v1.NodeRecord{Name: "n1", UID: "n1-9", Attempts: []v1.Attempt{attempt(4, ""), attempt(3, "")}},
			"Since 2027-01-04T02:00:00Z, Refit worked on n1 6 times, and rebooted it 6 times.",
		},
		"a deleted node": {
			records{}, gone("n1", 9, attempt(7, v1.ReasonUpdated)),
			"Since 2027-01-04T06:00:00Z, Refit worked on n1 once, and rebooted it once. The node is no longer in the cluster.",
		},
		"a NodeUpdate that outlives its Node": {
			records{status: present(attempt(7, v1.ReasonUpdated))}, gone("n1", 9, attempt(7, v1.ReasonUpdated)),
			"Since 2027-01-04T06:00:00Z, Refit worked on n1 once, and rebooted it once. The node is no longer in the cluster.",
		},
		"a node that was last seen draining": {
			records{}, draining,
			"Since 2027-01-04T06:00:00Z, Refit worked on n1 once, and has seen no reboot that it asked for. The node is no longer in the cluster.",
		},
		"an earlier node of the name": {
			records{status: rejoined, stored: []bus.StoredEvent{cordon}, grants: []v1.Grant{{ID: "old", Node: "n1", NodeUID: "n1-5"}}}, gone("n1", 5, attempt(3, v1.ReasonUpdated)),
			"Refit has not cordoned, drained or rebooted n1 since 2027-01-04T06:00:00Z. This does not count the 1 earlier node of that name.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.name, c.record = "n1", record{nodes: nodehistory.Records{c.recorded.UID: c.recorded}, index: v1.HistoryIndex{Since: hour(1), Written: hour(10)}}
			got := c.nodeHistory(time.Time{}, hour(10).Time)
			if diff := cmp.Diff(c.want, got.Answer); diff != "" || got.Missing != nil {
				t.Errorf("missing: %q; answer (-want +got):\n%s\n%s", got.Missing, diff, got.Text(term.Screen{}))
			}
		})
	}
}

func TestAHistoryOfAllTimeSaysWhenItIsPartial(t *testing.T) {
	for name, c := range map[string]struct {
		droppedFor    v1.HistoryLimit
		oldest, notes int
	}{
		"the record is older than every rollout": {"", 6, 0},
		"a rollout began before the record":      {"", 4, 1},
		"something was dropped":                  {v1.HistoryAge, 6, 1},
	} {
		r := record{index: v1.HistoryIndex{Since: hour(5), DroppedFor: c.droppedFor, Written: hour(9)}}
		if got := r.lacksOfAll(time.Time{}, hour(c.oldest).Time, hour(10).Time); len(got) != c.notes {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
