package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestSmallClusterDoesNotLockRefitOut(t *testing.T) {
	for _, nodes := range [][]string{{"n1"}, {"n1", "n2"}} {
		t.Run(fmt.Sprint(len(nodes), "Nodes"), func(t *testing.T) {
			t.Parallel()
			l := labtest.New(t, lab.Options{
				Nodes: lab.Nodes(len(nodes), lab.NodeSpec{Prepare: (*lab.Host).StayOff}), ServicesFollowPods: true,
				ServiceFlags: map[lab.ServiceName][]string{lab.Scheduler: {"--lease-duration=3s"}},
			})
			l.Run(lab.Workload{Name: "web", On: nodes})
			l.ApplyPolicy("all", "")

			for range nodes {
				var down *lab.Host
				l.Wait("a host to go down", func() bool {
					if i := slices.IndexFunc(l.Hosts(), (*lab.Host).Off); i >= 0 {
						down = l.Hosts()[i]
					}
					return down != nil
				})
				// As after a graceful shutdown, Refit's pods must be created and scheduled again.
				l.Kubectl("delete", "pods", "--namespace", lab.Namespace, "--field-selector=spec.nodeName="+down.Name, "--force", "--wait=false")
				down.PowerOn()
			}

			l.WaitUntilUpdated()
			expectReboots(t, l, nodes...)
			l.Wait("the evicted pods to run again", func() bool {
				return len(slices.DeleteFunc(l.Pods("web"), func(pod *corev1.Pod) bool { return !lab.PodReady(pod) })) == len(nodes)
			})
		})
	}
}

func TestBudgetThatOneNodeCannotMeetBlocksWithoutRepeatedOutages(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "db", Replicas: 2, MaxUnavailable: "1"})
	l.ApplyPolicy("all", "drain: {timeout: 3s}")

	status := l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout)

	expectMentions(t, status.Message, "PodDisruptionBudget default/db", "Attempt 2 follows at")
	expectReboots(t, l)
	if evictions := l.Report().Evictions; len(evictions) != 1 || l.Node("n1").Spec.Unschedulable {
		t.Errorf("evicted %v; cordoned: %v", evictions, l.Node("n1").Spec.Unschedulable)
	}
}
