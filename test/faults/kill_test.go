//go:build faults

package faults

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func newStepper(t *testing.T, nodes int) *labtest.Stepper {
	t.Helper()
	t.Parallel()
	return labtest.NewStepper(t, lab.Nodes(nodes, lab.NodeSpec{})...)
}

func TestAnyPartMayBeKilledAtEveryStep(t *testing.T) {
	s := newStepper(t, 2)
	atEveryStep := func(name string, victim labtest.Victim) {
		s.Case(name, func(*testing.T) {
			for _, point := range labtest.Points {
				s.KillAt(point, victim)
			}
		})
	}
	for _, name := range lab.ServiceNames[1:] {
		atEveryStep(string(name), s.ServiceVictim(name))
	}
	atEveryStep("agent", s.AgentsVictim())
	atEveryStep("bus-losing-its-store", s.ServiceVictim(lab.Bus))
	store := "--store-dir=" + s.LogDir() + "/../kept-store"
	s.Service(lab.Bus).Restart(store)
	atEveryStep("bus-keeping-its-store", s.ServiceVictim(lab.Bus, store))
}

// killAfterWrites kills the victim after each write of the writers, before they
// get their answer. The function that it returns ends that, and lists what was written.
func killAfterWrites(l *labtest.Lab, victim labtest.Victim, itself lab.ServiceName, writers ...lab.ServiceName) (stop func() []string) {
	var (
		mu      sync.Mutex
		written []string
		stopped bool
		seen    = map[string]bool{}
		numbers = regexp.MustCompile(`[0-9]+`)
	)
	remove := l.Proxy.Add(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		caller := lab.ServiceName(apiproxy.Caller(r))
		if r.Method == http.MethodGet || !slices.Contains(writers, caller) || strings.Contains(r.URL.Path, "/leases") || strings.HasSuffix(r.URL.Path, "reviews") {
			next.ServeHTTP(w, r)
			return
		}
		if caller != itself {
			// Killing what has yet to start would show nothing.
			_ = l.Lab.Wait("the victim to be up", func() bool { return r.Context().Err() != nil || victim.Up() })
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		// A worker writes again until it has lived to report, so a repeat is spared.
		write := r.Method + r.URL.Path + numbers.ReplaceAllString(string(body), "")
		if r.Method == http.MethodDelete {
			// Its body names the UID, which a placeholder pod has anew each time.
			write = r.URL.Path
		}
		mu.Lock()
		defer mu.Unlock()
		labtest.BeforeAnswer(w, r, next, func(answer *httptest.ResponseRecorder) {
			if answer.Code < http.StatusMultipleChoices && !stopped && (caller != lab.Drainer && caller != lab.Integrator || !seen[write]) {
				seen[write], written = true, append(written, r.Method+" "+r.URL.Path)
				victim.Kill()
				victim.Start()
			}
		})
	})
	return func() []string {
		remove()
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		return written
	}
}

func TestAnyPartMayBeKilledAfterEachWrite(t *testing.T) {
	s := newStepper(t, 3)
	var (
		ledger = []string{"/updateledgers/"}
		nodes  = []string{"/nodes/n1", "/nodes/n2", "/nodes/n3", "/eviction"}
		both   = []lab.ServiceName{lab.Scheduler, lab.Drainer}
	)
	for _, tc := range []struct {
		name    lab.ServiceName
		writers []lab.ServiceName
		want    []string
	}{
		{lab.Scheduler, both[:1], ledger},
		{lab.Drainer, both[1:], nodes},
		{lab.StatusWriter, []lab.ServiceName{lab.StatusWriter}, []string{"/nodeupdates/n3/status", "/updatepolicies/all/status", "/events"}},
		// These write little or nothing, so they die after the writes that move an update on.
		{lab.Verifier, both, slices.Concat(ledger, nodes)},
		{"agent", both, slices.Concat(ledger, nodes)},
		{lab.Bus, append(both, lab.Bus), slices.Concat(ledger, nodes, []string{"/secrets", "/configmaps/"})},
	} {
		s.Case(string(tc.name), func(t *testing.T) {
			victim := s.AgentsVictim()
			if tc.name != "agent" {
				victim = s.ServiceVictim(tc.name)
			}
			if tc.name == lab.Bus {
				// A bus writes only when it has no CA.
				victim.Kill()
				s.Must(s.Kube.CoreV1().Secrets(lab.Namespace).Delete(s.Context(), "refit-bus-ca", metav1.DeleteOptions{}))
			}
			stop := killAfterWrites(s.Lab, victim, tc.name, tc.writers...)
			defer stop()
			if tc.name == lab.Bus {
				victim.Start()
			}
			s.Complete()
			s.Wait("the policy to show the release", func() bool { return s.Policy("all").Status.Target == s.Host("n1").Version() })
			written := stop()
			t.Logf("Killed after each of %d writes", len(written))
			for _, want := range tc.want {
				if !strings.Contains(strings.Join(written, "\n"), want) {
					t.Errorf("it was not killed after a write to %s, only after %q", want, written)
				}
			}
		})
	}
}
