//go:build faults

package faults

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// openUntil is a daily window that opened an hour ago.
func openUntil(closes time.Time) string {
	opens := time.Now().UTC().Add(-time.Hour).Truncate(time.Minute)
	return fmt.Sprintf("schedule: {windows: [{start: %q, duration: %s}]}", opens.Format("15:04"), closes.Sub(opens).Truncate(time.Second))
}

// commitJustBeforeClosing calls fault when a reboot has been committed and its
// command not yet sent. It returns once the window has closed.
func commitJustBeforeClosing(s *labtest.Stepper, fault func()) {
	var committed atomic.Bool
	defer s.Proxy.Add(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPut || r.URL.Path != ledgerPath {
			next.ServeHTTP(w, r)
			return
		}
		r.Header.Del("Accept-Encoding")
		labtest.BeforeAnswer(w, r, next, func(answer *httptest.ResponseRecorder) {
			var ledger v1.UpdateLedger
			_ = json.Unmarshal(answer.Body.Bytes(), &ledger)
			if grants := ledger.Spec.Grants; len(grants) == 1 && grants[0].Step == v1.StepReboot && !committed.Load() {
				fault()
				committed.Store(true)
			}
		})
	})()
	// A slow machine may miss the window. It then gets a longer one.
	for left := 4 * time.Second; !committed.Load(); left *= 2 {
		s.Free()
		release := s.HoldStop(lab.Match{})
		s.ApplyPolicy("all", openUntil(time.Now().Add(time.Hour)))
		s.WaitForNode("n1", v1.PhaseDraining, v1.ReasonEvicting)
		closes := time.Now().Add(left)
		s.ApplyPolicy("all", openUntil(closes))
		release()
		s.Wait("the window to close", func() bool { return time.Since(closes) > time.Second })
		s.Wait("a commit or a restore", func() bool { return committed.Load() || s.Grant("n1").ID == "" })
	}
}

func TestLostRebootCommandNeverFiresAfterItsWindow(t *testing.T) {
	s := newStepper(t, 1)
	s.ApplyPolicy("all", "paused: true")
	s.WaitForPolicy("all", v1.PolicyReady, "True", "")
	s.Publish()
	bus, scheduler, host := s.Service(lab.Bus), s.Service(lab.Scheduler), s.Host("n1")
	for _, tc := range []struct {
		name          string
		fault, repair func()
		// delivered is set if the command is sure to reach the agent, too late.
		delivered bool
	}{
		{name: "lost with the bus", fault: bus.Freeze, repair: func() { bus.Restart() }},
		{name: "lost with the leader", fault: scheduler.Kill, repair: func() { scheduler.Start() }},
		{name: "kept by a frozen leader", fault: scheduler.Freeze, repair: scheduler.Thaw},
		{name: "kept by a frozen bus", fault: bus.Freeze, repair: bus.Thaw, delivered: true},
	} {
		t.Log("The command is", tc.name)
		before := len(host.Agent().Output())
		commitJustBeforeClosing(s, tc.fault)
		tc.repair()
		s.WaitUntilInService("n1")
		if host.Bottlerocket.RebootRequests() > 0 || host.Bottlerocket.Armed() {
			t.Fatal("the host was armed, or asked to reboot")
		}
		if said := host.Agent().Output()[before:]; tc.delivered && !strings.Contains(said, "The window closed before the reboot could start") {
			t.Errorf("the agent did not refuse the command for its window:\n%s", said)
		}
		// A refusal may have put the node in back-off.
		s.Kubectl("patch", "nodeupdate", "n1", "--type=merge", "-p", fmt.Sprintf(`{"spec":{"retry":%q}}`, tc.name))
		s.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonWindowClosed)
	}
	s.ApplyPolicy("all", "")
	s.Complete()
}
