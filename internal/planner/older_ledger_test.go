package planner

import (
	"testing"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestLedgerFromBeforeTheCommitDoesNotUncordonARebootingNode(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a")
	backup := w.Ledger.DeepCopy()
	w.drain("a").answer("a", bus.RebootAccepted)
	w.Ledger = backup
	w.setPolicy("main", "paused: true")
	w.plan().expect("a=Rebooting").expectCondition(v1.PolicyHalted, "True/LedgerLost")
}

func TestLedgerFromBeforeTheRebootStillAsksForProof(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a")
	backup := w.Ledger.DeepCopy()
	w.drain("a").boot("a")
	w.Ledger = backup
	w.plan().expect("a=Verifying")
}
