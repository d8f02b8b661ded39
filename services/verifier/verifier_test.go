package verifier

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestWhatProvesANode(t *testing.T) {
	type facts struct {
		task            bus.VerifyTask
		node            corev1.Node
		cni             cluster.Pod
		deleted         bool
		etcd, elsewhere cluster.Pod
	}
	tainted := func(key string) func(*facts) {
		return func(f *facts) { f.node.Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}} }
	}
	noNetwork := func(f *facts) {
		f.node.Status.Conditions = append(f.node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeNetworkUnavailable, Status: corev1.ConditionTrue})
	}
	for name, tc := range map[string]struct {
		edit    func(*facts)
		outcome bus.Outcome
		reason  v1.Reason
	}{
		"Healthy":                      {func(*facts) {}, bus.OutcomeDone, v1.ReasonUpdated},
		"NoTarget":                     {func(f *facts) { f.task.Target, f.task.AgentVersion = "", "12" }, bus.OutcomeDone, v1.ReasonUpdated},
		"SameBoot":                     {func(f *facts) { f.task.OldBootID = "new" }, bus.OutcomeWaiting, v1.ReasonDidNotReturn},
		"AgentOfTheOldBoot":            {func(f *facts) { f.task.AgentBootID = "old" }, bus.OutcomeWaiting, v1.ReasonAwaitingAgent},
		"VersionNotYetRead":            {func(f *facts) { f.task.AgentVersion = "" }, bus.OutcomeWaiting, v1.ReasonAwaitingAgent},
		"FellBack":                     {func(f *facts) { f.task.AgentVersion = "1.0.0" }, bus.OutcomeFailed, v1.ReasonWrongVersion},
		"NotReady":                     {func(f *facts) { f.node.Status.Conditions = nil }, bus.OutcomeWaiting, v1.ReasonNodeNotReady},
		"DaemonSetUnready":             {func(f *facts) { f.cni.Ready = false }, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady},
		"ReadyFromTheOldBoot":          {func(f *facts) { f.cni.Run = "before" }, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady},
		"DaemonSetPodMissing":          {func(f *facts) { f.cni = cluster.Pod{} }, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady},
		"DaemonSetDeleted":             {func(f *facts) { f.cni, f.deleted = cluster.Pod{}, true }, bus.OutcomeDone, v1.ReasonUpdated},
		"ProbeFails":                   {func(f *facts) { f.task.Probes = []bus.Probe{{Name: "dns", Failure: "timeout"}} }, bus.OutcomeWaiting, v1.ReasonProbeFailed},
		"StaticPodCrashes":             {func(f *facts) { f.etcd.Ready = false }, bus.OutcomeWaiting, v1.ReasonStaticPodNotReady},
		"StaticPodReadyFromTheOldBoot": {func(f *facts) { f.etcd.Run = "before" }, bus.OutcomeWaiting, v1.ReasonStaticPodNotReady},
		"StaticPodGone":                {func(f *facts) { f.etcd = cluster.Pod{} }, bus.OutcomeWaiting, v1.ReasonStaticPodNotReady},
		"NetworkUnavailable":           {noNetwork, bus.OutcomeWaiting, v1.ReasonNodeTakesNoPods},
		"NetworkUnavailableBeforeToo":  {func(f *facts) { noNetwork(f); f.task.Conditions = []string{"NetworkUnavailable"} }, bus.OutcomeDone, v1.ReasonUpdated},
		"StartupTaint":                 {tainted("node.cloudprovider.kubernetes.io/uninitialized"), bus.OutcomeWaiting, v1.ReasonNodeTakesNoPods},
		"SomeonesTaint":                {tainted("dedicated"), bus.OutcomeDone, v1.ReasonUpdated},
		"NewTemplateWorksNowhere":      {func(f *facts) { f.cni.Ready, f.cni.Revision = false, "r2" }, bus.OutcomeWaiting, v1.ReasonNewTemplateNotReady},
		"NewTemplateWorksElsewhere": {func(f *facts) {
			f.cni.Revision = "r2"
			f.elsewhere = f.cni
			f.elsewhere.Node, f.cni.Ready = "other", false
		}, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady},
		"UnreadyBeforeToo": {func(f *facts) { f.cni.Ready, f.task.DaemonSets = false, nil }, bus.OutcomeDone, v1.ReasonUpdated},
	} {
		t.Run(name, func(t *testing.T) {
			f := facts{
				task: bus.VerifyTask{
					OldBootID: "old", Target: "1.1.0", AgentBootID: "new", AgentVersion: "1.1.0",
					DaemonSets: []bus.DaemonSetSeen{{Name: "kube-system/cni", Run: "before", Revision: "r1"}},
					StaticPods: []bus.StaticPodSeen{{Name: "kube-system/etcd-a", Run: "before"}},
				},
				node: corev1.Node{Status: corev1.NodeStatus{
					NodeInfo:   corev1.NodeSystemInfo{BootID: "new"},
					Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				}},
				cni:  cluster.Pod{Owner: cluster.OwnerDaemonSet, Workload: "DaemonSet/kube-system/cni", Run: "after", Revision: "r1", Ready: true},
				etcd: cluster.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "etcd-a"}, Owner: cluster.OwnerKubelet, Run: "after", Ready: true},
			}
			tc.edit(&f)
			got, err := judgeNode(f.task, cluster.TrimNode(&f.node), cluster.NewPodSet(&f.cni, &f.etcd, &f.elsewhere), func(string) (bool, error) { return !f.deleted, nil })
			if err != nil || got.Outcome != tc.outcome || got.Reason != string(tc.reason) {
				t.Errorf("got %+v, want %s %s", got, tc.outcome, tc.reason)
			}
		})
	}
}

