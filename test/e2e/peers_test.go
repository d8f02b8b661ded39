package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestTakingOverFromBrupopAndKured(t *testing.T) {
	t.Parallel()
	hook := newWebhook(t)
	l := labtest.NewAlone(t, controlplane.Options{Manifests: labtest.Manifests(t, "compatibility: {brupopShortName: true}")}, lab.Options{
		ServiceFlags: map[lab.ServiceName][]string{
			lab.Scheduler: {"--metrics-brupop=true", "--metrics-kured=true"},
			lab.StatusWriter: {
				urlsFlag(t, "generic+"+hook.URL),
				"--notify-template-drain=Emptying {node}", "--notify-template-reboot=Restarting {node}", "--notify-template-uncordon={node} is back",
			},
		},
		Nodes: []lab.NodeSpec{
			{
				Name: "n1", Labels: map[string]string{corev1.LabelNodeExcludeBalancers: "True"},
				Prepare: func(h *lab.Host) { h.Bottlerocket.Preload(lab.NewVersion, true) },
			},
			{Name: "n2", Driver: lab.Sentinel, Annotations: map[string]string{"weave.works/kured-reboot-in-progress": "2026-03-02T12:00:00Z"}},
		},
	})
	peer := func(name, node, label, value string) lab.Workload {
		return lab.Workload{Kind: lab.DaemonSet, Name: name, Edit: func(pod *corev1.PodTemplateSpec) {
			pod.Labels[label], pod.Spec.NodeSelector = value, map[string]string{corev1.LabelHostname: node}
		}}
	}
	l.Run(peer("brupop-agent", "n1", "brupop.bottlerocket.aws/component", "agent"), peer("kured", "n2", "name", "kured"))
	l.Cordon("n1")
	l.Cordon("n2")
	l.ApplyPolicy("all", "budget: {maxUnavailable: 2}")

	expectMentions(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonOtherUpdater).Message, l.Pods("brupop-agent")[0].Name, "uninstall brupop")
	expectMentions(t, l.WaitForNode("n2", v1.PhaseBlocked, v1.ReasonOtherUpdater).Message, l.Pods("kured")[0].Name, "uninstall kured")
	if !l.Host("n1").Bottlerocket.Armed() {
		t.Error("brupop's update was deactivated while brupop ran")
	}
	seen := &scrapes{l: l, t: t, series: map[string][]string{}, families: map[string]bool{}}
	leader := l.Service(lab.Scheduler).Replicas()[0]
	seen.waitFor(leader, `brupop_hosts_state{state="Idle"} 1`, `brupop_hosts_version{bottlerocket_version="1.20.0"} 1`, `kured_reboot_required{node="n2"} 1`)

	served, err := l.Kube.Discovery().ServerResourcesForGroupVersion("refit.dev/v1")
	l.Must(err)
	if !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool {
		return r.Name == "nodeupdates" && slices.Contains(r.ShortNames, "brs")
	}) {
		t.Errorf("discovery lacks brs: %v", served.APIResources)
	}

	for _, name := range []string{"brupop-agent", "kured"} {
		l.Must(l.Kube.AppsV1().DaemonSets(metav1.NamespaceDefault).Delete(l.Context(), name, metav1.DeleteOptions{}))
	}
	expectMentions(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonCordoned).Message, "kubectl uncordon n1", "kubectl label node n1", "another program activated")
	expectMentions(t, l.WaitForNode("n2", v1.PhaseBlocked, v1.ReasonCordoned).Message, "kubectl uncordon n2", "kubectl annotate node n2")
	l.ExpectReboots()

	l.Uncordon("n1")
	l.Uncordon("n2")
	l.WaitUntilUpdated()
	l.ExpectReboots("n1", "n2")
	for _, text := range []string{"Emptying n2", "Restarting n2", "n2 is back"} {
		hook.await(l, text)
	}
	expectMentions(t, l.Status("n1").Message, "kubectl label node n1")
	seen.waitFor(leader, `brupop_hosts_version{bottlerocket_version="1.20.0"} 0`, `brupop_hosts_version{bottlerocket_version="1.21.0"} 1`, `kured_reboot_required{node="n2"} 0`)
}
