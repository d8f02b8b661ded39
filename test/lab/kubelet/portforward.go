package kubelet

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// serve answers the API server for all kubelets, on one port of loopback, until ctx ends.
func (s *Kubelets) serve(ctx context.Context) {
	mux := http.NewServeMux()
	mux.HandleFunc("/portForward/{namespace}/{pod}", func(w http.ResponseWriter, r *http.Request) { s.portForward(ctx, w, r) })
	server := httptest.NewTLSServer(mux)
	s.endpoint = server.Listener.Addr().(*net.TCPAddr)
	s.workers.Go(func() {
		<-ctx.Done()
		server.Close()
	})
}

func (s *Kubelets) portForward(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return
	}
	// A client opens two streams for each connection: one for errors, and then one for data.
	failures := map[string]httpstream.Stream{}
	pod := r.PathValue("namespace") + "/" + r.PathValue("pod")
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		id := stream.Headers().Get(corev1.PortForwardRequestIDHeader)
		s.mu.Lock()
		defer s.mu.Unlock()
		if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeError {
			failures[id] = stream
		} else if failure := failures[id]; failure != nil {
			go func() {
				<-replied
				if err := s.relay(pod, stream); err != nil {
					_, _ = io.WriteString(failure, err.Error())
				}
				_, _ = stream.Close(), failure.Close()
			}()
		}
		return nil
	})
	if conn == nil {
		return
	}
	select {
	case <-conn.CloseChan():
	case <-ctx.Done():
	}
	_ = conn.Close()
}

func (s *Kubelets) relay(key string, stream httpstream.Stream) error {
	pod, exists, _ := s.pods.GetByKey(key)
	if !exists {
		return fmt.Errorf("pod %s is gone", key)
	}
	port, err := strconv.ParseInt(stream.Headers().Get(corev1.PortHeader), 10, 32)
	if err != nil {
		return err
	}
	socket, err := s.options.Runtime.DialPod(pod.(*corev1.Pod), int32(port))
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(socket, stream)
		_ = socket.Close()
	}()
	_, _ = io.Copy(stream, socket)
	return nil
}