func TestATaintThatADaemonSetDoesNotTolerateExcusesItsPod(t *testing.T) {
	ds := &appsv1.DaemonSet{}
	ds.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "tolerated", Operator: corev1.TolerationOpExists}}
	for taint, want := range map[corev1.Taint]bool{
		{Key: "dedicated", Effect: corev1.TaintEffectNoExecute}:                    false,
		{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}:                   false,
		{Key: "dedicated", Effect: corev1.TaintEffectPreferNoSchedule}:             true,
		{Key: "tolerated", Effect: corev1.TaintEffectNoExecute}:                    true,
		{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}: true,
	} {
		if got := wants(ds, &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{taint}}}); got != want {
			t.Errorf("with %s, the DaemonSet wants the node: %t", taint.ToString(), got)
		}
	}
}

func TestWhenAWorkloadHasRecovered(t *testing.T) {
	type pods = []cluster.Pod
	ready, unready, redeployed := cluster.Pod{Revision: "r1", Ready: true}, cluster.Pod{Revision: "r1"}, cluster.Pod{Revision: "r2"}
	pending := cluster.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "app-7"}, Revision: "r1", Unschedulable: true}
	for name, tc := range map[string]struct {
		kind    string
		pods    pods
		desired int32
		want    v1.Reason
		says    string
	}{
		"AsManyReady":                     {"Deployment", pods{ready, ready}, 2, v1.ReasonUpdated, ""},
		"OneWasFailingBeforeToo":          {"Deployment", pods{ready, ready, unready}, 3, v1.ReasonUpdated, ""},
		"ReplacementUnready":              {"Deployment", pods{ready, unready}, 2, v1.ReasonWorkloadNotReady, "shop/app (1 of 2)"},
		"ReplacementNotCreated":           {"Deployment", pods{ready}, 2, v1.ReasonWorkloadNotReady, ""},
		"ScaledDown":                      {"Deployment", pods{ready}, 1, v1.ReasonUpdated, ""},
		"Deleted":                         {"Deployment", nil, 0, v1.ReasonUpdated, ""},
		"BrokenByItsOwnDeploy":            {"Deployment", pods{redeployed, redeployed}, 2, v1.ReasonUpdated, ""},
		"NoRoom":                          {"Deployment", pods{ready, pending}, 2, v1.ReasonPodUnschedulable, "shop/app-7"},
		"NoRoomAndOneFails":               {"Deployment", pods{pending, unready}, 2, v1.ReasonWorkloadNotReady, ""},
		"OperatorIsSlow":                  {"Cluster", pods{ready}, ScaleUnknown, v1.ReasonPodMissing, "Cluster shop/app (1 of 2)"},
		"OperatorHasCaughtUp":             {"Cluster", pods{ready, ready}, ScaleUnknown, v1.ReasonUpdated, ""},
		"EvictionBroughtAPendingTemplate": {"StatefulSet", pods{ready, redeployed}, 2, v1.ReasonNewTemplateNotReady, ""},
	} {
		t.Run(name, func(t *testing.T) {
			before := bus.WorkloadSeen{Name: tc.kind + "/shop/app", Revision: "r1", Ready: 2}
			var own []*cluster.Pod
			for _, pod := range tc.pods {
				pod.Workload = before.Name
				own = append(own, &pod)
			}
			got, err := judgeWorkloads([]bus.WorkloadSeen{before}, cluster.NewPodSet(own...), func(string) (int32, error) { return tc.desired, nil })
			if err != nil || got.Reason != string(tc.want) || !strings.Contains(got.Message, tc.says) {
				t.Errorf("got %+v, %v; want %s with %q", got, err, tc.want, tc.says)
			}
		})
	}
}
