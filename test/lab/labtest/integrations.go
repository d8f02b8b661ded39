package labtest

import (
	"fmt"
	"slices"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
)

// Bind creates a namespace, and binds some of the integrator's ClusterRoles there, as an administrator would.
func (l *Lab) Bind(namespace string, roles ...string) {
	l.t.Helper()
	l.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, namespace))
	for _, role := range roles {
		l.Apply(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s, namespace: %[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{kind: ServiceAccount, name: refit-integrator, namespace: %[3]s}]`, role, namespace, lab.Namespace))
	}
}

// AddHookTemplate creates a suspended CronJob whose pods succeed. They have the name as their app, for SetFate.
func (l *Lab) AddHookTemplate(namespace, name string) {
	l.t.Helper()
	l.SetFate(lab.Match{App: name}, kubelet.Succeeds)
	l.Apply(fmt.Sprintf(`
apiVersion: batch/v1
kind: CronJob
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  schedule: "@yearly"
  suspend: true
  jobTemplate:
    spec:
      backoffLimit: 0
      ttlSecondsAfterFinished: 0
      template:
        metadata: {labels: {app: %[1]s}}
        spec: {restartPolicy: Never, containers: [{name: main, image: lab.test/%[1]s}]}`, name, namespace))
}

// onPods calls changed with all the pods that match, after each change of one.
func (l *Lab) onPods(labelSelector string, changed func(all []*corev1.Pod)) {
	l.t.Helper()
	factory := informers.NewSharedInformerFactoryWithOptions(l.Kube, 0, informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = labelSelector }))
	// The informer's own store may be several changes ahead of its handler.
	var pods []*corev1.Pod
	apply := func(object any, deleted bool) {
		pod, ok := object.(*corev1.Pod)
		if !ok {
			return
		}
		if pods = slices.DeleteFunc(pods, func(other *corev1.Pod) bool { return other.UID == pod.UID }); !deleted {
			pods = append(pods, pod)
		}
		changed(pods)
	}
	handler, err := factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(pod any) { apply(pod, false) }, UpdateFunc: func(_, pod any) { apply(pod, false) }, DeleteFunc: func(pod any) { apply(pod, true) },
	})
	l.Must(err)
	factory.Start(l.t.Context().Done())
	l.Wait("a watch of the pods", handler.HasSynced)
}

// WatchHooks returns a function that lists the hooks' pods so far, as "HOOK NODE RESULT" with what they were told, in the order of their creation.
func (l *Lab) WatchHooks() (ran func() []string) {
	l.t.Helper()
	var (
		mu    sync.Mutex
		lines []string
		seen  = map[types.UID]bool{}
	)
	l.onPods(v1.HookLabel, func(all []*corev1.Pod) {
		mu.Lock()
		defer mu.Unlock()
		for _, pod := range all {
			if seen[pod.UID] {
				continue
			}
			line := pod.Labels[v1.HookLabel]
			for _, variable := range pod.Spec.Containers[0].Env {
				if (variable.Name == "REFIT_NODE" || variable.Name == "REFIT_RESULT") && variable.Value != "" {
					line += " " + variable.Value
				}
			}
			seen[pod.UID], lines = true, append(lines, line)
		}
	})
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(lines)
	}
}

// WatchReady returns a function that gives the fewest ready pods that an app has had from now on. It sees every change.
func (l *Lab) WatchReady(app string) (fewest func() int) {
	l.t.Helper()
	var mu sync.Mutex
	least, last := -1, 0
	l.onPods(lab.AppLabel+"="+app, func(all []*corev1.Pod) {
		mu.Lock()
		defer mu.Unlock()
		last = len(slices.DeleteFunc(slices.Clone(all), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || !lab.PodReady(pod) }))
		least = min(least, last)
	})
	mu.Lock()
	defer mu.Unlock()
	least = last
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return least
	}
}

// WaitUntilNothingIsLeft waits until no Job, hook's pod, placeholder or surged pod is left.
func (l *Lab) WaitUntilNothingIsLeft() {
	l.t.Helper()
	marked := metav1.ListOptions{LabelSelector: v1.GrantLabelKey}
	l.Wait("the integrator's Jobs and pods to be gone", func() bool {
		pods, podsErr := l.Kube.CoreV1().Pods("").List(l.Context(), marked)
		jobs, jobsErr := l.Kube.BatchV1().Jobs("").List(l.Context(), marked)
		return podsErr == nil && jobsErr == nil && len(pods.Items)+len(jobs.Items) == 0
	})
}

// HookJobs lists the Jobs of a hook.
func (l *Lab) HookJobs(hook string) []batchv1.Job {
	l.t.Helper()
	jobs, err := l.Kube.BatchV1().Jobs("").List(l.Context(), metav1.ListOptions{LabelSelector: v1.HookLabel + "=" + hook})
	l.Must(err)
	return jobs.Items
}

// Borrow creates a MaintenanceRequest. more is further fields of its spec, in YAML's flow style.
func (l *Lab) Borrow(name, node, more string) {
	l.t.Helper()
	l.Apply(fmt.Sprintf(`{apiVersion: refit.dev/v1, kind: MaintenanceRequest, metadata: {name: %s}, spec: {nodeName: %s, requester: firmware, reason: BIOS, %s}}`, name, node, more))
}

// GiveBack deletes a MaintenanceRequest.
func (l *Lab) GiveBack(name string) {
	l.t.Helper()
	l.Must(l.Refit.RefitV1().MaintenanceRequests().Delete(l.Context(), name, metav1.DeleteOptions{}))
}

// WaitForRequest waits until a MaintenanceRequest has a condition with this reason.
func (l *Lab) WaitForRequest(name, condition string, reason v1.Reason) (found metav1.Condition) {
	l.t.Helper()
	l.Wait(fmt.Sprintf("MaintenanceRequest %s to have %s with the reason %s", name, condition, reason), func() bool {
		request, err := l.Refit.RefitV1().MaintenanceRequests().Get(l.Context(), name, metav1.GetOptions{})
		if err != nil || meta.FindStatusCondition(request.Status.Conditions, condition) == nil {
			return false
		}
		found = *meta.FindStatusCondition(request.Status.Conditions, condition)
		return found.Reason == string(reason)
	})
	return found
}
