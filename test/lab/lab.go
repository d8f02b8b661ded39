// Package lab runs Refit's real processes against a real control plane, with simulated kubelets and
// hosts, under an observer. It listens on loopback, and writes temporary files and the user's build
// cache. Tests use it through labtest.
//
// The methods that control hosts and services return no error. If one fails, the lab is broken: every
// wait, and Finish, returns the cause.
package lab

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"

	refitinformers "github.com/refit-operator/refit/pkg/generated/informers/externalversions"
	"github.com/refit-operator/refit/test/bottlerocketsim"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/observer"
	"github.com/refit-operator/refit/test/lab/process"
)

// Namespace is where Refit is installed.
const Namespace = observer.Namespace

// The version that hosts start on, and the one that they are offered, by default.
const (
	OldVersion = "1.20.0"
	NewVersion = "1.21.0"
)

// Options describe a lab. The zero value has no nodes, and everything in it is instant.
type Options struct {
	Nodes []NodeSpec
	// Versions are in the repository at first. The default is OldVersion and NewVersion.
	Versions []string

	RebootTime, PodStartTime, PodStopTime time.Duration

	// ServiceFlags and AgentFlags, written as --name=value, replace the lab's own.
	ServiceFlags map[ServiceName][]string
	AgentFlags   []string
	// Stopped lists the services that are left for the caller to start.
	Stopped []ServiceName
	// ServicesFollowPods runs one process for each running pod of a service,
	// which dies with that pod's node.
	ServicesFollowPods bool

	// Proxied sends the services' requests through Lab.Proxy.
	Proxied bool
	// Timeout ends each wait. The default is 90 s.
	Timeout time.Duration
}

// Lab is one run on a control plane.
type Lab struct {
	*controlplane.ControlPlane
	Observer   *observer.Observer
	Kubelets   *kubelet.Kubelets
	Repository *bottlerocketsim.Repository
	Programs   Programs
	// Proxy is nil unless the options ask for it.
	Proxy *apiproxy.Proxy

	options Options
	dir     string
	log     *slog.Logger
	logFile *os.File
	busPort *process.Port
	ctx     context.Context
	end     context.CancelCauseFunc
	// background counts what must have ended before the control plane is reused.
	background sync.WaitGroup
	kube       informers.SharedInformerFactory
	refit      refitinformers.SharedInformerFactory
	services   map[ServiceName]*Service

	mu         sync.Mutex
	hosts      []*Host
	hostNamed  map[string]*Host
	placements map[string][]string
	events     []Event
}

var errClosed = errors.New("the lab is closed")

