//go:build faults

package faults

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// BenchmarkCommitsWhenEachListScansAllPods has the API server answer lists from etcd, as Kubernetes 1.30 does.
func BenchmarkCommitsWhenEachListScansAllPods(b *testing.B) {
	const nodes, pods = 32, 15_000
	for b.Loop() {
		// ConsistentListFromCache cannot be turned off any more, but the lab's etcd is too old for it.
		flags := []string{"--feature-gates=WatchList=false"}
		l := labtest.NewAlone(b, controlplane.Options{APIServerFlags: flags}, lab.Options{Nodes: lab.Nodes(nodes, lab.NodeSpec{}), Timeout: 4 * time.Minute})
		// No scheduler takes these pods. Their variables give them the size of real ones.
		spec := corev1.PodSpec{SchedulerName: "none", Containers: []corev1.Container{{Name: "main", Image: "lab.test/filler"}}}
		for i := range 50 {
			spec.Containers[0].Env = append(spec.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: "some value"})
		}
		var creating errgroup.Group
		creating.SetLimit(16)
		for i := range pods {
			creating.Go(func() error {
				_, err := l.Kube.CoreV1().Pods("default").Create(b.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("filler-", i)}, Spec: spec}, metav1.CreateOptions{})
				return err
			})
		}
		l.Must(creating.Wait())
		began := time.Now()
		_, err := l.Kube.CoreV1().Pods("").List(b.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=n1"})
		l.Must(err)
		b.ReportMetric(time.Since(began).Seconds(), "list-s")

		const all = "canary: {nodes: 0}\nbudget: {maxUnavailable: 100%}\n"
		l.ApplyPolicy("all", all+`schedule: {freezes: [{from: "2000-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z"}]}`)
		for _, host := range l.Hosts() {
			l.WaitForNode(host.Name, v1.PhaseWaiting, v1.ReasonFrozen)
		}
		began = time.Now()
		l.ApplyPolicy("all", all)
		l.WaitUntilUpdated()
		b.ReportMetric(time.Since(began).Seconds(), "rollout-s")
	}
}
