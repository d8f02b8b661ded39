package observer_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	refitinformers "github.com/refit-operator/refit/pkg/generated/informers/externalversions"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/observer"
)

// accounts lets the test play a faulty drainer.
const accounts = `
{apiVersion: v1, kind: Namespace, metadata: {name: refit-system}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: refit-agent, namespace: refit-system}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: refit-drainer, namespace: refit-system}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: drainer}
rules: [{apiGroups: [""], resources: [nodes, pods/eviction], verbs: [patch, create]}, {apiGroups: [""], resources: [pods], verbs: [delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: drainer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drainer}
subjects: [{kind: ServiceAccount, name: refit-drainer, namespace: refit-system}]
`

const (
	cordon   = `{"spec":{"unschedulable":true}}`
	uncordon = `{"spec":{"unschedulable":null}}`
)

// stage has the nodes a, b and c, the pod default/web on a, and a budget of 1.
type stage struct {
	*testing.T
	*observer.Observer
	plane        *controlplane.ControlPlane
	admin, refit kubernetes.Interface
	kubelets     map[string]*kubelet.Kubelet
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) clientOf(account, audience string) kubernetes.Interface {
	token, err := s.plane.Token(s.Context(), controlplane.TokenRequest{Namespace: observer.Namespace, Account: account, Audience: audience})
	s.must(err)
	config := rest.CopyConfig(s.plane.Config)
	config.BearerToken = token
	return kubernetes.NewForConfigOrDie(config)
}

func newStage(t *testing.T, plane *controlplane.ControlPlane) *stage {
	s := &stage{T: t, plane: plane, admin: plane.Kube, kubelets: map[string]*kubelet.Kubelet{}}
	s.must(plane.Reset(t.Context()))
	s.refit = s.clientOf("refit-drainer", "")
	kube, refit := informers.NewSharedInformerFactory(plane.Kube, 0), refitinformers.NewSharedInformerFactory(plane.Refit, 0)
	var err error
	s.Observer, err = observer.Start(plane, kube, refit)
	s.must(err)
	kubelets, err := kubelet.Start(t.Context(), plane.Kube, kube, kubelet.Options{
		Default: kubelet.Behaviour{HoldStop: true}, Log: slog.New(slog.DiscardHandler),
	})
	s.must(err)
	t.Cleanup(kubelets.Wait)
	s.policy("{}")
	kube.Start(t.Context().Done())
	refit.Start(t.Context().Done())
	kube.WaitForCacheSync(t.Context().Done())
	refit.WaitForCacheSync(t.Context().Done())
	for _, name := range []string{"a", "b", "c"} {
		s.kubelets[name], err = kubelets.Add(t.Context(), kubelet.Machine{Name: name, BootID: "1"}, kubelet.Registration{
			Labels: map[string]string{"team": "shop"}, Annotations: map[string]string{"note": "mine"},
			Taints: []corev1.Taint{{Key: "special", Effect: corev1.TaintEffectPreferNoSchedule}},
		})
		s.must(err)
	}
	s.pod("default", "web", "a", nil)
	return s
}

func (s *stage) policy(spec string) {
	_, err := s.plane.Apply(s.Context(), "---\n{apiVersion: refit.dev/v1, kind: UpdatePolicy, metadata: {name: all}, spec: "+spec+"}")
	s.must(err)
}

func (s *stage) pod(namespace, name, node string, annotations map[string]string) {
	_, err := s.admin.CoreV1().Pods(namespace).Create(s.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "lab.test/main"}}},
	}, metav1.CreateOptions{})
	s.must(err)
}

func (s *stage) patch(client kubernetes.Interface, node, patch string) {
	_, err := client.CoreV1().Nodes().Patch(s.Context(), node, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	s.must(err)
}

func (s *stage) evict(namespace, name string) {
	s.must(s.refit.PolicyV1().Evictions(namespace).Evict(s.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}))
}

func (s *stage) deleteByUID(namespace, name string) {
	pod, err := s.admin.CoreV1().Pods(namespace).Get(s.Context(), name, metav1.GetOptions{})
	s.must(err)
	s.must(s.refit.CoreV1().Pods(namespace).Delete(s.Context(), name, *metav1.NewPreconditionDeleteOptions(string(pod.UID))))
}

