// Package busclient connects to the bus from outside the cluster, through a port-forward of the API
// server. It requests a token for the ServiceAccount refit-viewer, which can only read, and changes no
// object.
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
	// ShortestToken is the shortest lifetime that Kubernetes gives a token.
	ShortestToken = 10 * time.Minute

	viewerAccount = "refit-" + string(bus.RoleViewer)
	connectWithin = 20 * time.Second
	firstRetry    = 200 * time.Millisecond
	slowestRetry  = 5 * time.Second
)

// Client connects to the bus. It keeps the same local port when the bus moves to another pod. It is
// not for concurrent use.
type Client struct {
	cluster   *kubeclient.Client
	lifetime  time.Duration
	namespace string
	port      uint16
	forward   *forward
}

// New returns a Client without making a request. Tokens last for lifetime, unless the cluster allows less.
func New(cluster *kubeclient.Client, lifetime time.Duration) *Client {
	return &Client{cluster: cluster, lifetime: lifetime}
}

// Connection is a read-only connection to the bus, with the address and credentials that it was made with.
type Connection struct {
	*bus.Viewer
	Access bus.ViewerAccess
	// Renew is when half of the token's life is over.
	Renew time.Time
}

// Connect opens a connection with the current CA and a new token. It reuses the port-forward if that still works.
func (c *Client) Connect(ctx context.Context) (_ *Connection, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectWithin)
	defer cancel()
	if c.namespace == "" {
		if c.namespace, err = c.cluster.Namespace(ctx); err != nil {
			return nil, err
		}
	}
	conn, err := c.credentials(ctx)
	if err != nil {
		return nil, err
	}
	if c.forward == nil || c.forward.ended() {
		if c.forward, err = openForward(ctx, c.cluster, c.namespace, c.port); err != nil {
			return nil, err
		}
		c.port = c.forward.port
	}
	conn.Access.Address = fmt.Sprintf("%s:%d", loopback, c.port)
	if conn.Viewer, err = bus.DialViewer(conn.Access); err != nil {
		// The forward may lead to a pod that is gone.
		c.Close()
		return nil, fmt.Errorf(`%w: run "refit doctor"`, err)
	}
	return conn, nil
}

func (c *Client) credentials(ctx context.Context) (*Connection, error) {
	core := c.cluster.Kube.CoreV1()
	config, err := core.ConfigMaps(c.namespace).Get(ctx, kubeclient.BusName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf(`no bus has started in namespace %s: run "refit doctor"`, c.namespace)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the bus's CA: %w", err)
	}
	token, err := core.ServiceAccounts(c.namespace).CreateToken(ctx, viewerAccount, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{Audiences: []string{bus.Audience}, ExpirationSeconds: new(int64(c.lifetime.Seconds()))},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot get a token for the bus: %w", err)
	}
	// Both times are the API server's, so the local clock may be wrong.
	life := min(c.lifetime, token.Status.ExpirationTimestamp.Sub(token.CreationTimestamp.Time))
	return &Connection{
		Access: bus.ViewerAccess{CA: config.Data[bus.CAFile], ServerName: config.Data[bus.ServerNameFile], Token: token.Status.Token},
		Renew:  time.Now().Add(max(life/2, time.Second)),
	}, nil
}

// Reconnect tries until it succeeds or ctx ends. It reports each failure that differs from the one before.
func (c *Client) Reconnect(ctx context.Context, report func(error)) (*Connection, error) {
	var last string
	for delay := firstRetry; ; delay = min(2*delay, slowestRetry) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(delay):
		}
		conn, err := c.Connect(ctx)
		if err == nil {
			return conn, nil
		}
		if err = kubeclient.Explain(err); err.Error() != last && ctx.Err() == nil {
			last = err.Error()
			report(err)
		}
	}
}

// Close ends the port-forward, and with it every connection.
func (c *Client) Close() {
	if c.forward != nil {
		close(c.forward.stop)
		<-c.forward.done
		c.forward = nil
	}
}
