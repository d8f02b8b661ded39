package integrator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/endpoint"
	"github.com/refit-operator/refit/services/internal/ledger"
	"github.com/refit-operator/refit/services/internal/record"
	"github.com/refit-operator/refit/services/internal/service"
)

const fieldManager = "refit-integrator"

// apiServer is API over the service's clients.
type apiServer struct {
	env    *service.Env
	ledger *ledger.Reader
	record record.Record
}

func (s apiServer) Ledger(ctx context.Context) (*v1.UpdateLedger, error) { return s.ledger.Read(ctx) }

func (s apiServer) Policy(ctx context.Context, name string) (*v1.UpdatePolicy, error) {
	return s.env.Refit.RefitV1().UpdatePolicies().Get(ctx, name, metav1.GetOptions{})
}

func (s apiServer) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return s.env.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
}

func (s apiServer) Record(ctx context.Context) (*corev1.ConfigMap, error) { return s.record.Read(ctx) }

func (s apiServer) ChangeRecord(ctx context.Context, change func(map[string]string)) (*corev1.ConfigMap, error) {
	return s.record.Change(ctx, change)
}

func (s apiServer) CronJob(ctx context.Context, namespace, name string) (*batchv1.CronJob, error) {
	return s.env.Kube.BatchV1().CronJobs(namespace).Get(ctx, name, metav1.GetOptions{})
}

func (s apiServer) Job(ctx context.Context, namespace, name string) (*batchv1.Job, error) {
	return s.env.Kube.BatchV1().Jobs(namespace).Get(ctx, name, metav1.GetOptions{})
}

func (s apiServer) Jobs(ctx context.Context, namespace string) ([]batchv1.Job, error) {
	list, err := s.env.Kube.BatchV1().Jobs(namespace).List(ctx, metav1.ListOptions{LabelSelector: v1.GrantLabelKey})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (s apiServer) CreateJob(ctx context.Context, job *batchv1.Job) (*batchv1.Job, error) {
	return s.env.Kube.BatchV1().Jobs(job.Namespace).Create(ctx, job, metav1.CreateOptions{FieldManager: fieldManager})
}

func (s apiServer) StartJob(ctx context.Context, job *batchv1.Job) error {
	// A UID cannot be changed, so the patch fails on any other Job of that name.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"true"}},"spec":{"suspend":false}}`, job.UID, StartedAnnotation)
	_, err := s.env.Kube.BatchV1().Jobs(job.Namespace).Patch(ctx, job.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}

func (s apiServer) DeleteJob(ctx context.Context, job *batchv1.Job) error {
	// By default the API server would leave a Job's pods.
	return s.env.Kube.BatchV1().Jobs(job.Namespace).Delete(ctx, job.Name, metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: &metav1.Preconditions{UID: &job.UID, ResourceVersion: &job.ResourceVersion},
	})
}

func (s apiServer) PodsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	return s.listPods(ctx, metav1.NamespaceAll, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()})
}

func (s apiServer) Pods(ctx context.Context, namespace, labelSelector string) ([]corev1.Pod, error) {
	return s.listPods(ctx, namespace, metav1.ListOptions{LabelSelector: labelSelector})
}

func (s apiServer) listPods(ctx context.Context, namespace string, options metav1.ListOptions) ([]corev1.Pod, error) {
	list, err := s.env.Kube.CoreV1().Pods(namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (s apiServer) CreatePod(ctx context.Context, pod *corev1.Pod) error {
	_, err := s.env.Kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{FieldManager: fieldManager})
	return err
}

func (s apiServer) PatchPod(ctx context.Context, read, next *corev1.Pod) error {
	// Leaving the version out of the first puts it into the patch, as its precondition.
	before, beforeErr := json.Marshal(corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: read.Labels, OwnerReferences: read.OwnerReferences}})
	after, afterErr := json.Marshal(corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: next.Labels, OwnerReferences: next.OwnerReferences, ResourceVersion: read.ResourceVersion}})
	patch, err := strategicpatch.CreateTwoWayMergePatch(before, after, corev1.Pod{})
	if err = errors.Join(beforeErr, afterErr, err); err == nil {
		_, err = s.env.Kube.CoreV1().Pods(read.Namespace).Patch(ctx, read.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	}
	return err
}

func (s apiServer) DeletePod(ctx context.Context, pod *corev1.Pod) error {
	return s.env.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
}

func (s apiServer) Deployment(ctx context.Context, namespace, name string) (*appsv1.Deployment, error) {
	return s.env.Kube.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
}

func (s apiServer) Claim(ctx context.Context, namespace, name string) (*corev1.PersistentVolumeClaim, error) {
	return s.env.Kube.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
}

func (s apiServer) Send(ctx context.Context, server gates.Server, r Request) (int, []byte, error) {
	login, err := endpoint.ReadLogin(ctx, s.env.Kube, s.env.Namespace, server.Credentials)
	if err == nil {
		err = login.MayGoTo(server)
	}
	if err != nil {
		return 0, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, endpoint.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return 0, nil, endpoint.StableError(err)
	}
	if maps.Copy(request.Header, r.Header); r.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	code, answer, err := endpoint.Send(s.env.Name, server, login, request)
	if err != nil || r.Method == http.MethodGet {
		return code, answer, err
	}
	return code, []byte(login.HideIn(string(answer))), nil
}
