package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/refit-operator/refit/test/lab/process"
)

// Apply applies YAML documents in order, as kubectl apply --server-side would,
// and returns them. It waits until the kinds that they define are served.
func (c *ControlPlane) Apply(ctx context.Context, documents string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(documents))
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the YAML: %w", err)
		}
		if len(object.Object) == 0 {
			continue
		}
		if err := c.apply(ctx, object); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	for _, object := range objects {
		if object.GetKind() == "CustomResourceDefinition" {
			if err := c.waitUntilServed(ctx, object.GetName()); err != nil {
				return nil, fmt.Errorf("%s is not served: %w", object.GetName(), err)
			}
		}
	}
	return objects, nil
}

func (c *ControlPlane) waitUntilServed(ctx context.Context, crd string) error {
	resource := schema.ParseGroupResource(crd).WithVersion("v1")
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := c.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
		return err == nil, nil
	})
}

// resourceOf guesses the plural, which spares every call the cost of discovery.
// A namespaced object must name its namespace.
func (c *ControlPlane) resourceOf(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return c.Dynamic.Resource(resource).Namespace(object.GetNamespace())
}

func (c *ControlPlane) apply(ctx context.Context, object *unstructured.Unstructured) error {
	data, err := object.MarshalJSON()
	if err == nil {
		_, err = c.resourceOf(object).Patch(ctx, object.GetName(), types.ApplyPatchType, data,
			metav1.PatchOptions{FieldManager: "lab", Force: new(true), FieldValidation: metav1.FieldValidationStrict})
	}
	if err != nil {
		return fmt.Errorf("cannot apply %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

// TokenRequest describes a ServiceAccount token.
type TokenRequest struct {
	Namespace, Account string
	// Audience is the API server's if empty.
	Audience string
	// Pod binds the token to a pod and its node, as a kubelet would.
	Pod *corev1.Pod
	// Lifetime is a day if zero. Kubernetes allows no less than 10 minutes.
	Lifetime time.Duration
}

// Token has the API server issue a token.
func (c *ControlPlane) Token(ctx context.Context, request TokenRequest) (string, error) {
	if request.Lifetime == 0 {
		request.Lifetime = 24 * time.Hour
	}
	spec := authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(request.Lifetime.Seconds()))}
	if request.Audience != "" {
		spec.Audiences = []string{request.Audience}
	}
	if pod := request.Pod; pod != nil {
		spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}
	}
	issued, err := c.Kube.CoreV1().ServiceAccounts(request.Namespace).
		CreateToken(ctx, request.Account, &authenticationv1.TokenRequest{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("cannot get a token for %s: %w", request.Account, err)
	}
	return issued.Status.Token, nil
}

// Kubectl runs the real kubectl as the administrator.
func (c *ControlPlane) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	return process.Run(ctx, "", stdin, c.Program("kubectl"),
		append([]string{"--kubeconfig", c.Kubeconfig(), "--cache-dir", c.path("kubectl-cache")}, args...)...)
}
