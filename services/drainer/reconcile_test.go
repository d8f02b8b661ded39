package drainer

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/tasks"
)

// oneNode is the API and the Runtime of a cluster with one Node, one pod and one grant.
type oneNode struct {
	API
	Runtime
	node    *corev1.Node
	cached  *corev1.Node
	grant   v1.Grant
	evicted []*metav1.DeleteOptions
	// before holds what happens once that many requests have been served.
	before   map[int]func()
	requests int
	now      time.Time
	// again is whether another pass was asked for at once.
	again bool
}

func newOneNode() *oneNode {
	return &oneNode{
		node:  &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", UID: "u", ResourceVersion: "0"}},
		now:   time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC),
		grant: v1.Grant{ID: "g", Node: "n", NodeUID: "u", Step: v1.StepDrain},
	}
}

func (c *oneNode) pass(step bus.Step) error {
	pod := &cluster.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-0", UID: "first"}, Node: "n", Owner: cluster.OwnerService}
	_, err := New("refit-system", c, Caches{
		Node:       func(string) *corev1.Node { return c.cached },
		Pod:        func(string) *cluster.Pod { return pod },
		PodsOn:     func(string) []*cluster.Pod { return []*cluster.Pod{pod} },
		Budgets:    cluster.NewBudgetSet(),
		AttachedTo: func(string) []*cluster.Attachment { return nil },
	}, c).Reconcile(context.Background(), bus.Node{Name: "n", UID: "u"}, bus.Task{Ticket: bus.Ticket{Grant: "g", Step: step}})
	return err
}

func (c *oneNode) serve() {
	if c.requests++; c.before[c.requests-1] != nil {
		c.before[c.requests-1]()
	}
}

func (c *oneNode) Node(context.Context, string) (*corev1.Node, error) {
	c.serve()
	return c.node.DeepCopy(), nil
}

func (c *oneNode) Ledger(context.Context) (*v1.UpdateLedger, error) {
	c.serve()
	return &v1.UpdateLedger{Spec: v1.UpdateLedgerSpec{Grants: []v1.Grant{c.grant}}}, nil
}

func (c *oneNode) PatchNode(_ context.Context, read, next *corev1.Node) error {
	if c.serve(); read.ResourceVersion != c.node.ResourceVersion {
		return apierrors.NewConflict(corev1.Resource("nodes"), read.Name, nil)
	}
	next.ResourceVersion = strconv.Itoa(c.requests)
	c.node = next.DeepCopy()
	return nil
}

func (c *oneNode) Evict(_ context.Context, _ *cluster.Pod, options *metav1.DeleteOptions) error {
	c.evicted = append(c.evicted, options)
	return nil
}

func (c *oneNode) Now() time.Time                     { return c.now }
func (c *oneNode) After(_ string, wait time.Duration) { c.again = c.again || wait == 0 }
func (*oneNode) Announce(bus.Topic, bus.Event)        {}

func (*oneNode) Parallel(work []func()) {
	for _, do := range work {
		do()
	}
}

func TestNoCordonLandsAfterItsRestore(t *testing.T) {
	for _, when := range []struct {
		served int
		cached bool
	}{{0, false}, {1, false}, {2, false}, {0, true}, {1, true}} {
		c, served := newOneNode(), when.served
		if when.cached {
			c.cached = c.node
		}
		c.before = map[int]func(){served: func() {
			c.grant.Step = v1.StepRestore
			if err := c.pass(bus.StepRestore); err != nil {
				t.Error(err)
			}
		}}
		if err := c.pass(bus.StepDrain); err == nil || c.node.Spec.Unschedulable || len(c.node.Annotations) > 0 {
			t.Errorf("a drain that a restore overtook after %d requests returned %v, and left %+v", served, err, c.node)
		}
	}
}

func TestAnEvictionNamesItsPodAndNeedsALiveGrant(t *testing.T) {
	c := newOneNode()
	if err := c.pass(bus.StepDrain); err != nil || len(c.evicted) != 1 {
		t.Fatalf("the drain made %d evictions, with error %v; want one", len(c.evicted), err)
	}
	if only := c.evicted[0].Preconditions; only == nil || *only.UID != "first" {
		t.Errorf("the eviction has the preconditions %v, want the pod's UID", only)
	}
	c.grant.Step = v1.StepRestore
	if err := c.pass(bus.StepDrain); !errors.Is(err, tasks.ErrObsolete) || len(c.evicted) != 1 {
		t.Errorf("a late drain returned %v, after %d evictions in all; want it obsolete, and one", err, len(c.evicted))
	}
}

func TestNoEvictionBeginsLongAfterItsGrantWasConfirmed(t *testing.T) {
	c := newOneNode()
	const cordon = 2
	c.before = map[int]func(){cordon: func() { c.now = c.now.Add(confirmationLasts + time.Millisecond) }}
	if err := c.pass(bus.StepDrain); err != nil || len(c.evicted) != 0 || !c.again {
		t.Fatalf("after a slow cordon: %d evictions, error %v, another pass: %v; want only another pass", len(c.evicted), err, c.again)
	}
	if err := c.pass(bus.StepDrain); err != nil || len(c.evicted) != 1 {
		t.Errorf("the next pass made %d evictions, with error %v; want one", len(c.evicted), err)
	}
}

func TestALaterNodeOfTheNameIsLeftAlone(t *testing.T) {
	c := newOneNode()
	c.node.UID, c.cached = "later", c.node
	if err := c.pass(bus.StepDrain); !errors.Is(err, tasks.ErrObsolete) || c.node.Spec.Unschedulable {
		t.Errorf("the drain returned %v, and left %+v; want it obsolete, and no cordon", err, c.node)
	}
}

func TestACordonAndItsRestoreTakeFiveRequests(t *testing.T) {
	c := newOneNode()
	c.cached = c.node
	err := c.pass(bus.StepDrain)
	c.grant.Step = v1.StepRestore
	if err := errors.Join(err, c.pass(bus.StepRestore)); err != nil || c.requests != 5 || len(c.evicted) != 1 {
		t.Errorf("%d requests and %d evictions, with error %v", c.requests, len(c.evicted), err)
	}
}

func TestACordonThatTheCacheHidesIsNotTakenOver(t *testing.T) {
	c := newOneNode()
	c.cached = c.node.DeepCopy()
	c.node.Spec.Unschedulable, c.node.ResourceVersion = true, "9"
	if err := c.pass(bus.StepDrain); err != nil || len(c.node.Annotations) > 0 || len(c.evicted) > 0 {
		t.Errorf("the drain returned %v, after %d evictions, and left %+v", err, len(c.evicted), c.node)
	}
}
