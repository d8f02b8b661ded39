package verifier

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestWhatProvesANode(t *testing.T) {
	type facts struct {
		task    bus.VerifyTask
		node    corev1.Node
		cni     cluster.Pod
		deleted bool
	}
	for name, tc := range map[string]struct {
		edit    func(*facts)
		outcome bus.Outcome
		reason  v1.Reason
	}{
		"Healthy":             {func(*facts) {}, bus.OutcomeDone, v1.ReasonUpdated},
		"NoTarget":            {func(f *facts) { f.task.Target, f.task.AgentVersion = "", "12" }, bus.OutcomeDone, v1.ReasonUpdated},
		"SameBoot":            {func(f *facts) { f.task.OldBootID = "new" }, bus.OutcomeWaiting, v1.ReasonDidNotReturn},
		"AgentOfTheOldBoot":   {func(f *facts) { f.task.AgentBootID = "old" }, bus.OutcomeWaiting, v1.ReasonAwaitingAgent},
		"VersionNotYetRead":   {func(f *facts) { f.task.AgentVersion = "" }, bus.OutcomeWaiting, v1.ReasonAwaitingAgent},
		"FellBack":            {func(f *facts) { f.task.AgentVersion = "1.0.0" }, bus.OutcomeFailed, v1.ReasonWrongVersion},
		"NotReady":            {func(f *facts) { f.node.Status.Conditions = nil }, bus.OutcomeWaiting, v1.ReasonNodeNotReady},
		"DaemonSetUnready":    {func(f *facts) { f.cni.Ready = false }, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady},
		"ReadyFromTheOldBoot": {func(f *facts) { f.cni.Run = "before" }, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady},
		"DaemonSetPodMissing": {func(f *facts) { f.cni = cluster.Pod{} }, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady},
		"DaemonSetDeleted":    {func(f *facts) { f.cni, f.deleted = cluster.Pod{}, true }, bus.OutcomeDone, v1.ReasonUpdated},
		"ProbeFails":          {func(f *facts) { f.task.Probes = []bus.Probe{{Name: "dns", Failure: "timeout"}} }, bus.OutcomeWaiting, v1.ReasonProbeFailed},
		"UnreadyBeforeToo":    {func(f *facts) { f.cni.Ready, f.task.DaemonSets = false, nil }, bus.OutcomeDone, v1.ReasonUpdated},
	} {
		t.Run(name, func(t *testing.T) {
			f := facts{
				task: bus.VerifyTask{
					OldBootID: "old", Target: "1.1.0", AgentBootID: "new", AgentVersion: "1.1.0",
					DaemonSets: []bus.DaemonSetSeen{{Name: "kube-system/cni", Run: "before"}},
				},
				node: corev1.Node{Status: corev1.NodeStatus{
					NodeInfo:   corev1.NodeSystemInfo{BootID: "new"},
					Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				}},
				cni: cluster.Pod{Owner: cluster.OwnerDaemonSet, Workload: "DaemonSet/kube-system/cni", Run: "after", Ready: true},
			}
			tc.edit(&f)
			got, err := judgeNode(f.task, &f.node, []*cluster.Pod{&f.cni}, func(string) (bool, error) { return !f.deleted, nil })
			if err != nil || got.Outcome != tc.outcome || got.Reason != string(tc.reason) {
				t.Errorf("got %+v, want %s %s", got, tc.outcome, tc.reason)
			}
		})
	}
}

func TestWhenAWorkloadHasRecovered(t *testing.T) {
	ready := &cluster.Pod{Revision: "r1", Ready: true}
	unready, redeployed := &cluster.Pod{Revision: "r1"}, &cluster.Pod{Revision: "r2"}
	for name, tc := range map[string]struct {
		pods    []*cluster.Pod
		desired int32
		want    bool
	}{
		"AsManyReady":            {[]*cluster.Pod{ready, ready}, 2, true},
		"OneWasFailingBeforeToo": {[]*cluster.Pod{ready, ready, unready}, 3, true},
		"ReplacementUnready":     {[]*cluster.Pod{ready, unready}, 2, false},
		"ReplacementNotCreated":  {[]*cluster.Pod{ready}, 2, false},
		"ScaledDown":             {[]*cluster.Pod{ready}, 1, true},
		"Deleted":                {nil, 0, true},
		"BrokenByItsOwnDeploy":   {[]*cluster.Pod{redeployed, redeployed}, 2, true},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := recovered(bus.WorkloadSeen{Revision: "r1", Ready: 2}, tc.pods, func(string) (int32, error) { return tc.desired, nil })
			if err != nil || got != tc.want {
				t.Errorf("got %v, %v; want %v", got, err, tc.want)
			}
		})
	}
}