// Start brings up the nodes and Refit on a control plane that has Refit's
// manifests and no nodes. It returns once the services are ready and every
// agent has been started. The lab runs until Close, or until ctx ends.
func Start(ctx context.Context, plane *controlplane.ControlPlane, programs Programs, options Options) (*Lab, error) {
	if options.Versions == nil {
		options.Versions = []string{OldVersion, NewVersion}
	}
	if options.Timeout == 0 {
		options.Timeout = 90 * time.Second
	}
	l := &Lab{
		ControlPlane: plane, Programs: programs, Repository: bottlerocketsim.NewRepository(options.Versions...),
		options: options, services: map[ServiceName]*Service{}, placements: map[string][]string{}, hostNamed: map[string]*Host{},
		kube: informers.NewSharedInformerFactory(plane.Kube, 0), refit: refitinformers.NewSharedInformerFactory(plane.Refit, 0),
	}
	l.ctx, l.end = context.WithCancelCause(ctx)
	if err := l.start(); err != nil {
		err = fmt.Errorf("cannot start the lab: %w\n%s", err, l.Logs(15))
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Lab) start() (err error) {
	// Not under a test's own directory, whose name is too long for a socket's path.
	if l.dir, err = os.MkdirTemp("", "refit-lab-"); err != nil {
		return err
	}
	for _, dir := range []string{l.BusDir(), l.path("logs")} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	if l.logFile, err = os.Create(l.logPath("lab")); err != nil {
		return err
	}
	l.log = slog.New(slog.NewTextHandler(l.logFile, nil))
	if l.busPort, err = process.ReservePort(); err != nil {
		return err
	}
	if l.options.Proxied {
		if l.Proxy, err = l.NewProxy(); err != nil {
			return err
		}
	}
	for _, name := range ServiceNames {
		l.services[name] = &Service{lab: l, name: name, flags: l.options.ServiceFlags[name]}
	}
	if err := l.watch(); err != nil {
		return err
	}
	if err := l.startService(Bus); err != nil {
		return err
	}
	if _, err := l.AddNodes(l.options.Nodes...); err != nil {
		return err
	}
	for _, name := range ServiceNames[1:] {
		if err := l.startService(name); err != nil {
			return err
		}
	}
	return l.waitForServices()
}

func (l *Lab) watch() (err error) {
	if l.Observer, err = observer.Start(l.ControlPlane, l.kube, l.refit); err != nil {
		return err
	}
	if l.Kubelets, err = kubelet.Start(l.ctx, l.Kube, l.kube, kubelet.Options{
		Default: kubelet.Behaviour{StartTime: l.options.PodStartTime, StopTime: l.options.PodStopTime},
		Runtime: podRuntime{l}, Log: l.log,
	}); err != nil {
		return err
	}
	if err := errors.Join(l.mirrorBusConfig(), l.placePods()); err != nil {
		return err
	}
	l.refit.Refit().V1().NodeUpdates().Informer()
	l.kube.Start(l.ctx.Done())
	l.refit.Start(l.ctx.Done())
	l.kube.WaitForCacheSync(l.ctx.Done())
	l.refit.WaitForCacheSync(l.ctx.Done())
	return context.Cause(l.ctx)
}

// NewProxy starts a proxy that ends with the lab. A replica uses it if its
// flag --api-server is the proxy's URL.
func (l *Lab) NewProxy() (*apiproxy.Proxy, error) {
	certFile, keyFile := l.ServingCertificate()
	proxy, err := apiproxy.Start(l.Config.Host, certFile, keyFile)
	if err != nil {
		return nil, err
	}
	l.background.Go(func() {
		<-l.ctx.Done()
		proxy.Close()
	})
	return proxy, nil
}

// Context ends when the lab is closed or broken.
func (l *Lab) Context() context.Context { return l.ctx }

// check breaks the lab if err is not nil.
func (l *Lab) check(err error) {
	if err != nil {
		l.end(err)
	}
}

func (l *Lab) path(parts ...string) string {
	return filepath.Join(append([]string{l.dir}, parts...)...)
}

func (l *Lab) logPath(name string) string { return l.path("logs", name+".log") }

// LogDir holds one log for each service and agent, until Close.
func (l *Lab) LogDir() string { return l.path("logs") }

// tidyWithin is longer than the scheduler takes to resend a task.
const tidyWithin = 20 * time.Second

// Finish stops Refit and returns the observer's verdict. The error is about
// the lab; broken promises are in the report.
func (l *Lab) Finish() (observer.Report, error) {
	if err := errors.Join(context.Cause(l.ctx), l.Err()); err != nil {
		return observer.Report{}, err
	}
	// Taints and annotations that remain after this are reported as left behind.
	for deadline := time.Now().Add(tidyWithin); l.Observer.Tidying() && time.Now().Before(deadline); {
		l.sleep(25 * time.Millisecond)
	}
	l.killRefit()
	return l.Observer.Report(l.ctx)
}

func (l *Lab) killRefit() {
	for _, host := range l.Hosts() {
		host.KillAgent()
	}
	// The bus stops last, or every log would end with a lost connection.
	for i := range ServiceNames {
		if service := l.services[ServiceNames[len(ServiceNames)-1-i]]; service != nil {
			service.Kill()
		}
	}
}

// Close ends all that the lab started and removes its files. The control plane keeps running.
func (l *Lab) Close() {
	l.end(errClosed)
	if l.Kubelets != nil {
		l.Kubelets.Wait()
	}
	l.kube.Shutdown()
	l.refit.Shutdown()
	l.killRefit()
	for _, host := range l.Hosts() {
		host.close()
	}
	l.background.Wait()
	if l.busPort != nil {
		l.busPort.Release()
		l.busPort = nil
	}
	_ = l.logFile.Close()
	_ = os.RemoveAll(l.dir)
}

// podRuntime runs the real process of each of Refit's pods.
type podRuntime struct{ *Lab }

func (r podRuntime) StartPod(_ context.Context, pod *corev1.Pod) error {
	if isAgent(pod) {
		return r.Host(pod.Spec.NodeName).agentPodStarted(pod)
	}
	if service := r.serviceOf(pod); service != nil {
		return service.podStarted(pod)
	}
	return nil
}

func (r podRuntime) StopPod(pod *corev1.Pod) {
	if isAgent(pod) {
		r.Host(pod.Spec.NodeName).agentPodStopped(pod)
	} else if service := r.serviceOf(pod); service != nil {
		service.podStopped(pod)
	}
}

// DialPod reaches the bus, which is the only pod with a port in the lab.
func (r podRuntime) DialPod(pod *corev1.Pod, port int32) (net.Conn, error) {
	for _, declared := range pod.Spec.Containers[0].Ports {
		if pod.Spec.ServiceAccountName == Bus.Account() && declared.Name == "nats" && declared.ContainerPort == port {
			if r.externalServerName() != "" {
				return net.Dial("tcp", r.BusAddress())
			}
			url, err := r.busURL()
			if err != nil {
				return nil, err
			}
			return net.Dial("tcp", strings.TrimPrefix(url, "tls://"))
		}
	}
	return nil, fmt.Errorf("nothing listens on port %d of pod %s", port, pod.Name)
}