func (s *stage) listForEviction(name string) {
	pod, err := s.admin.CoreV1().Pods("default").Get(s.Context(), name, metav1.GetOptions{})
	s.must(err)
	_, err = s.plane.Apply(s.Context(), `---
{apiVersion: refit.dev/v1, kind: UpdateLedger, metadata: {name: cluster}, spec: {schemaVersion: 1, policies: [{name: all, rollouts: [
  {group: g, started: "2020-01-01T00:00:00Z", evictions: [{node: a, uid: "`+string(pod.UID)+`"}]}]}]}}`)
	s.must(err)
}

// takeOut has Refit cordon the nodes together, and give them back.
func (s *stage) takeOut(nodes ...string) {
	for _, patch := range []string{cordon, uncordon} {
		for _, node := range nodes {
			s.patch(s.refit, node, patch)
		}
	}
}

// letGracePass makes what has happened clearly earlier than what follows.
func (s *stage) letGracePass() {
	_, err := s.Report(s.Context())
	s.must(err)
	time.Sleep(observer.Grace + 100*time.Millisecond)
}

func startPlane(t *testing.T) *controlplane.ControlPlane {
	manifests := accounts
	crds, _ := filepath.Glob("../../../deploy/crds/*.yaml")
	for _, path := range crds {
		crd, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		manifests += "---\n" + string(crd)
	}
	plane, err := controlplane.Start(context.Background(), controlplane.Options{Manifests: "---" + manifests})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	return plane
}

