package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/preview"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

const planFileHead = "apiVersion: refit.dev/v1\nkind: UpdatePolicy\nmetadata: {name: all}\nspec:\n"

func TestPlanPrintsTheWavesThatThenHappenAndOnlyReads(t *testing.T) {
	const spec = "budget: {maxUnavailable: 3, topologyKey: topology.kubernetes.io/zone}\ncanary: {nodes: 1, soak: 1s}\n"
	nodes := lab.Nodes(8, lab.NodeSpec{})
	for i, place := range []string{"a web", "a web", "a none", "b none", "a none", "b db", "b db", "b none"} {
		zone, pool, _ := strings.Cut(place, " ")
		nodes[i].Zone, nodes[i].Labels = zone, map[string]string{"pool": pool}
	}
	l := labtest.New(t, lab.Options{Nodes: nodes})
	l.Run(lab.Workload{Name: "web", Replicas: 2, MaxUnavailable: "1", Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = map[string]string{"pool": "web"}
	}}, lab.Workload{Name: "db", Replicas: 2, MaxUnavailable: "1", Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = map[string]string{"pool": "db"}
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
		}}}
	}})
	waitForAll := func(reason v1.Reason) {
		for _, host := range l.Hosts() {
			l.WaitForNode(host.Name, v1.PhaseWaiting, reason)
		}
	}
	// Nodes download during a freeze, and not during a pause.
	l.ApplyPolicy("all", spec+`schedule: {freezes: [{from: "2000-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z"}]}`)
	waitForAll(v1.ReasonFrozen)
	l.ApplyPolicy("all", spec+"paused: true")
	waitForAll(v1.ReasonPaused)

	report := planAsReader(t, l)
	expectMentions(t, strings.Join(report.Assumptions, "\n"), "as if it were resumed")
	if len(report.Waves) < 4 || report.Waves[1].Witness != "n2" || report.Nodes.ToUpdate != len(nodes) {
		t.Fatalf("the plan is %+v", report)
	}
	for i, wave := range report.Waves {
		for _, host := range l.Hosts() {
			host.StayOff()
		}
		l.ApplyPolicy("all", spec)
		l.Wait(fmt.Sprint("wave ", wave.Number, " to reboot: ", wave.Nodes), func() bool {
			grants := l.Ledger().Grants
			for _, g := range grants {
				if !slices.Contains(wave.Nodes, g.Node) {
					t.Fatalf("%s has started in wave %d, but the plan said %v", g.Node, wave.Number, planNodes(report.Waves))
				}
			}
			return len(grants) > 0 && !slices.ContainsFunc(grants, func(g v1.Grant) bool { return !l.Host(g.Node).Off() })
		})
		if i == 1 {
			if rest := planWaves(t, refit(t, l, 0, "plan", "-o", "json").stdout); !cmp.Equal(planNodes(rest.Waves), planNodes(report.Waves[1:])) {
				t.Errorf("in the midst of the rollout, the plan is %+v", rest)
			}
		}
		l.ApplyPolicy("all", spec+"paused: true")
		l.Wait("the pause", func() bool {
			policy := l.Policy("all")
			return policy.Spec.Paused && policy.Status.ObservedGeneration == policy.Generation
		})
		var started []string
		for _, grant := range l.Ledger().Grants {
			started = append(started, grant.Node)
			l.Host(grant.Node).PowerOn()
		}
		if slices.Sort(started); !slices.Equal(started, wave.Nodes) {
			t.Fatalf("wave %d is %v, but the plan said %v", wave.Number, started, wave.Nodes)
		}
		l.WaitUntilUpdated(started...)
		l.Wait("the wave's slots to be free", func() bool { return len(l.Ledger().Grants) == 0 })
	}
	l.ExpectReboots(slices.Concat(planNodes(report.Waves)...)...)
	expectMentions(t, refit(t, l, 0, "plan", "all").stdout, "0 to update, 8 up to date")
}

// planAsReader checks in the audit log that the command only gets and lists.
func planAsReader(t *testing.T, l *labtest.Lab) preview.Report {
	t.Helper()
	reader := account(t, l.ControlPlane, "plan-reader", `[{apiGroups: ["", apps, policy, refit.dev], verbs: [get, list],
  resources: [nodes, pods, persistentvolumes, deployments, poddisruptionbudgets, updatepolicies, nodeupdates, updateledgers]}]`)
	l.Wait("the role to apply", func() bool { return run(t, reader, "", "plan").code != 1 })
	audit, err := l.OpenAudit()
	l.Must(err)
	got := run(t, reader, "", "plan", "-o", "json")
	l.Must(audit.Flush(t.Context()))
	requests, err := audit.Requests()
	l.Must(err)
	requests = slices.DeleteFunc(requests, func(r controlplane.Request) bool { return r.Account("default") != "plan-reader" })
	if got.code != 0 || len(requests) == 0 || slices.ContainsFunc(requests, func(r controlplane.Request) bool { return r.Verb != "get" && r.Verb != "list" }) {
		t.Fatalf("got %+v after the requests %+v", got, requests)
	}
	return planWaves(t, got.stdout)
}

