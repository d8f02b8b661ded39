package labtest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
)

// Victim is a part of Refit that a test kills with SIGKILL and starts again.
type Victim struct {
	Kill, Start func()
	// Up is true once it has taken up its work.
	Up func() bool
}

// ServiceVictim starts the service again with the flags. Without --store-dir, a bus loses its store.
func (l *Lab) ServiceVictim(name lab.ServiceName, flags ...string) Victim {
	service := l.Service(name)
	return Victim{Kill: service.Kill, Start: func() { service.Start(flags...) }, Up: func() bool {
		return service.Ready() && (name != lab.Scheduler || service.Metric("refit_scheduler_leading") > 0)
	}}
}

// AgentsVictim is every host's agent.
func (l *Lab) AgentsVictim() Victim {
	each := func(do func(*lab.Host)) func() {
		return func() {
			for _, host := range l.Hosts() {
				do(host)
			}
		}
	}
	return Victim{Kill: each((*lab.Host).KillAgent), Start: each((*lab.Host).StartAgent), Up: func() bool {
		for _, host := range l.Hosts() {
			if agent := host.Agent(); agent.Running() && !strings.Contains(agent.Output(), "Connected to the bus") {
				return false
			}
		}
		return true
	}}
}

// KillAt kills the victim at a point of the update, lets the update move on without it, and then starts it again.
func (s *Stepper) KillAt(point Point, victim Victim) {
	s.t.Helper()
	s.Reach(point)
	s.Wait("the victim to be up", victim.Up)
	victim.Kill()
	s.Step()
	victim.Start()
}

// BeforeAnswer passes a request on, and calls do when it has had its effect but
// its caller has yet to learn of that. It is not for watches.
func BeforeAnswer(w http.ResponseWriter, r *http.Request, next http.Handler, do func(answer *httptest.ResponseRecorder)) {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	do(answer)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

// DeleteLedger deletes the ledger as an administrator.
func (l *Lab) DeleteLedger() {
	l.t.Helper()
	l.Must(l.Refit.RefitV1().UpdateLedgers().Delete(l.Context(), v1.LedgerName, metav1.DeleteOptions{}))
}

// ResumeAfterLostLedger expects policy "all" to halt for its ledger, and to start
// nothing once the open grants have ended. It then resumes it.
func (s *Stepper) ResumeAfterLostLedger() {
	s.t.Helper()
	s.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonLedgerLost)
	if Points[s.at] == Activating {
		// Otherwise the cancel would race with the reboot, and either may win.
		s.Wait("the reboot to be refused", func() bool {
			return s.Grant(s.Current).Step != v1.StepReboot
		})
	}
	s.Free()
	s.Wait("the grants to end", func() bool { return len(s.Ledger().Grants) == 0 })
	for _, host := range s.Hosts() {
		if host.Version() != s.target() {
			s.WaitForNode(host.Name, v1.PhaseWaiting, v1.ReasonHalted)
		}
		s.WaitUntilInService(host.Name)
		s.Wait(host.Name+" to be disarmed", func() bool { return !host.Bottlerocket.Armed() })
	}
	patch := fmt.Appendf(nil, `{"spec":{"resume":%q}}`, s.target())
	_, err := s.Refit.RefitV1().UpdatePolicies().Patch(s.Context(), "all", types.MergePatchType, patch, metav1.PatchOptions{})
	s.Must(err)
}
