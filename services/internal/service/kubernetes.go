package service

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/refit-operator/refit/internal/version"
	"github.com/refit-operator/refit/pkg/generated/clientset/versioned"
)

// These limits only stop a runaway loop. The API server's flow control does the rest.
const (
	requestsPerSecond = 200
	requestBurst      = 400
)

func (e *Env) connectKubernetes(opts Options) error {
	config, err := loadConfig(opts.Kubeconfig)
	if err != nil {
		return err
	}
	if opts.APIServer != "" {
		if err := redirect(config, opts.APIServer); err != nil {
			return err
		}
	}
	config.UserAgent = "refit-" + e.Name + "/" + version.Version()
	config.QPS, config.Burst = requestsPerSecond, requestBurst
	requests := promauto.With(e.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "refit_api_requests_total",
		Help: "Requests to the Kubernetes API server.",
	}, []string{"method", "code"})
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return promhttp.InstrumentRoundTripperCounter(requests, next)
	})

	config.Wrap(new(throttles).wrap)

	var errs [3]error
	e.Kube, errs[0] = kubernetes.NewForConfig(config)
	e.Leases, errs[1] = kubernetes.NewForConfig(config)
	e.Refit, errs[2] = versioned.NewForConfig(config)
	for _, err := range errs {
		if err != nil {
			return fmt.Errorf("cannot make a Kubernetes client: %w", err)
		}
	}
	return nil
}

func loadConfig(kubeconfig string) (*rest.Config, error) {
	if kubeconfig != "" {
		config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
		if err != nil {
			return nil, fmt.Errorf("cannot read --kubeconfig: %w", err)
		}
		return config, nil
	}
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("not running in a pod: pass --kubeconfig")
	}
	return config, err
}

func redirect(config *rest.Config, server string) error {
	address, err := url.Parse(server)
	if err != nil || address.Scheme != "https" || address.Hostname() == "" {
		return fmt.Errorf("--api-server is %q: use a URL such as https://10.0.0.1:6443", server)
	}
	config.Host = server
	if _, err := netip.ParseAddr(address.Hostname()); err == nil {
		// A certificate seldom lists every IP, but always has this name.
		config.ServerName = "kubernetes.default.svc"
	}
	return nil
}