func TestEachBrokenPromiseIsCaught(t *testing.T) {
	broke := func(rule observer.Rule, subjects ...string) (all []observer.Violation) {
		for _, subject := range subjects {
			all = append(all, observer.Violation{Rule: rule, Subject: subject})
		}
		return all
	}
	cases := []struct {
		name string
		play func(*stage)
		want []observer.Violation
	}{
		{"ACorrectUpdatePasses", func(s *stage) {
			s.pod(observer.Namespace, "own", "a", nil)
			s.pod("default", "static", "a", map[string]string{corev1.MirrorPodAnnotationKey: "x"})
			s.patch(s.refit, "a", `{"spec":{"unschedulable":true},"metadata":{"labels":{"shield":"on"},"annotations":{"refit.dev/grant":"{}"}}}`)
			s.evict("default", "web")
			s.must(s.admin.CoreV1().Pods("default").Delete(s.Context(), "web", *metav1.NewDeleteOptions(0)))
			s.patch(s.admin, "a", `{"metadata":{"labels":{"team":"other"}}}`)
			s.Reboot(s.Context(), "a")
			s.patch(s.refit, "a", `{"spec":{"unschedulable":null},"metadata":{"labels":{"shield":null},"annotations":{"refit.dev/grant":null}}}`)
			s.takeOut("b")
			report, err := s.Report(s.Context())
			s.must(err)
			want := observer.Report{
				Reboots: map[string]int{"a": 1}, Evictions: map[string]int{"default/web": 1},
				Requests: map[string]int{"refit-drainer": 5}, MostCordoned: 1,
			}
			if diff := cmp.Diff(want, report, cmpopts.EquateEmpty()); diff != "" {
				s.Error(diff)
			}
		}, nil},
		{"TwoCordonsOnABudgetOfOne", func(s *stage) { s.takeOut("a", "b") }, broke(observer.Budget, "b")},
		{"APercentageRoundsDown", func(s *stage) {
			s.policy("{budget: {maxUnavailable: 99%}}")
			s.takeOut("a", "b", "c")
		}, broke(observer.Budget, "c")},
		{"ANodeThatIsDownCounts", func(s *stage) {
			s.kubelets["c"].Change(func(m *kubelet.Machine) { m.Off = true })
			for report := ""; report != "Unknown"; {
				node, err := s.admin.CoreV1().Nodes().Get(s.Context(), "c", metav1.GetOptions{})
				s.must(err)
				report = string(node.Status.Conditions[0].Status)
			}
			s.letGracePass()
			s.takeOut("a")
		}, broke(observer.Budget, "a")},
		{"AnotherCordonCountsUnlessItsNodeIsIgnored", func(s *stage) {
			s.patch(s.admin, "c", cordon)
			s.letGracePass()
			s.takeOut("a")
			s.patch(s.admin, "c", `{"metadata":{"labels":{"refit.dev/ignore":"true"}}}`)
			s.takeOut("b")
		}, broke(observer.Budget, "a")},
		{"ANodeOutsideEveryPolicy", func(s *stage) {
			s.policy("{nodeSelector: {matchLabels: {team: none}}}")
			s.letGracePass()
			s.takeOut("a")
		}, broke(observer.Budget, "a")},
		{"ARebootWithoutACordon", func(s *stage) { s.Reboot(s.Context(), "b") }, broke(observer.UnsafeReboot, "b")},
		{"ARebootPastTheBudget", func(s *stage) {
			s.patch(s.refit, "a", cordon)
			s.patch(s.admin, "b", cordon)
			s.letGracePass()
			s.Reboot(s.Context(), "b")
			s.patch(s.refit, "a", uncordon)
		}, broke(observer.Budget, "b")},
		{"ACordonOutsideTheWindow", func(s *stage) {
			s.policy(`{schedule: {windows: [{start: "` + time.Now().UTC().Add(time.Hour).Format("15:04") + `", duration: 1h}]}}`)
			s.letGracePass()
			s.takeOut("a")
		}, broke(observer.OutOfSchedule, "a")},
		{"ARebootInAFreezeUnlessToldToIgnoreIt", func(s *stage) {
			_, err := s.plane.Apply(s.Context(), "---\n{apiVersion: refit.dev/v1, kind: NodeUpdate, metadata: {name: c}, spec: {reboot: now, ignoreSchedule: true}}")
			s.must(err)
			s.patch(s.refit, "b", cordon)
			s.policy(`{schedule: {freezes: [{from: "2000-01-01T00:00:00Z", until: "2999-01-01T00:00:00Z"}]}}`)
			s.letGracePass()
			s.Reboot(s.Context(), "b")
			s.patch(s.refit, "b", uncordon)
			s.takeOut("c")
		}, broke(observer.OutOfSchedule, "b")},
		{"ARebootWhileAPodIsStopping", func(s *stage) {
			s.patch(s.refit, "a", cordon)
			s.evict("default", "web")
			s.Reboot(s.Context(), "a")
			s.patch(s.refit, "a", uncordon)
		}, broke(observer.UnsafeReboot, "a")},
		{"OnlyUnselectedPodsStayUntilTheyAreStuck", func(s *stage) {
			s.policy("{drain: {stuckPodTimeout: 1h, podSelector: {matchExpressions: [{key: stays, operator: DoesNotExist}]}}}")
			s.pod("default", "cache", "b", nil)
			_, err := s.admin.CoreV1().Pods("default").Patch(s.Context(), "cache", types.MergePatchType, []byte(`{"metadata":{"labels":{"stays":""}}}`), metav1.PatchOptions{})
			s.must(err)
			s.patch(s.refit, "b", cordon)
			s.Reboot(s.Context(), "b")
			s.patch(s.refit, "b", uncordon)
			s.patch(s.refit, "a", cordon)
			s.evict("default", "web")
			s.Reboot(s.Context(), "a")
			s.patch(s.refit, "a", uncordon)
		}, broke(observer.UnsafeReboot, "a")},
		{"AnEvictionJustBeforeTheCordon", func(s *stage) {
			s.evict("default", "web")
			s.takeOut("a")
		}, broke(observer.EarlyEviction, "default/web")},
		{"AnEvictionOutsideADrainNeedsTheLedgersWordFirst", func(s *stage) {
			s.pod("default", "late", "a", nil)
			s.listForEviction("web")
			s.evict("default", "web")
			s.evict("default", "late")
			s.listForEviction("late")
		}, broke(observer.EarlyEviction, "default/late")},
		{"TheTaintOfASuspectReleaseWithNoSuspect", func(s *stage) {
			_, err := s.refit.CoreV1().Nodes().Patch(s.Context(), "b", types.JSONPatchType,
				[]byte(`[{"op":"add","path":"/spec/taints/-","value":{"key":"refit.dev/suspect-release","effect":"PreferNoSchedule"}}]`), metav1.PatchOptions{})
			s.must(err)
		}, broke(observer.Leftover, "b")},
		{"AnEvictionOfRefitsOwnPod", func(s *stage) {
			s.pod(observer.Namespace, "own", "b", nil)
			s.patch(s.refit, "b", cordon)
			s.evict(observer.Namespace, "own")
			s.patch(s.refit, "b", uncordon)
		}, broke(observer.OwnEviction, "refit-system/own")},
		{"ADeletionNeedsAnOptInAndAUID", func(s *stage) {
			s.policy("{drain: {deletePastBudget: [{namespaces: [kube-public]}]}}")
			s.pod("kube-public", "allowed", "a", nil)
			s.pod("kube-public", "no-uid", "a", nil)
			s.patch(s.refit, "a", cordon)
			s.deleteByUID("kube-public", "allowed")
			s.deleteByUID("default", "web")
			s.must(s.refit.CoreV1().Pods("kube-public").Delete(s.Context(), "no-uid", metav1.DeleteOptions{}))
			s.patch(s.refit, "a", uncordon)
		}, broke(observer.Deletion, "default/web", "kube-public/no-uid")},
		{"ATaintOrAShieldAfterTheRollout", func(s *stage) {
			s.patch(s.refit, "a", `{"metadata":{"annotations":{"karpenter.sh/do-not-disrupt":"true"}}}`)
			_, err := s.refit.CoreV1().Nodes().Patch(s.Context(), "b", types.JSONPatchType,
				[]byte(`[{"op":"add","path":"/spec/taints/-","value":{"key":"refit.dev/update-pending","effect":"PreferNoSchedule"}}]`), metav1.PatchOptions{})
			s.must(err)
		}, broke(observer.Leftover, "a", "b")},
		{"AnAdminsCordonRemoved", func(s *stage) {
			s.patch(s.admin, "a", cordon)
			// A patch that changed nothing could be taken for the controller's, which taints the node just now.
			s.patch(s.refit, "a", `{"metadata":{"annotations":{"refit.dev/grant":"{}"}},"spec":{"unschedulable":true}}`)
			s.patch(s.refit, "a", `{"metadata":{"annotations":{"refit.dev/grant":null}},"spec":{"unschedulable":null}}`)
		}, broke(observer.ForeignChange, "a")},
		{"OtherPeoplesMarksChanged", func(s *stage) {
			s.patch(s.refit, "a", `{"metadata":{"labels":{"team":"refit"}}}`)
			s.patch(s.refit, "b", `{"metadata":{"annotations":{"note":null}}}`)
			_, err := s.refit.CoreV1().Nodes().Patch(s.Context(), "c", types.JSONPatchType,
				[]byte(`[{"op":"remove","path":"/spec/taints/0"}]`), metav1.PatchOptions{})
			s.must(err)
		}, broke(observer.ForeignChange, "a", "b", "c")},
		{"MarksLeftBehind", func(s *stage) {
			s.patch(s.refit, "a", cordon)
			s.patch(s.refit, "b", `{"metadata":{"annotations":{"refit.dev/grant":"{}"}}}`)
			s.patch(s.refit, "c", `{"metadata":{"labels":{"shield":"on"}}}`)
		}, broke(observer.Leftover, "a", "b", "c")},
		{"AFailedNodeMustKeepItsCordon", func(s *stage) {
			s.ExpectFailed("a", "b")
			s.patch(s.refit, "a", cordon)
		}, broke(observer.Leftover, "b")},
		{"ARequestFromAnAgent", func(s *stage) {
			_, err := s.clientOf("refit-agent", "").Discovery().ServerVersion()
			s.must(err)
		}, broke(observer.AgentRequest, "refit-agent")},
		{"ARequestWithAnAgentsBusToken", func(s *stage) {
			_, _ = s.clientOf("refit-agent", "refit-bus").CoreV1().Nodes().List(s.Context(), metav1.ListOptions{})
		}, broke(observer.AgentRequest, "refit-agent")},
		{"AMissingPermission", func(s *stage) {
			_, _ = s.refit.CoreV1().Nodes().List(s.Context(), metav1.ListOptions{})
		}, broke(observer.Forbidden, "refit-drainer")},
		{"AnExitUnlessAllowed", func(s *stage) {
			s.Allow(observer.Exit, "bus")
			s.Exited("bus", errors.New("exit status 1"))
			s.Exited("drainer", errors.New("exit status 1"))
		}, broke(observer.Exit, "drainer")},
	}
	plane := startPlane(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newStage(t, plane)
			c.play(s)
			report, err := s.Report(t.Context())
			s.must(err)
			if !cmp.Equal(c.want, report.Violations, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(observer.Violation{}, "Detail")) {
				t.Errorf("got %v, want %v", report.Violations, c.want)
			}
		})
	}
}
