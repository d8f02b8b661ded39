package gatecheck

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/endpoint"
)

const pageSize = 250

// checkObjects uses a list even for a named object, so that the admin has to allow only one verb.
func (s sources) checkObjects(ctx context.Context, gate *gates.Objects) error {
	root := path.Join("/apis", gate.GroupVersion.String())
	if gate.GroupVersion.Group == "" {
		root = path.Join("/api", gate.GroupVersion.Version)
	}
	api := s.kube.Discovery().RESTClient()
	var served metav1.APIResourceList
	if err := fetch(ctx, api.Get().AbsPath(root), &served); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("cannot find the kinds in %s: %w", gate.GroupVersion, endpoint.StableError(err))
	}
	name, err := gate.Resource(served.APIResources)
	if err != nil {
		return err
	}
	resource := gate.GroupVersion.WithResource(name).GroupResource()

	tally := gate.Tally(time.Now())
	for next, more := "", true; more; more = next != "" {
		request := api.Get().AbsPath(root).NamespaceIfScoped(gate.Namespace, gate.Namespace != "").Resource(name).
			Param("limit", strconv.Itoa(pageSize)).Param("continue", next).Param("labelSelector", gate.Selector.String())
		if gate.Name != "" {
			request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", gate.Name).String())
		}
		var page unstructured.UnstructuredList
		if err := fetch(ctx, request, &page); apierrors.IsForbidden(err) {
			return fmt.Errorf("the verifier may not list %[1]s. To allow it: kubectl create clusterrole gate-%[1]s --verb=list --resource=%[1]s && kubectl label clusterrole gate-%[1]s %[2]s=true",
				resource, v1.LabelAggregateToGates)
		} else if err != nil {
			return fmt.Errorf("cannot list %s: %w", resource, endpoint.StableError(err))
		}
		for _, object := range page.Items {
			if err := tally.Add(ctx, object); err != nil {
				return err
			}
		}
		next = page.GetContinue()
	}
	return tally.Judge()
}

func fetch[T any](ctx context.Context, request *rest.Request, into *T) error {
	body, err := request.SetHeader("Accept", "application/json").Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	answer, err := endpoint.ReadAnswer(body)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, into)
}
