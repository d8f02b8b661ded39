//go:build real

package real

import (
	"testing"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// underFlux runs a parallel test on four nodes, each with two pods of web.
func underFlux(t *testing.T) (*labtest.Lab, flux) {
	programs := buildTools(t, fluxModule)
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(4, lab.NodeSpec{}), Timeout: 3 * time.Minute})
	l.CollectEvents()
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n1", "n2", "n2", "n3", "n3", "n4", "n4"}})
	return l, startFlux(t, l, programs)
}

func TestFluxUndoesNothingThatOnCallStaffDo(t *testing.T) {
	l, flux := underFlux(t)
	l.SteerAgainst(flux, l.OnCall())
}

func TestFluxRevertsAKubectlPatchButNotItsEffect(t *testing.T) {
	l, flux := underFlux(t)
	idle := func() bool { return len(l.Ledger().Grants) == 0 }
	flux.Commit(labtest.PolicyInGit(lab.NewVersion, "1.19.0", labtest.LongFreeze))
	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonFrozen)

	l.PatchPolicy(`{"paused":true}`)
	flux.Commit(labtest.PolicyInGit(lab.NewVersion, "1.19.0", labtest.LongerSoak))
	l.ExpectAcrossSyncs(flux, "the pause", v1.ReasonPaused, func() bool { return idle() && !l.Policy("all").Spec.Paused })

	l.CrashOnTheRelease("web")
	l.OnCall().Refit("resume")
	canary := l.WaitForQuarantine(lab.NewVersion)

	// spec.resume lifts the bar, so only the rollback keeps the release out.
	l.PatchPolicy(`{"version":{"pin":"1.20.0","deny":["1.19.0","1.21.0"]},"resume":"rolled-back"}`)
	l.WaitUntilAllRun(lab.OldVersion)
	l.ExpectAcrossSyncs(flux, "the rollback", v1.ReasonUpToDate, func() bool { return idle() && l.Policy("all").Spec.Version.Pin == lab.NewVersion })
	l.WaitForReadyPods("web", 8)
	l.ExpectReboots(canary, canary)

	flux.Commit(labtest.PolicyInGit(lab.OldVersion, lab.NewVersion, "schedule: {timeZone: Mars/Olympus}"))
	flux.ExpectHealthy(false)
}
