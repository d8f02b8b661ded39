// Package busclient reaches the bus from outside the cluster, as its viewer,
// through a port-forward of the API server.
package busclient

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

const (
	// ShortestToken is the least lifetime that Kubernetes gives a token.
	ShortestToken = 10 * time.Minute

	configMapName = "refit-bus"
	viewerAccount = "refit-" + string(bus.RoleViewer)
	connectWithin = 20 * time.Second
	firstRetry    = 200 * time.Millisecond
	slowestRetry  = 5 * time.Second
)

// Tunnel keeps one port on loopback, whichever pod the bus is in. It is not for concurrent use.
type Tunnel struct {
	client    *kubeclient.Client
	lifetime  time.Duration
	namespace string
	port      uint16
	forward   *forward
}

// New makes no request. Tokens last for lifetime, unless the cluster allows less.
func New(client *kubeclient.Client, lifetime time.Duration) *Tunnel {
	return &Tunnel{client: client, lifetime: lifetime}
}

// Connection is a viewer, with the means to connect another.
type Connection struct {
	*bus.Viewer
	Access bus.ViewerAccess
	// Renew is when half of the token's life is over.
	Renew time.Time
}

// Connect reads the CA and gets a token anew each time. It keeps a forward that still works.
func (t *Tunnel) Connect(ctx context.Context) (_ *Connection, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectWithin)
	defer cancel()
	if t.namespace == "" {
		if t.namespace, err = t.client.Namespace(ctx); err != nil {
			return nil, err
		}
	}
	c, err := t.credentials(ctx)
	if err != nil {
		return nil, err
	}
	if t.forward == nil || t.forward.ended() {
		if t.forward, err = openForward(ctx, t.client, t.namespace, t.port); err != nil {
			return nil, err
		}
		t.port = t.forward.port
	}
	c.Access.Address = fmt.Sprintf("%s:%d", loopback, t.port)
	if c.Viewer, err = bus.DialViewer(c.Access); err != nil {
		// The forward may lead to a pod that is gone.
		t.Close()
		return nil, fmt.Errorf(`%w: run "refit doctor"`, err)
	}
	return c, nil
}

func (t *Tunnel) credentials(ctx context.Context) (*Connection, error) {
	core := t.client.Kube.CoreV1()
	config, err := core.ConfigMaps(t.namespace).Get(ctx, configMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf(`no bus has started in namespace %s: run "refit doctor"`, t.namespace)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the bus's CA: %w", err)
	}
	token, err := core.ServiceAccounts(t.namespace).CreateToken(ctx, viewerAccount, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{Audiences: []string{bus.Audience}, ExpirationSeconds: new(int64(t.lifetime.Seconds()))},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot get a token for the bus: %w", err)
	}
	// Both times are the API server's, so the local clock may be wrong.
	life := min(t.lifetime, token.Status.ExpirationTimestamp.Sub(token.CreationTimestamp.Time))
	return &Connection{
		Access: bus.ViewerAccess{CA: config.Data[bus.CAFile], ServerName: config.Data[bus.ServerNameFile], Token: token.Status.Token},
		Renew:  time.Now().Add(max(life/2, time.Second)),
	}, nil
}

// Reconnect tries until it succeeds or ctx ends. It reports each failure that differs from the one before.
func (t *Tunnel) Reconnect(ctx context.Context, report func(error)) (*Connection, error) {
	var last string
	for delay := firstRetry; ; delay = min(2*delay, slowestRetry) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(delay):
		}
		c, err := t.Connect(ctx)
		if err == nil {
			return c, nil
		}
		if err = kubeclient.Explain(err); err.Error() != last && ctx.Err() == nil {
			last = err.Error()
			report(err)
		}
	}
}

// Close ends the forward, and with it every connection.
func (t *Tunnel) Close() {
	if t.forward != nil {
		close(t.forward.stop)
		<-t.forward.done
		t.forward = nil
	}
}
