package control

import (
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const borrowedNode = "{metadata: {name: a}, status: {phase: Maintenance}}"

func lentAt(step, policy string) string {
	return "grants: [{id: g, node: a, policy: '" + policy + "', purpose: Maintenance, request: {name: bios}, step: " + step + "}]"
}

func TestABorrowedNodeIsNotOnItsWayToAReboot(t *testing.T) {
	asked := []string{"a reboot:T,ignoreSchedule:false"}
	play(t, Reboot, map[string]scene{
		"Lent":     {ledger: lentAt("Reboot", "p"), nodes: borrowedNode, writes: asked, says: "back from its MaintenanceRequest"},
		"NoPolicy": {ledger: lentAt("Drain", ""), nodes: borrowedNode, writes: asked, says: "until a policy covers"},
	})
	play(t, func(f Facts, _ Request) (Decision, error) { return CancelReboot(f), nil }, map[string]scene{
		"Cancel": {ledger: lentAt("Drain", "p"), nodes: borrowedNode, says: "nothing to withdraw"},
	})
	play(t, func(f Facts, _ Request) (Decision, error) { return Retry(f), nil }, map[string]scene{
		"Retry": {ledger: lentAt("Reboot", ""), nodes: borrowedNode, says: "kubectl delete maintenancerequest bios", needsAttention: true},
	})
	for _, step := range []string{"Reboot", "Verify"} {
		said := strings.Join(describeInFlight(parse[v1.UpdateLedgerSpec](t, lentAt(step, "p")).Grants, nil).Notes, "\n")
		if !strings.Contains(said, "aintenance") || strings.Contains(said, "eboot") {
			t.Errorf("in step %s, a pause says %q", step, said)
		}
	}
}

func TestABorrowersRebootIsNotTheOneThatWasAskedFor(t *testing.T) {
	awaited := awaitedReboots{"a": nil}
	d := awaited.check(scene{nodes: "{metadata: {name: a}, status: {phase: Rebooting, history: [{grant: g, request: bios, rebooted: true}]}}"}.facts(t))
	if len(awaited) != 1 {
		t.Errorf("the wait has ended with %q", d.Notes)
	}
}
