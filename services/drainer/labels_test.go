package drainer

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// admitting is a oneNode that refuses changes to some labels.
type admitting struct {
	*oneNode
	refused []string
	warned  bool
}

func (c *admitting) PatchNode(ctx context.Context, read, next *corev1.Node) error {
	for _, key := range c.refused {
		if read.Labels[key] != next.Labels[key] {
			return apierrors.NewForbidden(corev1.Resource("nodes"), read.Name, errors.New("not in admissionPolicy.extraNodeLabels"))
		}
	}
	return c.oneNode.PatchNode(ctx, read, next)
}

func (c *admitting) Announce(_ bus.Topic, event bus.Event) { c.warned = c.warned || event.Warning }

func (c *admitting) do(t *testing.T, step bus.Step) bus.Result {
	t.Helper()
	result, err := New("refit-system", c, Caches{
		Node:       func(string) *corev1.Node { return c.node },
		PodsOn:     func(string) []*cluster.Pod { return nil },
		AttachedTo: func(string) []*cluster.Attachment { return nil },
	}, c).Reconcile(t.Context(), bus.Node{Name: "n", UID: "u"}, bus.Task{Ticket: bus.Ticket{Grant: "g", Step: step}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func newAdmitting() *admitting {
	c := &admitting{oneNode: newOneNode()}
	c.node.Labels = map[string]string{"old": "mine", "both": "new"}
	c.grant.Labels = []v1.GrantLabel{
		{Key: "added", During: new("yes")},
		{Key: "both", Before: new("new"), During: new("busy"), After: new("done")},
		{Key: "last", After: new("yes")},
		{Key: "old", Before: new("mine"), During: new("busy")},
	}
	return c
}

func TestLabelsAfterARestore(t *testing.T) {
	const during = "added=yes,both=busy,old=busy"
	for name, tc := range map[string]struct {
		meanwhile func(*admitting)
		want      string
		warns     bool
	}{
		"Untouched":        {func(*admitting) {}, "both=done,last=yes,old=mine", false},
		"ChangedByOthers":  {func(c *admitting) { c.node.Labels = map[string]string{"added": "x", "both": "x"} }, "added=x,both=done,last=yes", false},
		"AfterRefused":     {func(c *admitting) { c.refused = []string{"last"} }, "both=new,old=mine", true},
		"AllRefused":       {func(c *admitting) { c.refused = []string{"added"} }, during, true},
		"UncordonedByHand": {func(c *admitting) { c.node.Annotations, c.node.Spec.Unschedulable = nil, false }, "both=new,old=mine", false},
		"AnnotationEdited": {func(c *admitting) {
			c.node.Annotations[v1.GrantAnnotation] = `{"id":"g","nodeUID":"u","labels":[{"key":"admin","after":"yes"}]}`
		}, "both=done,last=yes,old=mine", false},
	} {
		t.Run(name, func(t *testing.T) {
			c := newAdmitting()
			c.do(t, bus.StepDrain)
			if got := labels.FormatLabels(c.node.Labels); got != during {
				t.Fatalf("the cordon left the labels %s, want %s", got, during)
			}
			tc.meanwhile(c)
			c.grant.Step = v1.StepRestore
			for range 2 {
				c.do(t, bus.StepRestore)
				if got := labels.FormatLabels(c.node.Labels); got != tc.want || c.node.Spec.Unschedulable || c.warned != tc.warns {
					t.Errorf("labels %s, cordoned %t, warned %t; want %s, false, %t", got, c.node.Spec.Unschedulable, c.warned, tc.want, tc.warns)
				}
			}
		})
	}
}

func TestRefusedLabelsNameTheValueAndLeaveNoCordon(t *testing.T) {
	c := newAdmitting()
	c.refused = []string{"added"}
	got := c.do(t, bus.StepDrain)
	if got.Reason != string(v1.ReasonLabelsRefused) || !strings.Contains(got.Message, "admissionPolicy.extraNodeLabels") || c.node.Spec.Unschedulable {
		t.Errorf("reported %s: %s, with cordon %t", got.Reason, got.Message, c.node.Spec.Unschedulable)
	}
}
