package control

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const pollEvery = 100 * time.Millisecond

// mayCommit reports whether a node is draining, so that the scheduler may still commit to its reboot.
func mayCommit(g v1.Grant) bool { return g.Step == v1.StepDrain && g.Purpose != v1.PurposeQuarantine }

func forMaintenance(g v1.Grant) bool { return g.Purpose == v1.PurposeMaintenance }

// InFlight says what becomes of the nodes that were being updated when a pause or a hold was written.
//
// The scheduler may have read the spec just before that write, and be about to commit to a reboot. It
// can do so only for a node that is draining, so InFlight waits until the ledger shows none. Any later
// grant is checked against the new spec.
func InFlight(ctx context.Context, client *kubeclient.Client, timeout time.Duration, affected func(v1.Grant) bool) (Decision, error) {
	var draining []string
	for deadline := time.Now().Add(timeout); ; {
		ledger, err := readLedger(ctx, client)
		if err != nil {
			return Decision{}, err
		}
		grants := slices.DeleteFunc(ledger.Grants, func(g v1.Grant) bool { return !affected(g) })
		if !slices.ContainsFunc(grants, mayCommit) || !time.Now().Before(deadline) {
			return describeInFlight(grants, draining), nil
		}
		for _, g := range grants {
			if mayCommit(g) && !slices.Contains(draining, g.Node) {
				draining = append(draining, g.Node)
			}
		}
		select {
		case <-ctx.Done():
			return Decision{}, ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

// describeInFlight names every node. Someone who has just stopped a rollout needs to know each one
// that may still reboot.
func describeInFlight(grants []v1.Grant, wereDraining []string) (d Decision) {
	var committed, rebooted, failed, aborted, unanswered, borrowed, returned []string
	for _, g := range grants {
		switch {
		case forMaintenance(g) && g.Step == v1.StepReboot:
			borrowed = append(borrowed, g.Node)
		case g.Step == v1.StepReboot:
			committed = append(committed, g.Node)
		case mayCommit(g):
			unanswered = append(unanswered, g.Node)
		case g.Failure != nil:
			failed = append(failed, g.Node)
		case g.Undo != nil:
			aborted = append(aborted, g.Node)
		case forMaintenance(g):
			returned = append(returned, g.Node)
		default:
			rebooted = append(rebooted, g.Node)
		}
	}
	for _, node := range wereDraining {
		if !slices.ContainsFunc(grants, func(g v1.Grant) bool { return g.Node == node }) {
			aborted = append(aborted, node)
		}
	}
	list := func(what string, nodes []string) {
		for line := range slices.Chunk(slices.Sorted(slices.Values(nodes)), namesPerLine) {
			d.note("%s: %s", what, strings.Join(line, ", "))
		}
	}
	list("Already told to reboot, and may do so at any moment", committed)
	list("Rebooted, and returning to service", rebooted)
	list("Lent to a MaintenanceRequest, whose work goes on", borrowed)
	list("Given back after maintenance, and returning to service", returned)
	list("Failed, and left as it is", failed)
	list("Drain aborted, returning to service without a reboot", aborted)
	list("Still draining, since the scheduler has not answered", unanswered)
	if len(unanswered) > 0 {
		d.needsAttention(`The scheduler aborts those drains when it sees the change, unless it had just told the node to reboot. Run "refit doctor" to check that it is running.`)
	}
	return d
}

// namesPerLine keeps a line of the longest node names within the length at which package term cuts text off.
const namesPerLine = 12
