package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestReplicasShareARolloutAndMayComeAndGo(t *testing.T) {
	t.Parallel()
	nodes := []string{"n1", "n2", "n3", "n4", "n5", "n6"}
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(len(nodes), lab.NodeSpec{})})
	// A critical pod leaves last, so whoever holds a drain has more to do once the slow pod has gone.
	l.Run(lab.Workload{Name: "slow", On: nodes}, lab.Workload{Name: "last", On: nodes, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.PriorityClassName = "system-cluster-critical"
	}})
	work := map[lab.ServiceName]func(*lab.Replica) (float64, error){
		lab.Drainer:      func(r *lab.Replica) (float64, error) { return r.Metric("refit_task_passes_total", `step="drain"`) },
		lab.Verifier:     func(r *lab.Replica) (float64, error) { return r.Metric("refit_task_passes_total") },
		lab.StatusWriter: func(r *lab.Replica) (float64, error) { return r.Metric("refit_api_requests_total", `method="put"`) },
	}
	awaitShares := func(name lab.ServiceName) {
		l.Wait("every "+string(name)+" to have done some of the work", func() bool {
			return !slices.ContainsFunc(l.Service(name).Replicas(), func(r *lab.Replica) bool {
				done, _ := work[name](r)
				return done == 0
			})
		})
	}

	release := map[string]func(){}
	for _, node := range nodes {
		release[node] = l.HoldStop(lab.Match{App: "slow", Node: node})
	}
	var draining []string
	awaitDrains := func() {
		l.Wait("two nodes to wait for their slow pods", func() bool {
			draining = slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
				return release[node] == nil || l.Status(node).Reason != v1.ReasonEvicting
			})
			return len(draining) == 2
		})
	}
	l.ApplyPolicy("all", "budget: {maxUnavailable: 2}")
	awaitDrains()
	for name := range work {
		l.Service(name).Start()
	}
	for name := range work {
		l.Wait("the new "+string(name), l.Service(name).Replicas()[1].Ready)
	}
	awaitShares(lab.Drainer)
	l.Wait("each drain to be held by one drainer only", func() bool { return l.Service(lab.Drainer).Metric("refit_task_nodes") == 2 })

	for _, node := range draining {
		release[node]()
		delete(release, node)
	}
	awaitDrains()
	for name := range work {
		awaitShares(name)
		l.Service(name).Replicas()[0].Kill()
	}
	for _, rest := range release {
		rest()
	}
	l.WaitUntilUpdated()
	l.ExpectReboots(nodes...)
}
