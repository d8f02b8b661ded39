package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-operator/refit/cmd/refit/internal/preview"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// drainCase sets up n1. Its operator, if it has one, runs until the test ends.
type drainCase struct {
	setUp func(t *testing.T, l *labtest.Lab)
	// optIn is the part of spec.drain that matches kubectl's flags.
	optIn, flags string
	blocked      bool
	// foreseen is what refit plan says of the node.
	foreseen string
}

var drainCases = map[string]drainCase{
	"StorageOperator":  {setUp: storageOperator, foreseen: "Its operator decides"},
	"DatabaseOperator": {setUp: databaseOperator, foreseen: "Its operator decides"},
	"FixedNodeName": {foreseen: "fixed nodeName", setUp: func(_ *testing.T, l *labtest.Lab) {
		l.Run(lab.Workload{Name: "pinned", Edit: func(pod *corev1.PodTemplateSpec) { pod.Spec.NodeName = "n1" }})
	}},
	"OwnerlessHelper": {flags: "--force", setUp: func(_ *testing.T, l *labtest.Lab) {
		l.Run(lab.Workload{Kind: lab.BarePod, Name: "mount", On: []string{"n1"}, Edit: func(pod *corev1.PodTemplateSpec) {
			pod.Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/daemonset-pod": "true"}
		}})
	}},
	"OwnerlessPodWithTheOptIn": {flags: "--force", optIn: "evictOwnerless: [{selector: {}}]", setUp: barePod},
	"OwnerlessPodWithout":      {blocked: true, foreseen: "has no controller", setUp: barePod},
	"LeakedAttachment": {foreseen: "pv-gone", setUp: func(_ *testing.T, l *labtest.Lab) {
		l.Apply("{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: leaked}, spec: {attacher: csi.example.com, nodeName: n1, source: {persistentVolumeName: pv-gone}}}")
	}},
	"FinishedPods": {setUp: func(_ *testing.T, l *labtest.Lab) {
		l.SetFate(lab.Match{App: "done"}, kubelet.Succeeds)
		l.SetFate(lab.Match{App: "debug"}, kubelet.Succeeds)
		l.Run(lab.Workload{Kind: lab.Job, Name: "done", On: []string{"n1"}, Unready: true}, lab.Workload{Kind: lab.BarePod, Name: "debug", On: []string{"n1"}, Unready: true})
	}},
	"ClosedBudgetOfADeployment": {blocked: true, foreseen: "allows no eviction", setUp: func(_ *testing.T, l *labtest.Lab) {
		l.Run(lab.Workload{Name: "api", On: []string{"n1"}, MaxUnavailable: "0"})
	}},
}

func barePod(_ *testing.T, l *labtest.Lab) {
	l.Run(lab.Workload{Kind: lab.BarePod, Name: "bare", On: []string{"n1"}})
}

// withDrainCase has a plain pod on n1 beside what the case adds, and n2 to take it.
func withDrainCase(t *testing.T, node drainCase) *labtest.Lab {
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}})
	node.setUp(t, l)
	return l
}

func TestRefitDrainsWhatKubectlDrainsAndThePlanForeseesIt(t *testing.T) {
	for name, node := range drainCases {
		t.Run(name+"/kubectl", func(t *testing.T) {
			l, timeout := withDrainCase(t, node), "--timeout=80s"
			if node.blocked {
				timeout = "--timeout=2s"
			}
			_, err := l.Lab.Kubectl(t.Context(), "", append([]string{"drain", "n1", "--ignore-daemonsets", "--pod-selector=app.kubernetes.io/name!=refit", timeout}, strings.Fields(node.flags)...)...)
			if (err != nil) != node.blocked {
				t.Errorf("kubectl drain gives %v", err)
			}
		})
		t.Run(name+"/Refit", func(t *testing.T) {
			l, timeout := withDrainCase(t, node), "timeout: 80s"
			if node.blocked {
				timeout = "timeout: 2s"
			}
			spec := "nodeSelector: {matchLabels: {kubernetes.io/hostname: n1}}\ndrain: {volumeTimeout: 2s, " + timeout + ", " + node.optIn + "}\n"
			l.ApplyPolicy("all", spec+"paused: true")
			l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonPaused)
			var plan preview.Report
			l.Must(json.Unmarshal([]byte(run(t, l.Kubeconfig(), "", "plan", "-o", "json").stdout), &plan))
			if said := fmt.Sprint(plan.NotUpdated, plan.DrainNotes); (plan.Nodes.ToUpdate == 0) != node.blocked || !strings.Contains(said, node.foreseen) {
				t.Errorf("the plan updates %d nodes, and says %s", plan.Nodes.ToUpdate, said)
			}

			l.ApplyPolicy("all", spec)
			if node.blocked {
				l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout)
			} else {
				l.WaitUntilUpdated("n1")
			}
			l.WaitUntilInService("n1")
			report, evicted := l.Report(), map[string]int{}
			for pod, times := range report.Evictions {
				app, _, _ := strings.Cut(pod, "-")
				evicted[app] += times
			}
			if node.blocked && len(evicted) > 0 || len(report.Deletions) > 0 || evicted["default/pinned"] > 1 {
				t.Errorf("evicted %v and deleted %v", report.Evictions, report.Deletions)
			}
		})
	}
}

