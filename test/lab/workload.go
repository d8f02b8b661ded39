package lab

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/test/lab/kubelet"
)

// Kind is the kind of a workload.
type Kind string

// The kinds of workload.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	Job         Kind = "Job"
	BarePod     Kind = "Pod"
	// Operated pods belong to a custom resource, whose operator the lab plays.
	Operated Kind = "Operated"
)

const (
	// AppLabel is on each pod of a workload, with the workload's name.
	AppLabel      = "app"
	placementGate = "lab.test/placement"
)

// Workload describes pods to run. Only the name is required.
type Workload struct {
	// Kind is Deployment, and Namespace "default", if empty.
	Kind            Kind
	Namespace, Name string
	// Replicas is by default the length of On, and at least 1.
	Replicas int32
	// On names the nodes of the first pods. Those that replace them may go anywhere.
	On []string
	// MaxUnavailable, such as "0" or "25%", adds a PodDisruptionBudget of the workload's name.
	MaxUnavailable string
	// LocalVolumeOn gives the pods a local PersistentVolume on that node, so they can run nowhere else.
	LocalVolumeOn string
	// WaitsForUncordon makes an operator create no pod while the node that it last ran on is cordoned.
	WaitsForUncordon bool
	// Edit changes the pod template.
	Edit func(*corev1.PodTemplateSpec)
	// Unready says not to wait for the pods to be ready, only for them to have started.
	Unready bool
}

// Run creates workloads, and waits until their pods are ready and their budgets computed.
func (l *Lab) Run(workloads ...Workload) error {
	workloads = slices.Clone(workloads)
	for i := range workloads {
		w := &workloads[i]
		w.Kind, w.Namespace = cmp.Or(w.Kind, Deployment), cmp.Or(w.Namespace, metav1.NamespaceDefault)
		w.Replicas = cmp.Or(w.Replicas, int32(len(w.On)), 1)
		if err := l.create(*w); err != nil {
			return fmt.Errorf("cannot create %s %s: %w", w.Kind, w.Name, err)
		}
	}
	for _, w := range workloads {
		if err := l.Wait(fmt.Sprintf("%s %s to run", w.Kind, w.Name), func() bool { return l.running(w) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) create(w Workload) (err error) {
	ctx, options, apps := l.ctx, metav1.CreateOptions{}, l.Kube.AppsV1()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}}
	if _, err := l.Kube.CoreV1().Namespaces().Create(ctx, namespace, options); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	meta := metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}
	selector, template := &metav1.LabelSelector{MatchLabels: map[string]string{AppLabel: w.Name}}, l.template(w)
	if w.LocalVolumeOn != "" {
		if err := l.addLocalVolume(w, &template.Spec); err != nil {
			return err
		}
	}
	switch w.Kind {
	case Operated:
		l.operate(w, template)
	case Deployment:
		_, err = apps.Deployments(w.Namespace).Create(ctx, &appsv1.Deployment{
			ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &w.Replicas, Selector: selector, Template: template},
		}, options)
	case StatefulSet:
		_, err = apps.StatefulSets(w.Namespace).Create(ctx, &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: &w.Replicas, Selector: selector, Template: template, PodManagementPolicy: appsv1.ParallelPodManagement,
		}}, options)
	case DaemonSet:
		_, err = apps.DaemonSets(w.Namespace).Create(ctx, &appsv1.DaemonSet{
			ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template},
		}, options)
	case Job:
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		_, err = l.Kube.BatchV1().Jobs(w.Namespace).Create(ctx, &batchv1.Job{
			ObjectMeta: meta, Spec: batchv1.JobSpec{Parallelism: &w.Replicas, Completions: &w.Replicas, Template: template},
		}, options)
	case BarePod:
		template.Name = w.Name
		_, err = l.Kube.CoreV1().Pods(w.Namespace).Create(ctx, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, options)
	default:
		err = fmt.Errorf("the lab knows no kind %q", w.Kind)
	}
	if err == nil && w.MaxUnavailable != "" {
		budget := policyv1.PodDisruptionBudgetSpec{Selector: selector, MaxUnavailable: new(intstr.Parse(w.MaxUnavailable))}
		if w.Kind == BarePod || w.Kind == Job {
			// Kubernetes can work maxUnavailable out only for an owner that has a scale.
			budget.MinAvailable, budget.MaxUnavailable = new(intstr.FromInt32(w.Replicas-budget.MaxUnavailable.IntVal)), nil
		}
		_, err = l.Kube.PolicyV1().PodDisruptionBudgets(w.Namespace).Create(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: budget}, options)
	}
	return err
}

