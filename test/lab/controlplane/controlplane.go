// Package controlplane runs a real etcd, API server, controller manager and scheduler on loopback,
// with RBAC and the audit log on. It fetches or builds those programs into the user's cache.
package controlplane

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/refit-operator/refit/pkg/generated/clientset/versioned"
	"github.com/refit-operator/refit/test/lab/process"
)

const controllers = "daemonset-controller,deployment-controller,replicaset-controller,statefulset-controller," +
	"job-controller,disruption-controller,node-lifecycle-controller,taint-eviction-controller," +
	"garbage-collector-controller,pod-garbage-collector-controller,clusterrole-aggregation-controller"

// Options describe a control plane.
type Options struct {
	// Manifests is YAML that is installed once and survives Reset.
	Manifests string
	// These flags come after the lab's own, and so override them.
	APIServerFlags, ControllerManagerFlags []string
	// NodeFacingIP makes a cluster for real kubelets. The API server listens
	// there and not on loopback, so it must be in a private network namespace.
	NodeFacingIP string
	// Large suits thousands of nodes. It builds a current etcd, since conda-forge's is too old
	// for the API server to answer lists from its cache, and each would scan all objects.
	Large bool
}

// ControlPlane is a running cluster without nodes. Its clients are an
// administrator's, and have no rate limit.
type ControlPlane struct {
	Dir     string
	Config  *rest.Config
	Kube    kubernetes.Interface
	Refit   versioned.Interface
	Dynamic dynamic.Interface

	options                     Options
	bin, etcd                   string
	installed                   []*unstructured.Unstructured
	apiPort, etcdPort, peerPort *process.Port

	mu      sync.Mutex
	servers map[string]*process.Process
	crash   error
}

// Start starts a control plane and installs the manifests.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	bin, err := Programs(ctx)
	if err != nil {
		return nil, err
	}
	etcd := filepath.Join(bin, "etcd")
	if options.Large {
		if etcd, err = currentEtcd(ctx); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp("", "refit-cluster-")
	if err != nil {
		return nil, fmt.Errorf("cannot start the control plane: %w", err)
	}
	c := &ControlPlane{
		Dir: dir, Config: &rest.Config{QPS: -1, WarningHandler: rest.NoWarnings{}},
		options: options, bin: bin, etcd: etcd, servers: map[string]*process.Process{},
	}
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("cannot start the control plane: %w", err)
	}
	return c, nil
}

func (c *ControlPlane) start(ctx context.Context) (err error) {
	for _, port := range []**process.Port{&c.apiPort, &c.etcdPort, &c.peerPort} {
		if *port, err = process.ReservePort(); err != nil {
			return err
		}
	}
	if err := c.writeFiles(); err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	client, peer := "http://"+c.etcdPort.Address(), "http://"+c.peerPort.Address()
	if err := c.run("etcd", "--data-dir", c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", client, "--advertise-client-urls", client, "--listen-peer-urls", peer,
		"--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer,
		"--heartbeat-interval=20", "--election-timeout=100", "--quota-backend-bytes=8589934592"); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	// The garbage collector looks for new kinds only every 30 s, so the CRDs come first.
	if c.installed, err = c.Apply(ctx, c.options.Manifests); err != nil {
		return err
	}
	monitorPeriod := "500ms"
	if c.options.Large {
		monitorPeriod = "5s" // Kubernetes' default. Each look goes over every Node.
	}
	if err := c.run("kube-controller-manager", append([]string{
		"--kubeconfig", c.Kubeconfig(), "--secure-port=0", "--leader-elect=false", "--controllers", controllers,
		"--kube-api-qps=500", "--kube-api-burst=1000", "--node-monitor-period=" + monitorPeriod,
	}, slices.Concat(c.controllerFlagsForNodes(), c.options.ControllerManagerFlags)...)...); err != nil {
		return err
	}
	return c.run("kube-scheduler", "--config", c.path("scheduler.yaml"), "--secure-port=0")
}

