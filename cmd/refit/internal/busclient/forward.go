package busclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

const (
	loopback = "127.0.0.1"
	portName = "nats"
)

// forward is a port-forward to one pod.
type forward struct {
	port       uint16
	stop, done chan struct{}
}

func (f *forward) ended() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// openForward listens on the port, or on any free one if that is 0.
func openForward(ctx context.Context, client *kubeclient.Client, namespace string, port uint16) (*forward, error) {
	pod, podPort, err := findBus(ctx, client, namespace)
	if err != nil {
		return nil, err
	}
	dialer, err := newDialer(client, namespace, pod)
	if err != nil {
		return nil, fmt.Errorf("cannot forward a port to the bus: %w", err)
	}
	f := &forward{stop: make(chan struct{}), done: make(chan struct{})}
	ready := make(chan struct{})
	forwarder, err := portforward.NewOnAddressesForStreaming(dialer, []string{loopback}, []string{fmt.Sprintf("%d:%d", port, podPort)}, f.stop, ready, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot forward a port to the bus: %w", err)
	}
	var failure error
	go func() {
		defer close(f.done)
		failure = forwarder.ForwardPorts()
	}()
	select {
	case <-ready:
		var ports []portforward.ForwardedPort
		if ports, err = forwarder.GetPorts(); err == nil {
			f.port = ports[0].Local
			return f, nil
		}
	case <-f.done:
		if err = failure; dialer.forbidden != nil {
			err = dialer.forbidden
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	close(f.stop)
	return nil, fmt.Errorf("cannot forward a port to the bus: %w", err)
}

func findBus(ctx context.Context, client *kubeclient.Client, namespace string) (name string, port int32, err error) {
	pods, err := client.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: kubeclient.OwnLabel + "," + kubeclient.ComponentLabel + "=bus"})
	if err != nil {
		return "", 0, fmt.Errorf("cannot look for the bus's pod: %w", err)
	}
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
			continue
		}
		for _, container := range pod.Spec.Containers {
			for _, port := range container.Ports {
				if port.Name == portName {
					return pod.Name, port.ContainerPort, nil
				}
			}
		}
	}
	return "", 0, fmt.Errorf(`no pod of the bus is running in namespace %s: run "refit doctor"`, namespace)
}

// podDialer tries a WebSocket, and SPDY if a server or proxy on the way refuses that.
type podDialer struct {
	httpstream.Dialer
	// forbidden keeps a Forbidden error, which client-go would otherwise return as a plain string.
	forbidden error
}

func newDialer(client *kubeclient.Client, namespace, pod string) (*podDialer, error) {
	url := client.Kube.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, client.Config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(client.Config)
	if err != nil {
		return nil, err
	}
	older := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	d := &podDialer{}
	d.Dialer = portforward.NewFallbackDialerForStreaming(websocket, older, func(err error) bool {
		refusal, refused := errors.AsType[*httpstream.UpgradeFailureError](err)
		if refused && apierrors.IsForbidden(refusal.Cause) {
			d.forbidden = refusal.Cause
		}
		return refused || httpstream.IsHTTPSProxyError(err)
	})
	return d, nil
}
