//go:build real

package real

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// singleReplica cannot be drained without a surge.
const singleReplica = `
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: lab.test/web, resources: {requests: {cpu: 100m}}}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {namespace: shop, name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
`

func surgeLab(t *testing.T, cluster controlplane.Options) *labtest.Lab {
	l := labtest.NewAlone(t, cluster, lab.Options{Nodes: lab.Nodes(3, lab.NodeSpec{}), PodStartTime: time.Second, Timeout: 3 * time.Minute})
	l.CollectEvents()
	l.Bind("shop", "refit-surge")
	return l
}

func webDeployment(l *labtest.Lab) *appsv1.Deployment {
	deployment, err := l.Kube.AppsV1().Deployments("shop").Get(l.Context(), "web", metav1.GetOptions{})
	l.Must(err)
	return deployment
}

func waitForReplicas(l *labtest.Lab, what string, want int) {
	l.Wait(what, func() bool {
		return int(*webDeployment(l).Spec.Replicas) == want && len(l.Pods("web")) == want && l.ReadyPods("web") == want
	})
}

// expectSurgeUnder updates every node while a controller owns the replica count of web, and expects web to stay up.
// acts must return once that controller has looked at the Deployment again.
func expectSurgeUnder(t *testing.T, l *labtest.Lab, acts func()) {
	// Without this, the test would also pass under a controller that does nothing.
	l.Kubectl("--namespace=shop", "scale", "deployment", "web", "--replicas=2")
	waitForReplicas(l, "the manual scale to be undone", 1)
	acts()
	waitForReplicas(l, "the extra pod to be gone", 1)
	before, node, fewest := webDeployment(l), l.Pods("web")[0].Spec.NodeName, l.WatchReady("web")

	// The controller gets several turns while the replacement starts, and several while both pods are ready.
	start := l.BehaveOnceMoved("web", func(b *kubelet.Behaviour) { b.Fate = kubelet.NeverReady })
	l.ApplyPolicy("all", "drain: {surge: [{namespaces: [shop]}]}")
	expectTwoPods := func(ready int) {
		l.Wait("the pod and its replacement", func() bool { return len(l.Pods("web")) == 2 && l.ReadyPods("web") == ready })
		for range 3 {
			if acts(); len(l.Pods("web")) != 2 || l.ReadyPods("web") != ready {
				t.Fatalf("%d of %d pods are ready, want %d of 2", l.ReadyPods("web"), len(l.Pods("web")), ready)
			}
		}
	}
	l.WaitForNode(node, v1.PhaseDraining, v1.ReasonSurging)
	expectTwoPods(1)
	// Without a drainer, the old pod is not evicted.
	l.Service(lab.Drainer).Kill()
	start()
	expectTwoPods(2)
	l.Service(lab.Drainer).Start()

	l.WaitUntilUpdated()
	l.WaitUntilNothingIsLeft()
	acts()
	waitForReplicas(l, "web to have one pod", 1)
	if fewest() != 1 {
		t.Errorf("web had as few as %d ready pods", fewest())
	}
	if after := webDeployment(l); after.Generation != before.Generation {
		t.Errorf("the Deployment's spec was changed %d times", after.Generation-before.Generation)
	}
	t.Logf("The pod was moved %d times", len(l.Report().Evictions))
}

func TestSurgeUnderAnHPA(t *testing.T) {
	l := surgeLab(t, controlplane.Options{ControllerManagerFlags: []string{
		"--controllers=horizontal-pod-autoscaler-controller",
		"--horizontal-pod-autoscaler-sync-period=1s", "--horizontal-pod-autoscaler-downscale-stabilization=1s",
	}})
	metrics := servePodMetrics(t, l, "shop", "web")
	metrics.milliCPU.Store(140)
	l.Apply(singleReplica + `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: shop, name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]`)
	waitForReplicas(l, "the HPA to scale up", 3)
	metrics.milliCPU.Store(35)
	waitForReplicas(l, "the HPA to scale down", 1)

	expectSurgeUnder(t, l, func() {
		// The second request shows that the HPA has acted on the first.
		before := metrics.requests.Load()
		l.Wait("the HPA to read the metrics", func() bool { return metrics.requests.Load() >= before+2 })
	})
	l.Kubectl("--namespace=shop", "wait", "--for=condition=ScalingActive", "hpa/web")
}

func TestSurgeUnderFlux(t *testing.T) {
	programs := buildTools(t, fluxModule)
	l := surgeLab(t, controlplane.Options{})
	flux := startFlux(t, l, programs)
	// During a surge the Deployment has no available pod of its own. Flux would wait for one, and apply nothing meanwhile.
	l.Kubectl("--namespace=default", "patch", "kustomization", "fleet", "--type=merge", `--patch={"spec":{"wait":false}}`)
	flux.Commit(singleReplica)
	waitForReplicas(l, "web to run", 1)
	expectSurgeUnder(t, l, flux.Sync)
	flux.ExpectHealthy(true)
}