func (c *ControlPlane) connect() (err error) {
	binary := rest.CopyConfig(c.Config)
	binary.ContentType = runtime.ContentTypeProtobuf
	if c.Kube, err = kubernetes.NewForConfig(binary); err != nil {
		return err
	}
	if c.Refit, err = versioned.NewForConfig(c.Config); err != nil {
		return err
	}
	c.Dynamic, err = dynamic.NewForConfig(c.Config)
	return err
}

func (c *ControlPlane) run(name string, args ...string) error {
	var env []string
	if c.options.Large {
		// More memory would save CPU, but all of a lab must fit into 24 GiB.
		limit := "2GiB"
		if name == "kube-apiserver" {
			limit = "8GiB"
		}
		env = []string{"GOGC=400", "GOMEMLIMIT=" + limit}
	}
	p, err := process.Start(process.Spec{
		Path: c.Program(name), Args: args, Env: env, Log: c.path(name + ".log"),
		OnExit: func(err error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.crash = fmt.Errorf("%s exited: %w", name, err)
		},
	})
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.servers[name] = p
	return nil
}

func (c *ControlPlane) kill(name string) {
	c.mu.Lock()
	p := c.servers[name]
	c.mu.Unlock()
	if p != nil {
		p.Kill()
	}
}

// Err reports a server that exited by itself.
func (c *ControlPlane) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.crash
}

// Program is the path of kubectl or a server.
func (c *ControlPlane) Program(name string) string {
	if name == "etcd" {
		return c.etcd
	}
	return filepath.Join(c.bin, name)
}

// EtcdURL is where etcd serves its clients.
func (c *ControlPlane) EtcdURL() string { return "http://" + c.etcdPort.Address() }

// Servers has the process of each server, by its program's name.
func (c *ControlPlane) Servers() map[string]*process.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.servers)
}

// StartAPIServer starts the API server, always on the same port, and waits until it is ready.
func (c *ControlPlane) StartAPIServer(ctx context.Context, flags ...string) error {
	if err := c.run("kube-apiserver", append([]string{
		"--etcd-servers=" + c.EtcdURL(),
		"--bind-address", c.ip(), "--advertise-address", c.ip(), "--secure-port", strconv.Itoa(c.apiPort.Number),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file", c.path("serving.crt"), "--tls-private-key-file", c.path("serving.key"),
		"--token-auth-file", c.path("tokens.csv"), "--authorization-mode=RBAC", "--allow-privileged",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file", c.path("signing.key"), "--service-account-signing-key-file", c.path("signing.key"),
		"--audit-policy-file", c.path("audit-policy.yaml"), "--audit-log-path", c.path("audit.log"), "--audit-log-maxsize=100000",
		"--delete-collection-workers=4", "--profiling=false", "--kubelet-preferred-address-types=InternalIP",
	}, slices.Concat(c.apiFlagsForNodes(), c.options.APIServerFlags, flags)...)...); err != nil {
		return err
	}
	var last error
	patience := 3 * time.Minute
	if c.options.Large {
		// It reads every pod first, while its clients already list them.
		patience = 15 * time.Minute
	}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		last = c.Kube.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		return last == nil, c.Err()
	})
	if err != nil {
		return fmt.Errorf("the API server did not get ready: %w (last answer: %w)", err, last)
	}
	return nil
}

// KillAPIServer takes the API away until StartAPIServer. The controllers are
// slow to find it again, so do not share such a control plane.
func (c *ControlPlane) KillAPIServer() { c.kill("kube-apiserver") }

// Stop ends the servers and removes their files.
func (c *ControlPlane) Stop() {
	for _, name := range []string{"kube-scheduler", "kube-controller-manager", "kube-apiserver", "etcd"} {
		c.kill(name)
	}
	for _, port := range []**process.Port{&c.apiPort, &c.etcdPort, &c.peerPort} {
		if *port != nil {
			(*port).Release()
			*port = nil
		}
	}
	_ = os.RemoveAll(c.Dir)
}