func planWaves(t *testing.T, text string) (report preview.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func planNodes(waves []preview.Wave) (nodes [][]string) {
	for _, wave := range waves {
		nodes = append(nodes, wave.Nodes)
	}
	return nodes
}

func TestPlanWorksFromAFileBeforeRefitIsInstalled(t *testing.T) {
	plane, err := controlplane.Start(t.Context(), controlplane.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	planPopulate(t, plane)
	const policy = planFileHead + `  budget: {maxUnavailable: 3, topologyKey: zone}
  schedule: {timeZone: UTC, windows: [{days: [Sat], start: "22:00", duration: 30m}]}`
	plan := func(args ...string) string {
		got := run(t, plane.Kubeconfig(), policy, append([]string{"plan", "-f", "-", "--from", "2027-03-27T00:00:00Z"}, args...)...)
		if got.code != 2 || got.stderr != "" {
			t.Fatalf("got %+v", got)
		}
		return got.stdout
	}
	text := plan("--target", "v1.31.0")
	golden(t, "plan", text)
	expectMentions(t, text, "in 2 windows, from Sat 2027-03-27 22:00 UTC to Sat 2027-04-03 22:15 UTC")
	golden(t, "plan-markdown", plan("--target", "1.31.0", "-o", "md"))
	expectMentions(t, plan("-o", "yaml", "--node-time", "2m"), "each is assumed to need one reboot", "nodeSeconds: 120", `start: "2027-03-27T22:00:00Z"`)
}

// planPopulate writes what kubelets would. No controller knows the pods' owners, so none touches the pods.
func planPopulate(t *testing.T, plane *controlplane.ControlPlane) {
	t.Helper()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, core := t.Context(), plane.Kube.CoreV1()
	for i, zone := range []string{"a", "a", "a", "b", "b", "b", "b", "b"} {
		var node corev1.Node
		must(nil, yaml.Unmarshal(fmt.Appendf(nil, `
metadata: {name: n%d, labels: {kubernetes.io/hostname: n%[1]d, zone: %s}}
spec: {unschedulable: %t}
status:
  allocatable: {cpu: %d, pods: 110}
  conditions: [{type: Ready, status: "True"}]
  nodeInfo: {bootID: first, osImage: Bottlerocket OS 1.30.0 (aws-k8s-1.33)}`, i+1, zone, i == 7, map[bool]int{true: 16, false: 4}[i == 2]), &node))
		must(core.Nodes().Create(ctx, &node, metav1.CreateOptions{}))
	}
	for i, p := range []struct{ app, spec string }{
		{"web", "nodeName: n1"},
		{"web", "nodeName: n2"},
		{"db", "nodeName: n2\nvolumes: [{name: data, persistentVolumeClaim: {claimName: db}}]"},
		{"search", "nodeName: n3\ncontainers: [{name: main, image: app, resources: {requests: {cpu: 8}}}]"},
		{"ledger", "nodeName: n4"},
		{"debug", "nodeName: n5"},
		{"queue", "nodeName: n6"},
		{"licence", "nodeName: n7\nnodeSelector: {kubernetes.io/hostname: n7}"},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(p.app, "-", i), Labels: map[string]string{"app": p.app}}}
		pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "app"}}
		must(nil, yaml.Unmarshal([]byte(p.spec), &pod.Spec))
		if p.app != "debug" {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "App", Name: p.app, UID: "owner", Controller: new(true)}}
		}
		if p.app == "ledger" {
			// With an owner of no custom kind, no operator will open its budget.
			pod.OwnerReferences[0].APIVersion = "apps/v1"
		}
		pod, err := core.Pods("default").Create(ctx, pod, metav1.CreateOptions{})
		must(nil, err)
		pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		must(core.Pods("default").UpdateStatus(ctx, pod, metav1.UpdateOptions{}))
	}
	const budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: default}, spec: {minAvailable: 1, selector: {matchLabels: {app: %s}}}}\n---\n"
	must(plane.Apply(ctx, fmt.Sprintf(budget+budget+budget, "ledger", "ledger", "queue", "queue", "queue-too", "queue")+`
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  claimRef: {namespace: default, name: db}
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n2]}]}]}}`))
	// A new Node is tainted until a controller has seen that it is Ready.
	must(nil, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		nodes, err := core.Nodes().List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return !n.Spec.Unschedulable && len(n.Spec.Taints) > 0 }), err
	}))
}

func TestPlanRefusesBadInputBeforeItConnects(t *testing.T) {
	for args, want := range map[string]string{
		"plan all -f -":         "give one policy",
		"plan --name all":       "add -f",
		"plan --target latest":  "use one whole version",
		"plan --node-time 0s":   "use 1s to 24h",
		"plan --from tomorrow":  "--from",
		"plan -f -":             "spec.canary.soak",
		"plan -f - --name none": "choose one of its policies",
	} {
		got := run(t, t.TempDir()+"/none", planFileHead+"  canary: {soak: long}", strings.Fields(args)...)
		if got.code != 1 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("refit %s: got %+v, want %q", args, got, want)
		}
	}
}
