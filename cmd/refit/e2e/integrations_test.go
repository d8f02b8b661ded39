package e2e

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

const keepOneAPI = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: api, namespace: shop}, spec: {minAvailable: 1, selector: {matchLabels: {app: api}}}}`

func TestDoctorAndPlanSayWhatTheIntegrationsLack(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.Run(lab.Workload{Namespace: "shop", Name: "api", On: []string{"n1"}})
	l.Apply(keepOneAPI)
	l.Kubectl("-n", lab.Namespace, "create", "secret", "generic", v1.GateSecret, "--from-literal=am.token=not-for-output")
	l.ApplyPolicy("all", `paused: true
hooks: [{name: noout, at: BeforeDrain, job: {namespace: ops, cronJob: noout}}]
silences: [{url: "http://127.0.0.1:1", credentials: am}]
drain: {surge: [{namespaces: [shop]}], spareRoom: {namespace: ops}}`)
	for _, node := range []string{"n1", "n2"} {
		l.WaitForNode(node, v1.PhaseWaiting, v1.ReasonPaused)
	}
	sick := refit(t, l, 2, "doctor").stdout
	expectMentions(t, sick, "CronJob ops/noout does not exist", "refit-hooks is not bound", "refit-surge is not bound", "refit-spare-room is not bound", "am.url", "can never allow an eviction")
	if strings.Contains(sick, "not-for-output") {
		t.Errorf("the token is in:\n%s", sick)
	}

	l.Bind("ops", "refit-hooks", "refit-spare-room")
	l.Bind("shop", "refit-surge")
	l.AddHookTemplate("ops", "noout")
	l.Kubectl("-n", lab.Namespace, "patch", "secret", v1.GateSecret, "-p", `{"stringData":{"am.url":"http://127.0.0.1:1"}}`)
	l.Wait("only the pause to be found", func() bool {
		return strings.Contains(run(t, l.Kubeconfig(), "", "doctor").stdout, "1 with warnings, 0 failed, 0 skipped")
	})
	plan := refit(t, l, 0, "plan").stdout
	if expectMentions(t, plan, "2 to update", "their own time is not predicted: noout"); strings.Contains(plan, "Single replicas") {
		t.Errorf("the surged pod is interrupted in:\n%s", plan)
	}

	l.Kubectl("-n", "shop", "patch", "deployment", "api", "-p", `{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`)
	expectMentions(t, refit(t, l, 2, "doctor").stdout, "strategy Recreate", "can never allow an eviction")
	expectMentions(t, refit(t, l, 2, "plan").stdout, "strategy Recreate", "PodDisruptionBudget shop/api allows no eviction")

	// An installation from before these kinds has none of their CRDs.
	for _, name := range lab.ServiceNames {
		l.Service(name).Kill()
	}
	l.Kubectl("delete", "crd", "updatebudgets.refit.dev", "maintenancerequests.refit.dev", "promotionrecords.refit.dev")
	refit(t, l, 0, "status")
	refit(t, l, 2, "plan")
	expectMentions(t, refit(t, l, 2, "doctor").stdout, "A CRD is not installed", "promotionrecords.refit.dev")
	expectRefusals(t, l.Kubeconfig(), []string{"maintain n1 -- true"}, "no CRD maintenancerequests.refit.dev")
}

func TestUninstallSparesABorrowedNodeAndLeavesNothingOfTheIntegrator(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: []lab.NodeSpec{inPool("a", lab.NodeSpec{Name: "n1"}), inPool("b", lab.NodeSpec{Name: "n2"}), {Name: "n3"}}})
	for _, name := range lab.ServiceNames {
		// A service may outlive its role by a moment.
		l.Observer.Allow(observer.Forbidden, name.Account())
	}
	l.Bind("shop", "refit-surge", "refit-hooks")
	l.Run(lab.Workload{Namespace: "shop", Name: "api", On: []string{"n1"}})
	l.Apply(keepOneAPI)
	l.AddHookTemplate("shop", "slow")
	l.SetFate(lab.Match{App: "slow"}, kubelet.Runs)
	original := l.Pods("api")[0]
	l.Borrow("bios", "n3", "")
	l.WaitForRequest("bios", v1.RequestReady, v1.ReasonDrained)
	l.PatchNode("n2", `{"spec":{"taints":[{"key":"full","effect":"NoSchedule"}]}}`)
	l.ApplyPolicy("a", poolSelector("a")+"drain: {surge: [{namespaces: [shop]}]}")
	l.ApplyPolicy("b", poolSelector("b")+`hooks:
- {name: set, at: BeforeDrain, job: {namespace: shop, cronJob: slow}}
- {name: unset, at: AfterUncordon, job: {namespace: shop, cronJob: slow}}`)
	l.ApplyPolicy("c", poolSelector("c")+`silences: [{url: "http://127.0.0.1:1"}]`)
	l.Wait("a surge and a hook to be under way", func() bool { return len(l.Pods("api")) == 2 && len(l.HookJobs("set")) == 1 })

	expectRefusals(t, l.Kubeconfig(), []string{"uninstall", "uninstall --force"}, `n3 (MaintenanceRequest bios of "firmware")`, "nothing was changed", "--uncordon-borrowed")
	if l.Policy("a").Spec.Paused || !l.Node("n3").Spec.Unschedulable {
		t.Fatal("the refused uninstall has changed something")
	}

	// Without its services, Refit undoes nothing by itself.
	for _, name := range lab.ServiceNames {
		l.Service(name).Kill()
	}
	l.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: room, namespace: shop, labels: {refit.dev/grant: g, refit.dev/placeholder: g}}, spec: {nodeSelector: {a: b}, containers: [{name: main, image: pause}]}}`)
	got := refit(t, l, 0, "uninstall", "--force", "--uncordon-borrowed", "--delete-policies")
	expectMentions(t, got.stderr, `node n3 returns to service, although "firmware" has borrowed it`, "AfterUncordon hook unset of policy b will not run for n2", "lapses by itself")
	expectMentions(t, got.stdout, "Uncordoned Node n3", "Deleted Job shop/set-", "Deleted Pod shop/room", "Put Pod shop/"+original.Name+" back", "Deleted Deployment refit-system/refit-integrator",
		"Deleted PriorityClass refit-placeholder", "Deleted ClusterRole refit-hooks", "Deleted ClusterRole refit-surge", "Deleted ClusterRole refit-spare-room")
	l.WaitUntilNothingIsLeft()
	l.Wait("the Deployment to have one pod", func() bool { return len(l.Pods("api")) == 1 && metav1.GetControllerOf(l.Pods("api")[0]) != nil })
	l.Wait("the CRDs to go", func() bool { return !strings.Contains(l.Kubectl("get", "crds"), "refit.dev") })
}
