package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/process"
)

// ServiceName is a subcommand of refit-service.
type ServiceName string

// The services.
const (
	Bus          ServiceName = "bus"
	Scheduler    ServiceName = "scheduler"
	Drainer      ServiceName = "drainer"
	Verifier     ServiceName = "verifier"
	Integrator   ServiceName = "integrator"
	StatusWriter ServiceName = "status-writer"
)

// ServiceNames lists the services, the bus first.
var ServiceNames = []ServiceName{Bus, Scheduler, Drainer, Verifier, Integrator, StatusWriter}

// Account is the service's ServiceAccount.
func (n ServiceName) Account() string { return "refit-" + string(n) }

// Service is the set of one service's processes.
type Service struct {
	lab  *Lab
	name ServiceName

	mu       sync.Mutex
	flags    []string
	program  string
	replicas []*Replica
}

// Service returns one of the services.
func (l *Lab) Service(name ServiceName) *Service { return l.services[name] }

func (l *Lab) startService(name ServiceName) error {
	if l.options.ServicesFollowPods || slices.Contains(l.options.Stopped, name) {
		return nil
	}
	// Without the ConfigMap the others would start into their longest back-off.
	if name != Bus && !slices.Contains(l.options.Stopped, Bus) {
		if err := l.waitForReady(Bus, l.busPublished); err != nil {
			return err
		}
	}
	_, err := l.services[name].start(nil, nil)
	return err
}

func (l *Lab) waitForServices() error {
	if slices.Contains(l.options.Stopped, Bus) {
		return nil // Nothing is ready without it.
	}
	for _, name := range ServiceNames {
		if !slices.Contains(l.options.Stopped, name) {
			if err := l.waitForReady(name, l.services[name].Ready); err != nil {
				return err
			}
		}
	}
	return nil
}

// waitForReady gives up at once on a service that has exited.
func (l *Lab) waitForReady(name ServiceName, ready func() bool) error {
	s := l.services[name]
	exited := func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.replicas) > 0 && !s.replicas[len(s.replicas)-1].Running()
	}
	if err := l.Wait("the "+string(name)+" to be ready", func() bool { return exited() || ready() }); err != nil {
		return err
	}
	if exited() {
		return fmt.Errorf("the %s exited", name)
	}
	return nil
}

// Start adds a replica, with further flags for it alone. A bus starts with an
// empty store, unless --store-dir says otherwise. It does not wait for Ready.
func (s *Service) Start(flags ...string) *Replica {
	replica, err := s.start(nil, flags)
	s.lab.check(err)
	return replica
}

func (s *Service) start(pod *corev1.Pod, extra []string) (*Replica, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, name := s.lab, string(s.name)
	dir := l.path("services", fmt.Sprintf("%s-%d", name, len(s.replicas)+1))
	token, err := l.Token(l.ctx, controlplane.TokenRequest{Namespace: Namespace, Account: s.name.Account()})
	if err != nil {
		return nil, err
	}
	server := l.Config.Host
	if l.Proxy != nil {
		server = l.Proxy.URL()
	}
	if err := l.WriteKubeconfig(dir+"/kubeconfig", server, token); err != nil {
		return nil, err
	}
	flags := []string{"--kubeconfig=" + dir + "/kubeconfig", "--namespace=" + Namespace, "--metrics-address=127.0.0.1:0", "--log-format=json"}
	if s.name == Bus {
		// The port outlives the process, as a ClusterIP outlives a pod.
		flags = append(flags, "--listen="+l.BusAddress(), "--advertise=127.0.0.1:0", "--store-dir="+dir+"/store")
	} else {
		if err := l.writeBusToken(dir+"/token", s.name.Account(), pod); err != nil {
			return nil, err
		}
		flags = append(flags, "--bus-dir="+l.BusDir(), "--token-file="+dir+"/token")
	}
	started, err := process.Start(process.Spec{
		Path: cmp.Or(s.program, l.Programs.Path("refit-service")), Args: append([]string{name}, withFlags(withFlags(flags, s.flags), extra)...),
		Log:    l.logPath(fmt.Sprintf("%s-%d", name, len(s.replicas)+1)),
		OnExit: func(err error) { l.Observer.Exited(name, err) },
	})
	if err != nil {
		return nil, err
	}
	replica := &Replica{Process: started}
	if pod != nil {
		replica.pod = pod.UID
	}
	s.replicas = append(s.replicas, replica)
	return replica, nil
}

// withFlags adds flags of the form --name=value in place of those of the same name.
func withFlags(flags, extra []string) []string {
	name := func(flag string) string { return strings.SplitN(flag, "=", 2)[0] }
	kept := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		return slices.ContainsFunc(extra, func(other string) bool { return name(other) == name(flag) })
	})
	return append(kept, extra...)
}

// UseProgram replaces refit-service for the replicas that start from now on.
func (s *Service) UseProgram(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.program = path
}

// Replicas lists the running processes, oldest first.
func (s *Service) Replicas() []*Replica {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.replicas), func(r *Replica) bool { return !r.Running() })
}

// Kill kills every replica.
func (s *Service) Kill() {
	for _, replica := range s.Replicas() {
		replica.Kill()
	}
}

// Restart kills every replica and starts one.
func (s *Service) Restart(flags ...string) *Replica {
	s.Kill()
	return s.Start(flags...)
}

// Freeze stops every replica where it is, until Thaw.
func (s *Service) Freeze() {
	for _, replica := range s.Replicas() {
		replica.Freeze()
	}
}

// Thaw lets every replica continue.
func (s *Service) Thaw() {
	for _, replica := range s.Replicas() {
		replica.Thaw()
	}
}

// Ready is true if any replica is.
func (s *Service) Ready() bool { return slices.ContainsFunc(s.Replicas(), (*Replica).Ready) }

// Metric adds Replica.Metric up over the replicas that answer.
func (s *Service) Metric(name string, labels ...string) (sum float64) {
	for _, replica := range s.Replicas() {
		value, _ := replica.Metric(name, labels...)
		sum += value
	}
	return sum
}

func (l *Lab) serviceOf(pod *corev1.Pod) *Service {
	if !l.options.ServicesFollowPods || pod.Namespace != Namespace {
		return nil
	}
	return l.services[ServiceName(strings.TrimPrefix(pod.Spec.ServiceAccountName, "refit-"))]
}

func (s *Service) podStarted(pod *corev1.Pod) error {
	var flags []string
	if s.name == Bus {
		// Two pods may overlap, and each has an address of its own.
		flags = []string{"--listen=127.0.0.1:0"}
	}
	_, err := s.start(pod, flags)
	return err
}

func (s *Service) podStopped(pod *corev1.Pod) {
	for _, replica := range s.Replicas() {
		if replica.pod == pod.UID {
			replica.Kill()
		}
	}
}
