//go:build faults

package faults

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestLedgerMayBeDeletedAtEveryStep(t *testing.T) {
	s := newStepper(t, 2)
	for _, point := range labtest.Points {
		s.Case(string(point), func(*testing.T) {
			s.Reach(point)
			s.DeleteLedger()
			// At the other two points no Node carries a grant, so nothing tells of the loss.
			if point != labtest.Staging && point != labtest.Settling {
				s.ResumeAfterLostLedger()
			}
		})
	}
}

// backUpLedger returns a function that puts the present ledger back.
func backUpLedger(s *labtest.Stepper) (restore func()) {
	ledgers := s.Refit.RefitV1().UpdateLedgers()
	backup, err := ledgers.Get(s.Context(), v1.LedgerName, metav1.GetOptions{})
	s.Must(err)
	return func() {
		s.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			ledger, err := ledgers.Get(s.Context(), v1.LedgerName, metav1.GetOptions{})
			if err == nil {
				ledger.Spec = backup.Spec
				_, err = ledgers.Update(s.Context(), ledger, metav1.UpdateOptions{})
			}
			return err
		}))
	}
}

func TestOlderLedgerMayBeRestored(t *testing.T) {
	s := newStepper(t, 2)

	s.Case("FromBeforeTheRollout", func(*testing.T) {
		restore := backUpLedger(s)
		s.Reach(labtest.Down)
		restore()
		s.ResumeAfterLostLedger()
	})

	s.Case("FromThePreviousNode", func(*testing.T) {
		s.Reach(labtest.Activating)
		restore := backUpLedger(s)
		s.Reach(labtest.Draining)
		s.Reach(labtest.Down)
		restore()
		s.ResumeAfterLostLedger()
	})

	// To the older ledger this is a drain, which a pause would simply undo.
	s.Case("FromBeforeTheCommit", func(t *testing.T) {
		s.Reach(labtest.Draining)
		restore := backUpLedger(s)
		s.Reach(labtest.Down)
		s.ApplyPolicy("all", "paused: true")
		restore()
		s.Wait("the scheduler to act on the older ledger", func() bool {
			grant := s.Grant(s.Current)
			return !s.Node(s.Current).Spec.Unschedulable || grant.Undo != nil && grant.Undo.Reason == v1.ReasonLedgerLost
		})
		if !s.Node(s.Current).Spec.Unschedulable {
			t.Fatal("the node was returned to service in the middle of its reboot")
		}
		s.ApplyPolicy("all", "")
		s.ResumeAfterLostLedger()
	})

	s.Case("FromBeforeTheRebootWithNobodyToRememberIt", func(t *testing.T) {
		s.Reach(labtest.Draining)
		restore := backUpLedger(s)
		s.Reach(labtest.Verifying)
		s.Service(lab.Scheduler).Kill()
		s.Service(lab.Bus).Restart()
		restore()
		s.Wait("the older ledger", func() bool { return s.Grant(s.Current).Step == v1.StepDrain })
		s.Service(lab.Scheduler).Start()
		s.Wait("the scheduler to act on it", func() bool { return s.Grant(s.Current).Step != v1.StepDrain })
		if s.Grant(s.Current).Step != v1.StepVerify {
			t.Fatal("the node was returned to service on the new release, without proof")
		}
	})
}
