package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// test/faults has the whole matrix.
func TestRolloutSurvivesCrashes(t *testing.T) {
	t.Parallel()
	s := labtest.NewStepper(t, lab.Nodes(2, lab.NodeSpec{})...)

	s.Case("EachPartIsKilledAtItsOwnStep", func(*testing.T) {
		s.KillAt(labtest.Staging, s.AgentsVictim())
		s.KillAt(labtest.Draining, s.ServiceVictim(lab.Drainer))
		s.KillAt(labtest.Activating, s.ServiceVictim(lab.Scheduler))
		s.KillAt(labtest.Down, s.ServiceVictim(lab.Bus))
		s.KillAt(labtest.Verifying, s.ServiceVictim(lab.Verifier))
		s.KillAt(labtest.Settling, s.ServiceVictim(lab.StatusWriter))
	})

	s.Case("LateNodeAndFailedUncordonThenLostLedger", func(t *testing.T) {
		s.Reach(labtest.Down)
		s.ApplyPolicy("all", "reboot: {timeout: 1s}")
		s.WaitForNode(s.Current, v1.PhaseFailed, v1.ReasonDidNotReturn)
		s.ApplyPolicy("all", "")

		s.Reach(labtest.Verifying)
		var refused atomic.Bool
		late := s.Current
		defer s.Proxy.Add(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/nodes/"+late) && !refused.Swap(true) {
				http.Error(w, "etcdserver: leader changed", http.StatusInternalServerError)
				return
			}
			next.ServeHTTP(w, r)
		})()
		s.Reach(labtest.Settling)
		if !refused.Load() {
			t.Error("no uncordon was refused")
		}

		s.Reach(labtest.Draining)
		s.DeleteLedger()
		s.ResumeAfterLostLedger()
	})
}
