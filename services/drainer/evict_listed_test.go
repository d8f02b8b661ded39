package drainer

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/tasks"
)

// listedPods is the API and the Runtime of a node with the pods a, b and c. Any request but a read of
// the ledger or an eviction panics.
type listedPods struct {
	API
	Runtime
	drainer *Drainer
	ledger  v1.UpdateLedgerSpec
	now     time.Time
	// answer answers each eviction.
	answer func() error
	// asked has the UID in each eviction's precondition, and events the reason of each event.
	asked, events []string
}

func newListedPods(policy string, listed ...v1.Eviction) *listedPods {
	c := &listedPods{answer: func() error { return nil }}
	c.ledger.Policies = []v1.PolicyRecord{{Name: policy, Rollouts: []v1.Rollout{{}, {Evictions: listed}}}}
	pods := map[string]*cluster.Pod{}
	for _, name := range []string{"a", "b", "c"} {
		pod := &cluster.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}, Node: "n", Owner: cluster.OwnerService}
		pods[pod.Key()] = pod
	}
	c.drainer = New("refit-system", c, Caches{
		Policy:  func(string) *v1.UpdatePolicy { return &v1.UpdatePolicy{} },
		Pod:     func(key string) *cluster.Pod { return pods[key] },
		PodsOn:  func(string) []*cluster.Pod { return []*cluster.Pod{pods["shop/a"], pods["shop/b"], pods["shop/c"]} },
		Budgets: cluster.NewBudgetSet(),
	}, c)
	return c
}

func (c *listedPods) send(t *testing.T, pods ...string) {
	t.Helper()
	task := bus.Task{Ticket: bus.Ticket{Step: bus.StepEvict}, Evict: &bus.EvictTask{Policy: bus.PolicyRef{Name: "workers"}, Pods: pods}}
	if _, err := c.drainer.Reconcile(t.Context(), bus.Node{Name: "n", UID: "u"}, task); err != nil && !errors.Is(err, tasks.ErrObsolete) {
		t.Fatal(err)
	}
}

func (c *listedPods) Ledger(context.Context) (*v1.UpdateLedger, error) {
	return &v1.UpdateLedger{Spec: *c.ledger.DeepCopy()}, nil
}

func (c *listedPods) Evict(_ context.Context, _ *cluster.Pod, options *metav1.DeleteOptions) error {
	c.asked = append(c.asked, string(*options.Preconditions.UID))
	return c.answer()
}

func (c *listedPods) Now() time.Time { return c.now }

func (c *listedPods) Announce(_ bus.Topic, event bus.Event) {
	c.events = append(c.events, event.Reason)
}

func TestOnlyPodsThatBothTheTaskAndTheLedgerListAreEvicted(t *testing.T) {
	for name, tc := range map[string]struct {
		cluster *listedPods
		want    []string
	}{
		"Listed":        {newListedPods("workers", v1.Eviction{Node: "n", UID: "b"}, v1.Eviction{Node: "n", UID: "c"}), []string{"b"}},
		"NoLonger":      {newListedPods("workers"), nil},
		"AnotherPolicy": {newListedPods("storage", v1.Eviction{Node: "n", UID: "b"}), nil},
		"AnotherNode":   {newListedPods("workers", v1.Eviction{Node: "m", UID: "b"}), nil},
	} {
		tc.cluster.send(t, "a", "b")
		tc.cluster.send(t, "a", "b")
		if !slices.Equal(tc.cluster.asked, tc.want) || len(tc.cluster.events) != len(tc.want) {
			t.Errorf("%s: evicted %v with the events %v, want %v with one each", name, tc.cluster.asked, tc.cluster.events, tc.want)
		}
	}
}

func TestARefusedEvictionIsRetriedAndAnnouncedOnce(t *testing.T) {
	c := newListedPods("workers", v1.Eviction{Node: "n", UID: "a"})
	for _, answer := range []error{apierrors.NewTooManyRequests("needs 2 healthy pods", 10), apierrors.NewTooManyRequests("needs 3", 10), nil} {
		c.answer = func() error { return answer }
		c.send(t, "a")
	}
	if want := []string{"EvictionRefused", "Evicted"}; len(c.asked) != 3 || !slices.Equal(c.events, want) {
		t.Errorf("%d attempts with the events %v, want 3 with %v", len(c.asked), c.events, want)
	}
}

func TestTheLedgerIsReadAgainAfterASlowEviction(t *testing.T) {
	c := newListedPods("workers", v1.Eviction{Node: "n", UID: "a"}, v1.Eviction{Node: "n", UID: "b"})
	c.answer = func() error {
		c.now, c.ledger.Policies = c.now.Add(confirmationLasts+time.Millisecond), nil
		return nil
	}
	if c.send(t, "a", "b"); !slices.Equal(c.asked, []string{"a"}) {
		t.Errorf("evicted %v, want only the pod whose eviction began while the ledger listed it", c.asked)
	}
}