func (l *Lab) template(w Workload) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{AppLabel: w.Name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "lab.test/" + w.Name}}},
	}
	if len(w.On) > 0 {
		template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: placementGate}}
	}
	l.mu.Lock()
	for i, node := range w.On {
		key := w.Namespace + "/" + w.Name
		if w.Kind == StatefulSet || w.Kind == Operated {
			key += fmt.Sprint("-", i)
		}
		l.placements[key] = append(l.placements[key], node)
	}
	l.mu.Unlock()
	if w.Edit != nil {
		w.Edit(&template)
	}
	return template
}

// placement names the node in a field, so that the scheduler looks at no other. It has the term twice:
// Refit takes a single one to mean that the pod's replacement is tied to the node too.
const placement = `{"spec":{"schedulingGates":null,"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[
{"matchFields":[{"key":"metadata.name","operator":"In","values":[%[1]q]}]},
{"matchFields":[{"key":"metadata.name","operator":"In","values":[%[1]q]}]}]}}}}}`

// placePods lifts the gate of each pod of a placed workload. A gated pod may
// still be given a node affinity, which ties that pod down and not its template.
func (l *Lab) placePods() error {
	_, err := l.kube.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		pod := object.(*corev1.Pod)
		if !slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: placementGate}) {
			return
		}
		patch := `{"spec":{"schedulingGates":null}}`
		if node := l.nextPlacement(pod); node != "" {
			patch = fmt.Sprintf(placement, node)
		}
		for {
			_, err := l.Kube.CoreV1().Pods(pod.Namespace).Patch(l.ctx, pod.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
			if err == nil || apierrors.IsNotFound(err) || apierrors.IsInvalid(err) || !l.sleep(100*time.Millisecond) {
				return
			}
		}
	}})
	return err
}

func (l *Lab) nextPlacement(pod *corev1.Pod) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range []string{pod.Name, pod.Labels[AppLabel]} {
		key := pod.Namespace + "/" + name
		if nodes := l.placements[key]; len(nodes) > 0 {
			l.placements[key] = nodes[1:]
			return nodes[0]
		}
	}
	return ""
}

func (l *Lab) running(w Workload) bool {
	want, started := w.Replicas, int32(0)
	for _, pod := range l.Pods(w.Name) {
		if pod.Namespace == w.Namespace && (PodReady(pod) || w.Unready && pod.Status.Phase != corev1.PodPending) {
			started++
		}
	}
	if w.Kind == DaemonSet {
		set, err := l.Kube.AppsV1().DaemonSets(w.Namespace).Get(l.ctx, w.Name, metav1.GetOptions{})
		if err != nil || set.Status.ObservedGeneration == 0 {
			return false
		}
		want = set.Status.DesiredNumberScheduled
	}
	if started < want || w.MaxUnavailable == "" {
		return started >= want
	}
	budget, err := l.Kube.PolicyV1().PodDisruptionBudgets(w.Namespace).Get(l.ctx, w.Name, metav1.GetOptions{})
	return err == nil && budget.Status.ObservedGeneration > 0 && (w.Unready || budget.Status.CurrentHealthy >= want)
}

// PodReady is true if the pod's Ready condition is.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Match picks pods. An empty field matches all.
type Match struct{ App, Pod, Node, OSVersion string }

// Behave changes how the matching pods act, until undo is called.
func (l *Lab) Behave(match Match, change func(*kubelet.Behaviour)) (undo func()) {
	is := func(want, got string) bool { return want == "" || want == got }
	return l.Kubelets.AddRule(func(pod *corev1.Pod, machine kubelet.Machine, behaviour *kubelet.Behaviour) {
		if is(match.App, pod.Labels[AppLabel]) && is(match.Pod, pod.Name) && is(match.Node, machine.Name) && is(match.OSVersion, machine.OSVersion) {
			change(behaviour)
		}
	})
}

// SetFate makes the matching pods crash, never get ready, succeed or fail to pull their image.
func (l *Lab) SetFate(match Match, fate kubelet.Fate) (undo func()) {
	return l.Behave(match, func(b *kubelet.Behaviour) { b.Fate = fate })
}

// BehaveOnceMoved is Behave for the pods that are created from now on, such as those that replace evicted ones.
func (l *Lab) BehaveOnceMoved(app string, change func(*kubelet.Behaviour)) (undo func()) {
	present := l.Pods(app)
	return l.Kubelets.AddRule(func(pod *corev1.Pod, _ kubelet.Machine, behaviour *kubelet.Behaviour) {
		if pod.Labels[AppLabel] == app && !slices.ContainsFunc(present, func(old *corev1.Pod) bool { return old.UID == pod.UID }) {
			change(behaviour)
		}
	})
}

// HoldStop keeps the matching pods from ending once deleted, until release is called.
func (l *Lab) HoldStop(match Match) (release func()) {
	return l.Behave(match, func(b *kubelet.Behaviour) { b.HoldStop = true })
}
