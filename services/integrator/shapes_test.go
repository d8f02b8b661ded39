package integrator

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestAJobKeepsItsTemplateAndIsToldOfItsNode(t *testing.T) {
	template := parse[batchv1.CronJob](t, `
metadata: {namespace: ops}
spec:
  jobTemplate:
    metadata: {annotations: {refit.dev/started: "true"}}
    spec:
      activeDeadlineSeconds: 9000
      ttlSecondsAfterFinished: 0
      template:
        spec:
          affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}]}}}
          initContainers: [{name: init}]
          containers: [{name: main, env: [{name: HOST, value: $(REFIT_NODE)}, {name: REFIT_NODE, value: by-hand}]}]`)
	before := template.DeepCopy()
	hook := hookRun{
		v1.HookRun{Name: strings.Repeat("long-", 12) + "x", At: v1.HookBeforeUncordon, Job: &v1.JobHook{OnNode: true}, TimeoutSeconds: 60, Runs: 1},
		v1.HookSequence{ID: "grant", Node: "n1", From: "$(TOKEN)"},
	}
	job := newJob(hook, template)
	if diff := cmp.Diff(before, template); diff != "" {
		t.Errorf("the template has changed:\n%s", diff)
	}
	if problems := validation.IsDNS1123Label(job.Name); len(problems) > 0 || !*job.Spec.Suspend || *job.Spec.ActiveDeadlineSeconds != 60 || job.Spec.TTLSecondsAfterFinished != nil || len(job.Annotations) > 0 {
		t.Errorf("the Job is %+v: %q", job, problems)
	}
	spec := job.Spec.Template.Spec
	env := spec.Containers[0].Env
	named := func(name string) []corev1.EnvVar {
		return slices.DeleteFunc(slices.Clone(env), func(v corev1.EnvVar) bool { return v.Name != name })
	}
	if len(named("REFIT_NODE")) != 1 || env[0].Value != "n1" || spec.InitContainers[0].Env[0] != env[0] || named("REFIT_FROM")[0].Value != "$$(TOKEN)" || env[len(env)-1].Value != "$(REFIT_NODE)" {
		t.Errorf("the variables are %v", env)
	}
	for _, term := range requiredTerms(&spec) {
		if len(term.MatchExpressions) != 1 || len(term.MatchFields) != 1 || term.MatchFields[0].Values[0] != "n1" {
			t.Errorf("the term %v could lead to another node", term)
		}
	}
	pod := cluster.NewPod(&corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: spec})
	if !pod.ToleratesCordon || !pod.IgnoreFailures || pod.ProtectedUntil == nil {
		t.Errorf("a drain or a verdict would go by the pod: %+v", pod)
	}
	if hook.Runs++; jobName(hook) == job.Name {
		t.Error("a second run would find the first one's Job")
	}
}

func TestAPlaceholderHasOnlyTheShapeOfItsPod(t *testing.T) {
	pod := parse[corev1.Pod](t, `
metadata: {namespace: shop, labels: {app: db}}
spec:
  serviceAccountName: admin
  hostPID: true
  nodeSelector: {pool: gpu}
  tolerations: [{key: gpu, operator: Exists}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}}, {topologyKey: zone, labelSelector: {}}]}}
  initContainers: [{name: init, resources: {requests: {memory: 4Gi}}}]
  containers: [{name: a, image: mine, command: [x], resources: {requests: {cpu: 1, example.com/gpu: 1}}}, {name: b, resources: {requests: {cpu: 500m, memory: 1Gi}}}]`)
	got := placeholderFor(pod, parse[corev1.Node](t, `metadata: {labels: {topology.kubernetes.io/zone: a}}`), "pause")
	got.Spec.SecurityContext, got.Spec.Containers[0].SecurityContext = nil, nil
	want := parse[corev1.PodSpec](t, `
priorityClassName: refit-placeholder
terminationGracePeriodSeconds: 0
automountServiceAccountToken: false
enableServiceLinks: false
nodeSelector: {pool: gpu, topology.kubernetes.io/zone: a}
tolerations: [{key: gpu, operator: Exists}]
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}, namespaces: [shop]}]}}
containers:
- name: placeholder
  image: pause
  resources: {requests: &all {cpu: 1500m, memory: 4Gi, example.com/gpu: 1}, limits: *all}`)
	if diff := cmp.Diff(*want, got.Spec); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	got.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}
	if seen := cluster.NewPod(got); !seen.NodeHelper || seen.Unschedulable || got.Labels["app"] != "" {
		t.Errorf("the placeholder would hold up a drain, or get traffic: %+v", seen)
	}
}

func TestASurgedPodStaysWithItsWorkloadAndIsPutBackAsItWas(t *testing.T) {
	pod := parse[corev1.Pod](t, `
metadata:
  namespace: shop
  labels: {app: web, pod-template-hash: abc}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-abc, uid: u, controller: true, blockOwnerDeletion: true}]`)
	surged := outOfReplicaSet(outOfReplicaSet(pod, "first"), "second")
	seen := cluster.NewPod(surged)
	if !seen.Surged || seen.Workload != "Deployment/shop/web" || seen.Revision != "abc" || surged.Labels["pod-template-hash"] != "" || surged.Labels[v1.GrantLabelKey] != "second" {
		t.Errorf("the surged pod is %+v", seen)
	}
	if diff := cmp.Diff(pod, cluster.BackInReplicaSet(surged)); diff != "" {
		t.Errorf("(-before +after):\n%s", diff)
	}
}

func TestADeploymentCanForbidASurge(t *testing.T) {
	for strategy, want := range map[string]bool{
		"{}": false, "{rollingUpdate: {maxSurge: 25%}}": false, "{rollingUpdate: {maxSurge: 1}}": false,
		"{type: Recreate}": true, "{rollingUpdate: {maxSurge: 0}}": true, "{rollingUpdate: {maxSurge: 0%}}": true,
	} {
		if why := cluster.ForbidsSurge(parse[appsv1.Deployment](t, "spec: {strategy: "+strategy+"}")); (why != "") != want {
			t.Errorf("%s: %q", strategy, why)
		}
	}
}

func TestASilenceNamesItsOwnNodeAndNoOther(t *testing.T) {
	node := parse[corev1.Node](t, `
metadata: {name: n1.example}
status: {addresses: [{address: 10.0.0.1}, {address: "fd00::1"}, {address: ""}, {address: ".*"}]}`)
	pattern := regexp.MustCompile("^(?:" + matchersFor(node, "instance", nil)[0].Value + ")$")
	for value, want := range map[string]bool{
		"n1.example": true, "n1.example:9100": true, "10.0.0.1:9100": true, "[fd00::1]:9100": true,
		"n1xexample": false, "n1.example.com": false, "10.0.0.10:9100": false, "": false, ":9100": false, "other": false,
	} {
		if pattern.MatchString(value) != want {
			t.Errorf("%s matches %q: want %v", pattern, value, want)
		}
	}
}
