package maintain

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	pollEvery = 500 * time.Millisecond
	// quietFor keeps the usual short waits from being announced.
	quietFor = time.Second
	// requestWithin is for an API server that goes down with the node.
	requestWithin = 15 * time.Second
)

// loan is one MaintenanceRequest that this command has created.
type loan struct {
	Options
	client  *kubeclient.Client
	request *v1.MaintenanceRequest
	// grant and bootID are those of the moment at which the node was lent.
	grant, bootID string
}

// ask first checks all that could keep the command from giving the node back.
func ask(ctx context.Context, client *kubeclient.Client, o Options) (_ *loan, err error) {
	spec := o.Request
	if _, err := client.NodeUpdate(ctx, spec.NodeName); err != nil {
		return nil, err
	}
	if _, err := client.Kube.CoreV1().Nodes().Get(ctx, spec.NodeName, metav1.GetOptions{}); err != nil {
		return nil, fmt.Errorf("cannot read the Node: %w", err)
	}
	for _, verb := range []string{"get", "delete"} {
		if allowed, err := control.May(ctx, client, verb, "maintenancerequests", ""); err != nil {
			return nil, err
		} else if !allowed {
			return nil, fmt.Errorf("you may not %s maintenancerequests.refit.dev: ask an administrator for create, get and delete", verb)
		}
	}
	if spec.Requester, err = control.UserName(ctx, client); err != nil {
		return nil, err
	}
	const maxPrefix = 200
	name := strings.TrimRight(spec.NodeName[:min(len(spec.NodeName), maxPrefix)], ".-") + "-" + rand.String(5)
	// An interrupted write might land anyway, and leave a request that nobody withdraws.
	writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestWithin)
	defer cancel()
	request, err := client.Refit.RefitV1().MaintenanceRequests().Create(writing, &v1.MaintenanceRequest{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, errors.New(`this cluster has no CRD maintenancerequests.refit.dev: upgrade Refit with "refit manifests" or "helm upgrade"`)
	case err != nil:
		return nil, fmt.Errorf("cannot create MaintenanceRequest %s: %w", name, err)
	default:
		return &loan{Options: o, client: client, request: request}, nil
	}
}

// orNil takes an object that does not exist for no error.
func orNil[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

func (l *loan) readNode(ctx context.Context) (*corev1.Node, error) {
	return orNil(l.client.Kube.CoreV1().Nodes().Get(ctx, l.Request.NodeName, metav1.GetOptions{}))
}

// A probe reads how far a wait has come.
type probe func(context.Context) (progress, error)

func (l *loan) isLent(ctx context.Context) (progress, error) {
	request, err := orNil(l.client.Refit.RefitV1().MaintenanceRequests().Get(ctx, l.request.Name, metav1.GetOptions{}))
	if err != nil {
		return progress{}, err
	}
	node, err := l.readNode(ctx)
	if err != nil {
		return progress{}, err
	}
	p := lent(l.request.UID, request, node)
	if p.state == reached && l.grant == "" {
		l.grant, l.bootID = request.Status.Grant, node.Status.NodeInfo.BootID
	}
	return p, nil
}

func (l *loan) hasRebooted(ctx context.Context) (progress, error) {
	node, err := l.readNode(ctx)
	return rebooted(l.bootID, node), err
}

func (l *loan) isInService(ctx context.Context) (progress, error) {
	update, err := orNil(l.client.Refit.RefitV1().NodeUpdates().Get(ctx, l.Request.NodeName, metav1.GetOptions{}))
	return inService(l.grant, update), err
}

// deleteRequest leaves a later request of the same name alone.
func (l *loan) deleteRequest(ctx context.Context) (progress, error) {
	err := l.client.Refit.RefitV1().MaintenanceRequests().Delete(ctx, l.request.Name, *metav1.NewPreconditionDeleteOptions(string(l.request.UID)))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		err = nil
	}
	return progress{state: reached}, err
}

func (p probe) once(ctx context.Context) (progress, error) {
	ctx, cancel := context.WithTimeout(ctx, requestWithin)
	defer cancel()
	return p(ctx)
}

// await prints each new cause of a wait, and outlasts failed requests. A limit of 0 is none. Its error is a sentence.
func (l *loan) await(ctx context.Context, limit time.Duration, check probe) (progress, error) {
	shown := ""
	for began := time.Now(); ; {
		p, err := check.once(ctx)
		if err != nil {
			p = progress{waiting, "A request to the cluster failed: " + kubeclient.Explain(err).Error()}
		}
		switch {
		case p.state == reached:
			return p, nil
		case ctx.Err() != nil:
			return p, sentence("The wait was interrupted")
		case p.state == hopeless:
			return p, sentence(p.message)
		case limit > 0 && time.Since(began) >= limit:
			return p, sentence(fmt.Sprintf("The wait timed out after %s. %s", text.Duration(limit), p.message))
		case p.message != shown && time.Since(began) >= quietFor:
			shown = p.message
			l.Progress.Line("Waiting. %s.", shown)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollEvery):
		}
	}
}

// sentence is an error that is printed as part of a paragraph.
type sentence string

func (s sentence) Error() string { return string(s) }
