package kubeclient

import (
	"errors"
	"fmt"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// ErrNotInstalled says that the cluster has no Refit.
var ErrNotInstalled = errors.New(`this cluster has no Refit: install it with "refit manifests | kubectl apply --server-side -f -", or choose another with --context`)

// NotInstalled reports whether err comes from a cluster without Refit, or without its CRDs.
func NotInstalled(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return errors.Is(err, ErrNotInstalled) || ok && apierrors.IsNotFound(err) &&
		apierrors.HasStatusCause(err, metav1.CauseTypeUnexpectedServerResponse) && status.Status().Details.Group == v1.SchemeGroupVersion.Group
}

// Explain adds what to do to the errors that any request can meet.
func Explain(err error) error {
	request, unanswered := errors.AsType[*url.Error](err)
	switch {
	case NotInstalled(err):
		return ErrNotInstalled
	case apierrors.IsUnauthorized(err):
		return errors.New("the cluster does not accept your credentials: log in again, or choose another with --context")
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w: ask an administrator for that permission", err)
	case unanswered:
		server := "the cluster"
		if address, err := url.Parse(request.URL); err == nil {
			server += " at " + address.Host
		}
		return fmt.Errorf("cannot reach %s: %w: check the network, or choose another with --context", server, request.Err)
	default:
		return err
	}
}
