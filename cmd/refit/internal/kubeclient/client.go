// Package kubeclient creates the Kubernetes clients for the commands of refit, reads the objects that
// several of them need, and explains failed requests. It writes nothing itself.
package kubeclient

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/pkg/generated/clientset/versioned"
)

// How the commands find the objects that Refit's manifests install.
const (
	// OwnLabel selects them all.
	OwnLabel = "app.kubernetes.io/name=refit"
	// ComponentLabel is the key of the label that names a workload's component, such as scheduler or agent.
	ComponentLabel = "app.kubernetes.io/component"
	// SchedulerSelector selects the scheduler's objects.
	SchedulerSelector = OwnLabel + "," + ComponentLabel + "=scheduler"
	// SchedulerName is the name of the scheduler's Deployment and of its Lease.
	SchedulerName = "refit-scheduler"
	// BusName is the name of the bus's Deployment, and of the ConfigMap with its CA.
	BusName = "refit-bus"
)

// Named selects Refit's Deployment of that name. A role can allow such a list or watch for one name alone.
func Named(deployment string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: OwnLabel, FieldSelector: "metadata.name=" + deployment}
}

// Client holds the clients for one cluster.
type Client struct {
	Config *rest.Config
	Kube   kubernetes.Interface
	Refit  versioned.Interface

	namespace string
}

// New returns a Client without making a request. An empty namespace is looked up when it is first needed.
func New(config *rest.Config, namespace string) (*Client, error) {
	// Protobuf makes the lists of a large cluster several times faster to read.
	binary := rest.CopyConfig(config)
	binary.ContentType = runtime.ContentTypeProtobuf
	kube, kubeErr := kubernetes.NewForConfig(binary)
	refit, refitErr := versioned.NewForConfig(config)
	if err := errors.Join(kubeErr, refitErr); err != nil {
		return nil, fmt.Errorf("cannot make a Kubernetes client: %w", err)
	}
	return &Client{Config: config, Kube: kube, Refit: refit, namespace: namespace}, nil
}

// With returns a Client for the same installation of Refit that uses another config.
func (c *Client) With(config *rest.Config) (*Client, error) { return New(config, c.namespace) }

// Namespace is where Refit's services are installed.
func (c *Client) Namespace(ctx context.Context) (string, error) {
	if c.namespace != "" {
		return c.namespace, nil
	}
	found, err := c.Kube.AppsV1().Deployments("").List(ctx, Named(SchedulerName))
	if err != nil {
		return "", fmt.Errorf("cannot look for Refit's namespace, which --namespace can name: %w", err)
	}
	var namespaces []string
	for _, deployment := range found.Items {
		namespaces = append(namespaces, deployment.Namespace)
	}
	switch len(namespaces) {
	case 0:
		return "", ErrNotInstalled
	case 1:
		return namespaces[0], nil
	default:
		return "", fmt.Errorf("there are installations of Refit in %s: choose one with --namespace", text.List(namespaces))
	}
}

// Policies reads every UpdatePolicy.
func (c *Client) Policies(ctx context.Context) ([]v1.UpdatePolicy, error) {
	list, err := c.Refit.RefitV1().UpdatePolicies().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot list the policies: %w", err)
	}
	return list.Items, nil
}

// NodeMetadata reads Nodes without their spec and status, which are most of their size.
func (c *Client) NodeMetadata() metadata.ResourceInterface {
	return metadata.NewForConfigOrDie(c.Config).Resource(corev1.SchemeGroupVersion.WithResource("nodes"))
}

// NodeUpdates reads every NodeUpdate.
func (c *Client) NodeUpdates(ctx context.Context) ([]v1.NodeUpdate, error) {
	list, err := c.Refit.RefitV1().NodeUpdates().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot list the NodeUpdates: %w", err)
	}
	return list.Items, nil
}

// LedgerIfReadable is empty if the ledger cannot be read, since the roles of people who only look at
// statuses need not allow that.
func (c *Client) LedgerIfReadable(ctx context.Context) v1.UpdateLedgerSpec {
	ledger, err := c.Refit.RefitV1().UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
	if err != nil {
		return v1.UpdateLedgerSpec{}
	}
	return ledger.Spec
}

// NodeUpdate reads a node's NodeUpdate. If there is none, the error says whether the Node exists.
func (c *Client) NodeUpdate(ctx context.Context, node string) (*v1.NodeUpdate, error) {
	update, err := c.Refit.RefitV1().NodeUpdates().Get(ctx, node, metav1.GetOptions{})
	if !missing(err) {
		return update, err
	}
	if _, err := c.Kube.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{}); err == nil {
		return nil, fmt.Errorf(`node %s has no NodeUpdate, so Refit's services have not seen it: run "refit doctor"`, node)
	}
	return nil, fmt.Errorf(`there is no node %q: "kubectl get nodeupdates" lists them`, node)
}

// Policy reads the policy of that name or, given no name, the cluster's only one.
func (c *Client) Policy(ctx context.Context, name string) (*v1.UpdatePolicy, error) {
	policies, err := c.Refit.RefitV1().UpdatePolicies().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var names []string
	for i, policy := range policies.Items {
		if policy.Name == name || name == "" && len(policies.Items) == 1 {
			return &policies.Items[i], nil
		}
		names = append(names, policy.Name)
	}
	switch {
	case len(names) == 0:
		return nil, errors.New(`the cluster has no UpdatePolicy: "kubectl explain updatepolicy.spec" shows how to write one`)
	case name == "":
		return nil, fmt.Errorf("name one of the policies: %s", text.List(names))
	default:
		return nil, fmt.Errorf("there is no policy %q: name one of %s", name, text.List(names))
	}
}

// missing is true if the API server knows the resource, but has no such object.
func missing(err error) bool { return apierrors.IsNotFound(err) && !NotInstalled(err) }
