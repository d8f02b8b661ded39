package control

import (
	"context"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxUserName is the CRD's limit for spec.by.
const maxUserName = 253

// readCaller asks the API server who the user is, and which of the objects in f they may change.
func readCaller(ctx context.Context, client *kubeclient.Client, f Facts) (c Caller, err error) {
	if f.Overrides.Forbidden || f.Overrides.NoCRD {
		return c, nil
	}
	if c.MayOverride, err = May(ctx, client, "create", "updateoverrides", ""); err != nil || !c.MayOverride {
		return c, err
	}
	if c.Name, err = UserName(ctx, client); err != nil {
		return c, err
	}
	if c.ReadOnlyPolicies, err = readOnly(ctx, client, "updatepolicies", each(f.Policies, func(p v1.UpdatePolicy) string { return p.Name })); err != nil {
		return c, err
	}
	c.ReadOnlyNodes, err = readOnly(ctx, client, "nodeupdates", each(f.Nodes, func(n v1.NodeUpdate) string { return n.Name }))
	return c, err
}

// UserName is empty if the API server does not say who the user is.
func UserName(ctx context.Context, client *kubeclient.Client) (string, error) {
	self, err := client.Kube.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	switch {
	case err != nil && !unanswerable(err):
		return "", fmt.Errorf("cannot ask who you are: %w", err)
	case err != nil || len(self.Status.UserInfo.Username) > maxUserName:
		return "", nil
	default:
		return self.Status.UserInfo.Username, nil
	}
}

// maxReviews keeps a command from asking about each of thousands of nodes.
const maxReviews = 100

// readOnly lists the objects that the user may not patch. A role may name single objects.
func readOnly(ctx context.Context, client *kubeclient.Client, resource string, names []string) (denied []string, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	if all, err := May(ctx, client, "patch", resource, ""); all || err != nil {
		return nil, err
	}
	if len(names) > maxReviews {
		return names, nil
	}
	for _, name := range names {
		allowed, err := May(ctx, client, "patch", resource, name)
		if err != nil {
			return nil, err
		}
		if !allowed {
			denied = append(denied, name)
		}
	}
	return denied, nil
}

// May asks about one of Refit's resources. It is true if the API server does not say. The write itself then gets the answer.
func May(ctx context.Context, client *kubeclient.Client, verb, resource, name string) (bool, error) {
	review, err := client.Kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Group: v1.SchemeGroupVersion.Group, Resource: resource, Verb: verb, Name: name},
		},
	}, metav1.CreateOptions{})
	switch {
	case unanswerable(err):
		return true, nil
	case err != nil:
		return false, fmt.Errorf("cannot ask whether you may %s %s: %w", verb, resource, err)
	default:
		return review.Status.Allowed, nil
	}
}

func unanswerable(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) }
