package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestASuspicionShowsItsEvidenceAndResumeDismissesIt(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "n1"}
	}})
	l.ApplyPolicy("all", "{paused: true, canary: {nodes: 0}}")
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonPaused)
	refit(t, l, 0, "hold", "n2")
	refit(t, l, 0, "resume")
	l.WaitUntilUpdated("n1")

	l.SetFate(lab.Match{App: "db"}, kubelet.Crashes)
	l.WaitForPolicy("all", v1.PolicySuspect, metav1.ConditionTrue, v1.ReasonInvestigating)
	refit(t, l, 0, "release", "n2")
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonReleaseSuspect)
	for _, args := range [][]string{{"status"}, {"why", "n1"}, {"why", "n2"}} {
		_, evidence, _ := strings.Cut(refit(t, l, 0, args...).stdout, "Investigating:")
		expectMentions(t, evidence, "default/db", "db-0", "on the updated node n1")
	}
	l.ExpectReboots("n1")

	expectMentions(t, refit(t, l, 0, "resume").stdout, "Dismissed the failure of StatefulSet/default/db")
	l.WaitUntilUpdated()
}
