package integrator

import (
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// jobName leaves room for the suffix of the Job's pods.
func jobName(hook hookRun) string {
	const maxHookName = 40
	return strings.TrimRight(hook.Name[:min(len(hook.Name), maxHookName)], "-") + "-" + hook.id()
}

// newJob does what kubectl create job --from does, but gives the Job no owner: the CronJob's history limits would delete it.
func newJob(hook hookRun, cronJob *batchv1.CronJob) *batchv1.Job {
	template := cronJob.Spec.JobTemplate.DeepCopy()
	labels := map[string]string{v1.HookLabel: hook.Name, v1.GrantLabelKey: hook.of.ID}
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: cronJob.Namespace, Name: jobName(hook), Labels: merged(template.Labels, labels), Annotations: template.Annotations},
		Spec:       template.Spec,
	}
	delete(job.Annotations, StartedAnnotation)
	deadline := int64(hook.TimeoutSeconds)
	if own := job.Spec.ActiveDeadlineSeconds; own != nil {
		deadline = min(deadline, *own)
	}
	// A Job that vanished before its result was recorded would run again.
	job.Spec.Suspend, job.Spec.ActiveDeadlineSeconds, job.Spec.TTLSecondsAfterFinished = new(true), &deadline, nil

	pod := &job.Spec.Template
	pod.Labels = merged(pod.Labels, labels)
	// Refit and both autoscalers let such a pod finish, and its failure is no sign of a bad release.
	pod.Annotations = merged(pod.Annotations, map[string]string{
		cluster.DoNotDisrupt: "true", "cluster-autoscaler.kubernetes.io/safe-to-evict": "false", v1.IgnoreFailuresAnnotation: "true",
	})
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].Env = withFacts(containers[i].Env, hook.facts())
		}
	}
	if hook.Job.OnNode {
		pinTo(&pod.Spec, hook.of.Node)
	}
	return job
}

func merged(base, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// withFacts puts Refit's variables first, so that the template's own can refer to them.
func withFacts(own []corev1.EnvVar, facts hookFacts) (env []corev1.EnvVar) {
	for _, variable := range [][2]string{
		{"REFIT_NODE", facts.Node}, {"REFIT_POLICY", facts.Policy}, {"REFIT_HOOK", facts.Hook}, {"REFIT_AT", string(facts.At)},
		{"REFIT_FROM", facts.From}, {"REFIT_TARGET", facts.Target}, {"REFIT_RESULT", string(facts.Result)}, {"REFIT_ID", facts.ID},
	} {
		// A version comes from a host, and the kubelet would expand $(NAME) in it.
		env = append(env, corev1.EnvVar{Name: variable[0], Value: strings.ReplaceAll(variable[1], "$", "$$")})
		own = slices.DeleteFunc(own, func(other corev1.EnvVar) bool { return other.Name == variable[0] })
	}
	return append(env, own...)
}

// pinTo uses an affinity, as a DaemonSet does. With nodeName, the kubelet would fail a pod whose device is not ready yet.
func pinTo(spec *corev1.PodSpec, node string) {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	spec.NodeName, spec.Affinity.NodeAffinity = "", &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: withRequirement(requiredTerms(spec), func(term *corev1.NodeSelectorTerm) {
			term.MatchFields = append(term.MatchFields, corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}})
		}),
	}}
	spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
}

func requiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// withRequirement narrows each of the terms, since a node need meet only one.
func withRequirement(terms []corev1.NodeSelectorTerm, add func(*corev1.NodeSelectorTerm)) []corev1.NodeSelectorTerm {
	if len(terms) == 0 {
		terms = make([]corev1.NodeSelectorTerm, 1)
	}
	for i := range terms {
		add(&terms[i])
	}
	return terms
}
