//go:build faults

package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// everyFeature prepares hooks, a surge and spare room, and returns the spec of a policy that uses them. The single replica is shop/solo.
func everyFeature(l *labtest.Lab, ticketURL string) string {
	l.Bind("ops", "refit-hooks", "refit-spare-room")
	l.Bind("shop", "refit-surge")
	// On would tie the pod, and so its placeholder, to the node.
	l.Run(lab.Workload{Namespace: "shop", Name: "solo", Edit: func(pod *corev1.PodTemplateSpec) {
		onN1 := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{"n1"}}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{
			{Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{onN1}}},
		}}}
	}})
	l.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: solo, namespace: shop}, spec: {minAvailable: 1, selector: {matchLabels: {app: solo}}}}`)
	spec := "drain: {surge: [{namespaces: [shop]}], spareRoom: {namespace: ops}}\nhooks:\n"
	for _, point := range v1.HookPoints {
		name := strings.ToLower(string(point))
		l.AddHookTemplate("ops", name)
		spec += fmt.Sprintf("- {name: %s, at: %s, job: {namespace: ops, cronJob: %[1]s}}\n", name, point)
	}
	return spec + fmt.Sprintf("- {name: ticket, at: BeforeDrain, http: {url: %q}}\n", ticketURL)
}

func TestEachHookRunsOnceAndNothingIsLeftWhoeverIsKilledAfterEachWrite(t *testing.T) {
	t.Parallel()
	all := []lab.ServiceName{lab.Scheduler, lab.Drainer, lab.Integrator}
	for _, tc := range []struct {
		name    lab.ServiceName
		writers []lab.ServiceName
		want    []string
	}{
		{lab.Integrator, all, []string{"POST /apis/batch", "PATCH /apis/batch", "DELETE /apis/batch", "POST /api/v1/namespaces/ops/pods", "DELETE /api/v1/namespaces/ops/pods", "PATCH /api/v1/namespaces/shop/pods", "/configmaps/"}},
		{lab.Scheduler, all, []string{"/updateledgers/", "POST /apis/batch"}},
		{lab.Drainer, all, []string{"/eviction", "PATCH /api/v1/namespaces/shop/pods"}},
		{lab.Bus, all, []string{"/updateledgers/", "POST /apis/batch"}},
	} {
		t.Run(string(tc.name), func(t *testing.T) {
			var mu sync.Mutex
			calls := map[string]int{}
			tickets := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				calls[r.Header.Get("Idempotency-Key")]++
			}))
			defer tickets.Close()
			l := labtest.New(t, lab.Options{
				Nodes: lab.Nodes(2, lab.NodeSpec{}), Proxied: true, Timeout: 10 * time.Minute, PodStartTime: 200 * time.Millisecond,
				ServiceFlags: map[lab.ServiceName][]string{lab.Scheduler: {"--lease-duration=1s"}},
			})
			spec, ran := everyFeature(l, tickets.URL), l.WatchHooks()
			fewest := l.WatchReady("solo")
			stop := killAfterWrites(l, l.ServiceVictim(tc.name), tc.name, tc.writers...)
			defer stop()
			l.ApplyPolicy("all", spec)
			l.WaitUntilUpdated()
			l.Wait("the last hook", func() bool {
				return slices.Contains(ran(), "afterrollout Succeeded") && len(l.Ledger().HookSequences) == 0
			})
			l.WaitUntilNothingIsLeft()
			l.Wait("one replica", func() bool { pods := l.Pods("solo"); return len(pods) == 1 && metav1.GetControllerOf(pods[0]) != nil })

			want := []string{"beforerollout", "afterrollout Succeeded"}
			for _, node := range []string{"n1", "n2"} {
				want = append(want, "beforedrain "+node, "afterdrain "+node, "beforeuncordon "+node+" Succeeded", "afteruncordon "+node+" Succeeded")
			}
			if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(ran()))); diff != "" {
				t.Errorf("hooks (-want +got):\n%s", diff)
			}
			mu.Lock()
			defer mu.Unlock()
			if len(calls) != 2 || fewest() != 1 {
				t.Errorf("the HTTP hook had the keys %v, and the single replica had as few as %d ready pods", calls, fewest())
			}
			l.ExpectReboots("n1", "n2")
			written := stop()
			t.Logf("Killed after each of %d writes. The calls of the HTTP hook, by key: %v", len(written), calls)
			for _, want := range tc.want {
				if !strings.Contains(strings.Join(written, "\n"), want) {
					t.Errorf("it was not killed after %s, only after %q", want, written)
				}
			}
		})
	}
}

func TestANewIntegratorUndoesWhatADeadOneLeftForAPolicyAndALedgerThatAreGone(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	l.Bind("ops", "refit-hooks")
	l.Bind("shop", "refit-surge")
	l.AddHookTemplate("ops", "noout")
	l.Run(lab.Workload{Namespace: "shop", Name: "solo"})
	before, fewest := l.Pods("solo")[0], l.WatchReady("solo")
	l.ApplyPolicy("all", "drain: {surge: [{namespaces: [shop]}]}\nhooks: [{name: noout, at: BeforeDrain, job: {namespace: ops, cronJob: noout}}]")
	l.Wait("a replacement", func() bool { return len(l.Pods("solo")) == 2 })

	l.Service(lab.Integrator).Kill()
	l.Kubectl("delete", "updatepolicy", "all")
	l.WaitUntilInService("n1")
	l.DeleteLedger()
	if len(l.HookJobs("noout")) != 1 || len(l.Pods("solo")) != 2 {
		t.Fatal("nothing is left to undo")
	}
	l.Service(lab.Integrator).Start()
	l.WaitUntilNothingIsLeft()
	// The replacement has had the uncordoned node, and may be ready by now.
	l.Wait("one replica", func() bool { pods := l.Pods("solo"); return len(pods) == 1 && metav1.GetControllerOf(pods[0]) != nil })
	if fewest() != 1 || l.Pods("solo")[0].Labels["pod-template-hash"] != before.Labels["pod-template-hash"] {
		t.Errorf("as few as %d pods were ready, and the last has the labels %v", fewest(), l.Pods("solo")[0].Labels)
	}
}
