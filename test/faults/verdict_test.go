//go:build faults

package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestVerdictLeavesOutAWorkloadThatAsksForIt(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	l.Run(lab.Workload{Name: "experiment", On: []string{"n1", "n2", "n3"}, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Annotations = map[string]string{v1.IgnoreFailuresAnnotation: "true"}
	}})
	l.CrashOnTheRelease("experiment")
	l.ApplyPolicy("all", labtest.ShortSoak)
	l.ExpectAccepted()
	if ready := l.ReadyPods("experiment"); ready > 0 {
		t.Errorf("%d pods run on the release, so there was nothing to ignore", ready)
	}
	l.ExpectOnlyDrainsEvicted()
}

func TestVerdictStopsAtTheFirstNodeOfTheOneInstanceTypeThatBreaks(t *testing.T) {
	nodes, broken := lab.Nodes(6, lab.NodeSpec{}), []string{"n4", "n5", "n6"}
	for i := range nodes {
		nodes[i].Labels = map[string]string{corev1.LabelInstanceTypeStable: "m6i.large"}
		if slices.Contains(broken, nodes[i].Name) {
			nodes[i].Labels[corev1.LabelInstanceTypeStable] = "m7a.large"
		}
	}
	l := labtest.NewForVerdict(t, nodes)
	for _, node := range broken {
		l.SetFate(lab.Match{App: "web", Node: node, OSVersion: lab.NewVersion}, kubelet.Crashes)
	}
	l.ApplyN1First("canary: {soak: 10s}\nbudget: {maxUnavailable: 3}")
	l.ExpectBarred(4, "default/web")
	if lost := slices.DeleteFunc(l.Rebooted(), func(node string) bool { return !slices.Contains(broken, node) }); len(lost) != 1 {
		t.Errorf("%v of the broken type took the release, want one", lost)
	}
}

func TestVerdictWaitsForAProofGateThatIsAskedAboutTheUpdatedNodes(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	var healthy atomic.Bool
	var lastQuery atomic.Value
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lastQuery.Store(r.FormValue("query"))
		answer := 0
		if healthy.Load() {
			answer = 1
		}
		_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"scalar","result":[1,"%d"]}}`, answer)
	}))
	t.Cleanup(prometheus.Close)
	l.ApplyN1First(fmt.Sprintf(`canary: {soak: 5s}
gates: [{name: errors, before: [Proof], prometheusQuery: {url: %q, query: 'errors{node=~"$updatedNodes"} < bool 1'}}]`, prometheus.URL))

	if suspect := l.WaitForPolicy("all", v1.PolicySuspect, metav1.ConditionTrue, v1.ReasonInvestigating); !strings.Contains(suspect.Message, "errors") {
		t.Errorf("the suspicion does not name the gate: %s", suspect.Message)
	}
	l.ExpectFor(20*time.Second, "the closed gate holds the rollout, with no bar", func() bool { return len(l.Rebooted()) == 1 && len(l.Ledger().Bars) == 0 })
	if query, _ := lastQuery.Load().(string); !strings.Contains(query, "n1") || strings.Contains(query, "n2") {
		t.Errorf("the query %q is not about n1 alone", query)
	}
	healthy.Store(true)
	l.ExpectAccepted()
}

func TestVerdictNeverEvictsAPodWithALocalVolume(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", LocalVolumeOn: "n1"})
	heal := l.CrashOnTheRelease("db")
	l.ApplyN1First(labtest.ShortSoak)
	l.WaitWithoutBar("the failure to last", func() bool {
		return slices.ContainsFunc(l.Suspects(), func(s v1.Suspect) bool { return s.Stage == v1.SuspectNoControl })
	})
	if suspect := l.WaitForPolicy("all", v1.PolicySuspect, metav1.ConditionTrue, ""); !strings.Contains(suspect.Message, "default/db") {
		t.Errorf("the suspicion does not name the database: %s", suspect.Message)
	}
	l.ExpectFor(5*time.Second, "n1 is in service, and no other node has rebooted", func() bool {
		return !l.Node("n1").Spec.Unschedulable && len(l.Rebooted()) == 1
	})

	heal()
	l.ExpectAccepted()
	l.ExpectEvictedOnce("default/db-0")
}