// operatorsPod is owned by a custom resource. The garbage collector leaves it alone, as it knows no such kind.
func operatorsPod(l *labtest.Lab, name, owner, spec string) {
	l.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: %s, labels: {app: %[1]s}, ownerReferences: [%s]},
  spec: {containers: [{name: main, image: lab.test/operated}], %s}}`, name, owner, spec))
}

func closeBudget(l *labtest.Lab, app string) {
	l.Apply(fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: default, name: %s}, spec: {minAvailable: 1, selector: {matchLabels: {app: %[1]s}}}}", app))
	l.Wait("the budget to count its pod", func() bool {
		budget, err := l.Kube.PolicyV1().PodDisruptionBudgets("default").Get(l.Context(), app, metav1.GetOptions{})
		return err == nil && budget.Status.CurrentHealthy == 1
	})
}

// once acts when the condition first holds, as an operator would.
func once(t *testing.T, l *labtest.Lab, holds func() bool, act func(ctx context.Context) error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if wait.PollUntilContextCancel(t.Context(), 50*time.Millisecond, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
			return
		}
		if err := act(l.Context()); err != nil {
			t.Errorf("the operator failed: %v", err)
		}
	}()
	t.Cleanup(func() { <-done })
}

// storageOperator does as Longhorn: its pod's budget has no owner, and goes once the node is cordoned and no pod there uses a volume.
func storageOperator(t *testing.T, l *labtest.Lab) {
	operatorsPod(l, "storage", "{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, name: n1, uid: a, controller: true}", "nodeName: n1, restartPolicy: Never")
	closeBudget(l, "storage")
	once(t, l, func() bool {
		return l.Node("n1").Spec.Unschedulable && !slices.ContainsFunc(l.Pods("web"), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "n1" })
	}, func(ctx context.Context) error {
		return l.Kube.PolicyV1().PodDisruptionBudgets("default").Delete(ctx, "storage", metav1.DeleteOptions{})
	})
}

// databaseOperator does as CloudNativePG: a cordon makes it switch over, which takes the pod out of the primary's budget, and it creates an evicted pod again.
func databaseOperator(t *testing.T, l *labtest.Lab) {
	const owner = "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db, uid: b, controller: true}"
	operatorsPod(l, "primary", owner, "nodeSelector: {kubernetes.io/hostname: n1}")
	closeBudget(l, "primary")
	replacement := l.Pods("primary")[0].DeepCopy()
	replacement.ObjectMeta = metav1.ObjectMeta{Name: "replica", OwnerReferences: replacement.OwnerReferences}
	replacement.Spec.NodeName, replacement.Spec.NodeSelector = "", nil
	once(t, l, func() bool { return l.Node("n1").Spec.Unschedulable }, func(ctx context.Context) error {
		_, err := l.Lab.Kubectl(ctx, "", "label", "--overwrite", "pod", "primary", "app=replica")
		return err
	})
	once(t, l, func() bool { return len(l.Pods("primary"))+len(l.Pods("replica")) == 0 }, func(ctx context.Context) error {
		_, err := l.Kube.CoreV1().Pods("default").Create(ctx, replacement, metav1.CreateOptions{})
		return err
	})
}
