package labtest

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/kubelet"
)

// Point is a place in a node's update at which a Stepper can pause it.
type Point string

// The points.
const (
	// Staging: the host has yet to answer the request to download.
	Staging Point = "Staging"
	// Draining: an evicted pod has yet to stop.
	Draining Point = "Draining"
	// Activating: the reboot is committed and the host armed, but not yet asked to reboot.
	Activating Point = "Activating"
	// Down: the host is off.
	Down Point = "Down"
	// Verifying: the host is back, and its Node is not Ready.
	Verifying Point = "Verifying"
	// Restoring: the uncordon is on its way to the API server.
	Restoring Point = "Restoring"
	// Settling: the evicted pod's replacement is not ready.
	Settling Point = "Settling"
)

// Points lists the points in order.
var Points = []Point{Staging, Draining, Activating, Down, Verifying, Restoring, Settling}

// Stepper rolls one fleet through one release after another, and can pause a node at any point. That
// is far cheaper than a lab for each fault. Each node runs a pod that can run nowhere else, under the
// policy "all".
type Stepper struct {
	*Lab
	// Current is the node that is paused, from Draining on.
	Current string

	releases int
	// at indexes Points. The update will pause there, though it may not have got there yet.
	at      int
	release func()
	// calls has a barrier for each request path, of a host or the API server, that has been paused.
	calls sync.Map
}

// NewStepper starts a proxied lab whose nodes are up to date.
func NewStepper(t testing.TB, nodes ...lab.NodeSpec) *Stepper {
	t.Helper()
	s := &Stepper{release: func() {}}
	var pinned []lab.Workload
	for i := range nodes {
		selector := map[string]string{"lab.test/name": nodes[i].Name}
		nodes[i].Labels, nodes[i].OnRequest = selector, s.awaitCall
		pinned = append(pinned, lab.Workload{Name: "on-" + nodes[i].Name, Edit: func(pod *corev1.PodTemplateSpec) { pod.Spec.NodeSelector = selector }})
	}
	s.Lab = New(t, lab.Options{
		Nodes: nodes, Versions: []string{lab.OldVersion}, Proxied: true, Timeout: 4 * time.Minute,
		ServiceFlags: map[lab.ServiceName][]string{lab.Scheduler: {"--lease-duration=3s"}},
	})
	t.Cleanup(func() { s.release() })
	s.Run(pinned...)
	s.ApplyPolicy("all", "")
	for _, node := range nodes {
		s.WaitForNode(node.Name, v1.PhaseUpToDate, "")
	}
	return s
}

// Case runs a subtest as one rollout: it publishes a release, and expects every
// node to end on it. A failure ends the whole test, as the fleet is then unknown.
func (s *Stepper) Case(name string, fault func(t *testing.T)) {
	parent := s.t.(*testing.T)
	passed := parent.Run(name, func(t *testing.T) {
		s.t = t
		defer func() { s.t = parent }()
		s.Publish()
		fault(t)
		s.Complete()
	})
	if !passed {
		parent.FailNow()
	}
}

// Publish offers the next release, and pauses every node at Staging.
func (s *Stepper) Publish() {
	s.releases++
	s.at, s.Current = 0, ""
	s.release = s.hold(Staging)
	s.Repository.Publish(s.target())
}

func (s *Stepper) target() string { return fmt.Sprintf("1.%d.0", 20+s.releases) }

// Reach lets the update run to a point, and pauses it there.
func (s *Stepper) Reach(point Point) {
	s.t.Helper()
	for {
		now := Points[s.at]
		s.Wait(fmt.Sprintf("node %q to be %s", s.Current, now), func() bool { return s.reached(now) })
		if now == point {
			return
		}
		s.Step()
	}
}

// Step continues from the present point without waiting for the next. After Settling comes the next node's Draining.
func (s *Stepper) Step() {
	if s.at++; s.at == len(Points) {
		s.at = slices.Index(Points, Draining)
	}
	release := s.release
	s.release = s.hold(Points[s.at])
	release()
}

// Free lets the rest of the rollout run.
func (s *Stepper) Free() {
	s.release()
	s.release = func() {}
}

// Complete lets the rollout finish, and expects each node to end on the release after one reboot, with
// nothing of Refit's left on it and no promise broken.
func (s *Stepper) Complete() {
	s.t.Helper()
	s.Free()
	var reboots []string
	for _, host := range s.Hosts() {
		s.Wait(host.Name+" to run "+s.target(), func() bool { return host.Version() == s.target() })
		reboots = append(reboots, slices.Repeat([]string{host.Name}, s.releases)...)
	}
	s.WaitUntilUpdated()
	s.Wait("the marks to go", func() bool { return !s.Observer.Tidying() })
	s.ExpectReboots(reboots...)
	s.Must(s.Report().Err())
}

func (s *Stepper) hold(point Point) (release func()) {
	switch point {
	case Staging:
		return s.holdCalls("/actions/prepare-update")
	case Draining:
		return s.HoldStop(lab.Match{})
	case Activating:
		return s.holdCalls("/actions/activate-update")
	case Down:
		s.Host(s.Current).StayOff()
		return s.Host(s.Current).PowerOn
	case Verifying:
		host := s.Host(s.Current)
		host.SetReady(false)
		return func() { host.SetReady(true) }
	case Restoring:
		return s.holdPatches(s.Current)
	default:
		return s.SetFate(lab.Match{App: "on-" + s.Current}, kubelet.NeverReady)
	}
}

func (s *Stepper) reached(point Point) bool {
	step := s.Grant(s.Current).Step
	switch point {
	case Staging:
		return s.waiting("/actions/prepare-update")
	case Draining:
		for _, pod := range s.Pods("") {
			if pod.DeletionTimestamp != nil && s.Grant(pod.Spec.NodeName).Step == v1.StepDrain {
				s.Current = pod.Spec.NodeName
				return true
			}
		}
		return false
	case Activating:
		return step == v1.StepReboot && s.waiting("/actions/activate-update")
	case Down:
		return s.Host(s.Current).Off()
	case Verifying:
		return step == v1.StepVerify && s.Host(s.Current).AgentPod() != nil
	case Restoring:
		return step == v1.StepRestore && s.waiting(nodePath(s.Current))
	default:
		return step == v1.StepSettle
	}
}

// barrier blocks the requests for one path.
type barrier struct {
	open    chan struct{}
	arrived atomic.Bool
}

func (s *Stepper) holdCalls(path string) (release func()) {
	g := &barrier{open: make(chan struct{})}
	s.calls.Store(path, g)
	return sync.OnceFunc(func() { close(g.open) })
}

func (s *Stepper) waiting(path string) bool {
	g, ok := s.calls.Load(path)
	return ok && g.(*barrier).arrived.Load()
}

func (s *Stepper) pass(path string, gone <-chan struct{}) {
	if g, ok := s.calls.Load(path); ok {
		g.(*barrier).arrived.Store(true)
		select {
		case <-g.(*barrier).open:
		case <-gone:
		}
	}
}

func (s *Stepper) awaitCall(_ *lab.Host, _, path string) { s.pass(path, nil) }

func nodePath(node string) string { return "/api/v1/nodes/" + node }

func (s *Stepper) holdPatches(node string) (release func()) {
	open := s.holdCalls(nodePath(node))
	remove := s.Proxy.Add(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPatch && apiproxy.Caller(r) == string(lab.Drainer) {
			s.pass(r.URL.Path, r.Context().Done())
		}
		next.ServeHTTP(w, r)
	})
	return func() {
		remove()
		open()
	}
}
