package control

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	pollRebootsEvery = 500 * time.Millisecond
	// readRebootsWithin is for an API server that goes down with one of the nodes.
	readRebootsWithin = 30 * time.Second
)

// awaitedReboots has, for each node that has yet to come back, the IDs of the attempts that came before its reboot.
type awaitedReboots map[string][]string

func awaitReboots(before Facts) awaitedReboots {
	awaited := awaitedReboots{}
	for i := range before.Nodes {
		node := &before.Nodes[i]
		earlier := each(node.Status.History, func(a v1.Attempt) string { return a.Grant })
		if grant, granted := before.grant(node.Name); granted && (before.rebootPending(node) || !before.aboutToReboot(node)) {
			earlier = append(earlier, grant.ID)
		}
		awaited[node.Name] = earlier
	}
	return awaited
}

// check forgets the nodes whose outcome is known, and says what it is. A failed node ends the wait, since it halts its policy.
func (awaited awaitedReboots) check(f Facts) (d Decision) {
	failed := false
	for i := range f.Nodes {
		node := &f.Nodes[i]
		earlier, open := awaited[node.Name]
		grant, granted := f.grant(node.Name)
		// The status may be behind the ledger, so no attempt yet means no outcome yet.
		attempt, attempted := find(node.Status.History, func(a v1.Attempt) bool {
			return !slices.Contains(earlier, a.Grant) && !unplanned(a) && a.Request == ""
		})
		switch {
		case !open:
			continue
		case grant.Failure != nil:
			failed = true
			d.needsAttention(`Node %s has failed with %s: %s. "refit why %[1]s" says what to do.`, node.Name, grant.Failure.Reason, grant.Failure.Message)
		case granted, f.rebootPending(node):
			continue
		case attempted && attempt.Rebooted:
			d.note("Node %s has rebooted: %s.", node.Name, attempt.Message)
		case attempted:
			d.needsAttention("Node %s was not rebooted, and its request is used up. Its attempt ended with %s: %s.", node.Name, attempt.Reason, attempt.Message)
		case node.Spec.Reboot == "" && !node.Status.Phase.HoldsSlot():
			d.needsAttention("Node %s was not rebooted, since its request was withdrawn.", node.Name)
		default:
			continue
		}
		delete(awaited, node.Name)
	}
	if failed && len(awaited) > 0 {
		d.note("No longer waiting for %s. Their requests stand.", text.List(awaited.nodes()))
		clear(awaited)
	}
	return d
}

func unplanned(a v1.Attempt) bool { return strings.HasPrefix(a.Grant, v1.UnplannedPrefix) }

func (awaited awaitedReboots) nodes() []string { return slices.Sorted(maps.Keys(awaited)) }

// timedOut says where each node stands, by the last facts that could be read.
func (awaited awaitedReboots) timedOut(f Facts, timeout time.Duration) (d Decision) {
	d.needsAttention("Stopped waiting after %s. The requests stand, and reboots that have begun go on.", text.Duration(timeout))
	for _, node := range f.Nodes {
		if _, open := awaited[node.Name]; open {
			d.note("Node %s is %s with %s: %s.", node.Name, node.Status.Phase, node.Status.Reason, node.Status.Message)
		}
	}
	return d
}

// WaitForReboots reports on the nodes for which Reboot has decided on these facts, until each is back in service or cannot be.
func WaitForReboots(ctx context.Context, client *kubeclient.Client, before Facts, timeout time.Duration, report func(Decision)) error {
	awaited, last := awaitReboots(before), before
	for deadline := time.Now().Add(timeout); ; {
		began := time.Now()
		f, err := readReboots(ctx, client, awaited.nodes(), min(readRebootsWithin, max(time.Until(deadline), time.Second)))
		if err == nil {
			last = f
			report(awaited.check(f))
		}
		if len(awaited) == 0 {
			return nil
		}
		if !time.Now().Before(deadline) {
			d := awaited.timedOut(last, timeout)
			if err != nil {
				d.note("That may be out of date, since the last read failed: %v.", kubeclient.Explain(err))
			}
			report(d)
			return nil
		}
		// A large cluster is asked less often.
		const restPerRead = 5
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(pollRebootsEvery, restPerRead*time.Since(began)), time.Until(deadline))):
		}
	}
}

func readReboots(ctx context.Context, client *kubeclient.Client, nodes []string, within time.Duration) (f Facts, err error) {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	if f.Ledger, err = readLedger(ctx, client); err == nil {
		f.Nodes, err = Nodes(ctx, client, nodes)
	}
	return f, err
}
