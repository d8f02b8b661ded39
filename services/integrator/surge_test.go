package integrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// surgingCluster refuses each patch of its first pod.
type surgingCluster struct {
	API
	Runtime
	pods    []corev1.Pod
	refusal error
	patched []string
}

func (*surgingCluster) Now() time.Time { return time.Time{} }

func (*surgingCluster) SweepSoon() {}

func (*surgingCluster) Ledger(context.Context) (*v1.UpdateLedger, error) {
	return &v1.UpdateLedger{Spec: v1.UpdateLedgerSpec{Grants: []v1.Grant{{ID: "g", Step: v1.StepDrain, Surge: v1.EvictionWait{Since: &metav1.Time{}}}}}}, nil
}

func (c *surgingCluster) PodsOn(context.Context, string) ([]corev1.Pod, error) { return c.pods, nil }

func (*surgingCluster) Deployment(context.Context, string, string) (*appsv1.Deployment, error) {
	return &appsv1.Deployment{}, nil
}

func (c *surgingCluster) PatchPod(_ context.Context, pod, _ *corev1.Pod) error {
	if pod.Name == c.pods[0].Name {
		return c.refusal
	}
	c.patched = append(c.patched, pod.Name)
	return nil
}

func TestOnePodThatCannotBePatchedKeepsNoOtherFromSurging(t *testing.T) {
	forbidden := func(why string) error { return apierrors.NewForbidden(corev1.Resource("pods"), "old", errors.New(why)) }
	for name, tc := range map[string]struct {
		refusal error
		// says is empty if the task is to be tried again.
		says string
	}{
		"AdmissionPolicy": {&apierrors.StatusError{ErrStatus: metav1.Status{Reason: metav1.StatusReasonInvalid, Message: "needs a team"}}, "needs a team"},
		"Webhook400":      {apierrors.NewBadRequest("needs a team"), "needs a team"},
		"Webhook403":      {forbidden("needs a team"), "needs a team"},
		"RoleNotBound":    {forbidden(`User "u" cannot patch resource "pods" in API group ""`), "create rolebinding refit-surge"},
		"WebhookIsDown":   {apierrors.NewInternalError(errors.New("failed calling webhook")), ""},
	} {
		t.Run(name, func(t *testing.T) {
			c, task := &surgingCluster{refusal: tc.refusal}, bus.Task{Ticket: bus.Ticket{Grant: "g"}, Surge: &bus.SurgeTask{Pods: []string{"old", "web"}}}
			for _, app := range task.Surge.Pods {
				c.pods = append(c.pods, *parse[corev1.Pod](t, fmt.Sprintf(`metadata: {namespace: shop, name: %s, uid: %[1]s, labels: {pod-template-hash: abc},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-abc, uid: u, controller: true}]}`, app)))
			}
			result, err := New("refit-system", c, c, Options{}).surge(t.Context(), bus.Node{Name: "n"}, task)
			if !slices.Equal(c.patched, []string{"web"}) {
				t.Errorf("the patched pods are %q", c.patched)
			}
			if tc.says == "" {
				if !errors.Is(err, tc.refusal) {
					t.Errorf("got the error %v", err)
				}
			} else if err != nil || result.Surged != "web" || !strings.Contains(result.Message, tc.says) {
				t.Errorf("got %+v and %v, want web surged and %q", result, err, tc.says)
			}
		})
	}
}
