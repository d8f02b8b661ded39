package scheduler

import (
	"testing"

	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func newPeersRig(t *testing.T) metricsRig {
	r := newMetricsRig(t, false)
	r.addPeerMetrics(r.registry, Options{BrupopMetrics: true, KuredMetrics: true})
	return r
}

func bottlerocketsOn(versions ...string) planner.Decision {
	decision := fleetOn(versions...)
	for i := range decision.Nodes {
		decision.Nodes[i].Driver = bottlerocketDriver
	}
	return decision
}

func TestPeersMetricsInEachPhase(t *testing.T) {
	for name, c := range map[string]struct {
		phase         v1.Phase
		reason        v1.Reason
		grant         v1.Grant
		brupop, kured string
	}{
		"no policy":   {phase: v1.PhaseUnmanaged},
		"no agent":    {phase: v1.PhaseUnknown, brupop: "Idle"},
		"conflict":    {phase: v1.PhaseBlocked, reason: v1.ReasonPolicyConflict, brupop: "Idle"},
		"up to date":  {phase: v1.PhaseUpToDate, brupop: "Idle", kured: "0"},
		"waiting":     {phase: v1.PhaseWaiting, brupop: "Idle", kured: "1"},
		"no download": {phase: v1.PhaseBlocked, reason: v1.ReasonStageFailed, brupop: "ErrorReset", kured: "1"},
		"draining":    {phase: v1.PhaseDraining, grant: v1.Grant{Step: v1.StepDrain}, brupop: "StagedAndPerformedUpdate", kured: "1"},
		"verifying":   {phase: v1.PhaseVerifying, grant: v1.Grant{Step: v1.StepVerify}, brupop: "RebootedIntoUpdate", kured: "0"},
		"undone":      {phase: v1.PhaseRestoring, grant: v1.Grant{Step: v1.StepRestore, Undo: &v1.Cause{}}, brupop: "MonitoringUpdate", kured: "1"},
		"unhealthy":   {phase: v1.PhaseFailed, grant: v1.Grant{Step: v1.StepVerify}, brupop: "ErrorReset", kured: "0"},
	} {
		t.Run(name, func(t *testing.T) {
			r, decision := newPeersRig(t), bottlerocketsOn("1.0.0", "12")
			decision.Nodes[1].Driver = "sentinel"
			for i := range decision.Nodes {
				n := &decision.Nodes[i]
				n.Phase, n.Reason = c.phase, c.reason
				if c.grant.Node = n.Node.Name; c.grant.Step != "" {
					decision.Ledger.Grants = append(decision.Ledger.Grants, c.grant)
				}
			}
			r.observe(decision)
			r.expect(5, "brupop_hosts_state{")
			r.expect(0, `bottlerocket_version="12"`, `kured_reboot_required{node="n0"}`)
			if c.brupop == "" {
				r.expect(1, `brupop_hosts_state{state="Idle"} 0`)
			} else {
				r.expect(1, `brupop_hosts_state{state="`+c.brupop+`"} 1`)
			}
			if c.kured == "" {
				r.expect(0, "kured_reboot_required{")
			} else {
				r.expect(1, `kured_reboot_required{node="n1"} `+c.kured)
			}
		})
	}
}

func TestBrupopsVersionsStayAtZeroAndAreBounded(t *testing.T) {
	r := newPeersRig(t)
	r.observe(bottlerocketsOn("0.1.0"))
	r.expect(1, `brupop_hosts_version{bottlerocket_version="0.1.0"} 1`)
	r.observe(bottlerocketsOn("0.2.0"))
	r.expect(1, `brupop_hosts_version{bottlerocket_version="0.1.0"} 0`, `brupop_hosts_version{bottlerocket_version="0.2.0"} 1`)
	r.observe(bottlerocketsOn(distinctVersions(2 * maxBrupopVersions)...))
	r.expect(maxBrupopVersions, "brupop_hosts_version{")
	r.stepDown()
	r.expect(0, "brupop_", "kured_")
}
