package e2e

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clientretry "k8s.io/client-go/util/retry"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestTheDrainerCanChangeOnlyRefitsFieldsOfANode(t *testing.T) {
	t.Parallel()
	c, ctx := startEmptyCluster(t), t.Context()
	c.servePrometheusKinds()
	c.workloads(labtest.Manifests(t, sampleValues(t, "every-value")))
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = c.must(c.Token(ctx, controlplane.TokenRequest{Namespace: "os-updates", Account: "refit-drainer"}))
	asDrainer := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes()
	_, err := c.Kube.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: map[string]string{"pool": "a"}, Annotations: map[string]string{"note": "a"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoExecute, TimeAdded: new(metav1.Now())}}},
	}, metav1.CreateOptions{})
	c.must("", err)
	dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
	refused := func(patch string) bool {
		_, err := asDrainer.Patch(ctx, "n1", types.JSONPatchType, []byte("["+patch+"]"), dryRun)
		if err != nil && (!apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "Refit's drainer may change")) {
			t.Fatalf("%s: %v", patch, err)
		}
		return err != nil
	}
	add := func(path, value string) string { return `{"op":"add","path":"` + path + `","value":` + value + `}` }
	remove := func(path string) string { return `{"op":"remove","path":"` + path + `"}` }
	c.must("", wait.ExponentialBackoff(wait.Backoff{Duration: 100 * time.Millisecond, Steps: 600}, func() (bool, error) {
		return refused(remove("/metadata/labels/pool")), nil
	}))

	for _, patch := range []string{
		add("/metadata/labels/pool", `"b"`), add("/metadata/labels/refit.dev~1ignore", `"true"`), remove("/metadata/labels"),
		add("/metadata/annotations/note", `"b"`), add("/metadata/annotations/other", `""`), remove("/metadata/annotations"),
		add("/spec/taints/-", `{"key":"other","effect":"NoSchedule"}`), add("/spec/taints/0/value", `"b"`), remove("/spec/taints"),
		add("/spec/taints/-", `{"key":"`+v1.PendingTaint+`","effect":"NoExecute"}`), add("/spec/taints/-", `{"key":"`+v1.AvoidTaint+`","effect":"NoSchedule"}`),
		add("/metadata/finalizers", `["example.com/hold"]`), add("/metadata/generateName", `"n"`),
		add("/metadata/ownerReferences", `[{"apiVersion":"v1","kind":"Node","name":"gone","uid":"1"}]`),
		add("/spec/providerID", `"other"`), add("/spec/podCIDR", `"10.1.0.0/24"`),
	} {
		if !refused(patch) {
			t.Errorf("the drainer may apply %s", patch)
		}
		if _, err := c.Kube.CoreV1().Nodes().Patch(ctx, "n1", types.JSONPatchType, []byte("["+patch+"]"), dryRun); err != nil {
			t.Errorf("an administrator may not apply %s: %v", patch, err)
		}
	}
	if refused(add("/metadata/labels/example.com~1rebooting", `"yes"`)) {
		t.Error("the drainer may not set a label of admissionPolicy.extraNodeLabels")
	}
	for _, mark := range []func(*corev1.Node) *corev1.Node{
		func(n *corev1.Node) *corev1.Node { return nodestate.Idle(n, bus.MarkTask{Pending: true, Avoid: true}) },
		func(n *corev1.Node) *corev1.Node { return nodestate.Cordoned(n, &v1.Grant{ID: "g", NodeUID: n.UID}) },
		func(n *corev1.Node) *corev1.Node { return nodestate.OutOfBalancers(n, time.Now()) },
		nodestate.Clean,
	} {
		// Kubernetes's own controllers write the Node too.
		c.must("", clientretry.RetryOnConflict(clientretry.DefaultRetry, func() error {
			node, err := asDrainer.Get(ctx, "n1", metav1.GetOptions{})
			c.must("", err)
			return nodestate.Patch(ctx, asDrainer, node, mark(node))
		}))
	}
}
