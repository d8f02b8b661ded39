package planner

import (
	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These keep the ledger under etcd's limit of 1.5 MiB.
const (
	maxGrants     = 500
	maxGrantBytes = 700_000
	maxWatched    = 200
	maxRebooted   = 100
	maxBars       = 100
	maxBackoffs   = 500
	// maxMessageBytes is for one message, and maxAllMessageBytes for those of all grants and back-offs.
	maxMessageBytes    = 400
	maxAllMessageBytes = 100_000
	// maxHaltBytes is for the cause of a halt, which has the evidence.
	maxHaltBytes = 700
	maxObstacles = 100
)

// ledgerSize is how full the ledger is.
type ledgerSize struct{ grants, bytes int }

func (l ledgerSize) full() bool { return l.grants >= maxGrants || l.bytes >= maxGrantBytes }

// sizeOf estimates a grant's JSON at its largest, without messages.
func sizeOf(g *v1.Grant) int {
	const fixed, perEntry = 680, 45
	size := fixed + len(g.Node) + len(g.Policy) + len(g.Group)
	for _, w := range g.Workloads {
		size += perEntry + len(w.Name) + len(w.Revision)
	}
	for _, ds := range g.DaemonSets {
		size += perEntry + len(ds.Name) + len(ds.Revision)
	}
	for _, pod := range g.StaticPods {
		size += perEntry + len(pod.Name)
	}
	for _, label := range g.Labels {
		size += perEntry + len(label.Key) + length(label.Before) + length(label.During) + length(label.After)
	}
	if g.Request != nil {
		size += 2*perEntry + len(g.Request.Name)
	}
	return size + sizeOfHooks(g.Hooks)
}

func sizeOfHooks(hooks []v1.HookRun) (size int) {
	const fixed = 200
	for _, h := range hooks {
		size += fixed + len(h.Name)
		if h.Job != nil {
			size += len(h.Job.Namespace) + len(h.Job.CronJob)
		}
		if h.HTTP != nil {
			size += len(h.HTTP.URL) + len(h.HTTP.Credentials) + len(h.HTTP.Proxy)
		}
	}
	return size
}

func length(text *string) int {
	if text == nil {
		return 0
	}
	return len(*text)
}

// shortened cuts a cause to the size that the ledger allows.
func shortened(cause v1.Cause) *v1.Cause {
	cause.Message = bus.CleanText(cause.Message, maxMessageBytes)
	return &cause
}

// shrink shortens messages and forgets obstacles when hundreds of nodes have one. Neither decides whether a node may reboot.
func shrink(ledger *v1.UpdateLedgerSpec) {
	var causes []*v1.Cause
	var obstacles []**v1.Obstacle
	for i := range ledger.Grants {
		g := &ledger.Grants[i]
		for _, cause := range []*v1.Cause{g.Undo, g.Failure} {
			if cause != nil {
				causes = append(causes, cause)
			}
		}
		obstacles = append(obstacles, &g.Obstacle)
	}
	for i := range ledger.Backoffs {
		causes, obstacles = append(causes, &ledger.Backoffs[i].Cause), append(obstacles, &ledger.Backoffs[i].Obstacle)
	}
	if each := maxAllMessageBytes / max(1, len(causes)); each < maxMessageBytes {
		for _, cause := range causes {
			cause.Message = bus.CleanText(cause.Message, each)
		}
	}
	kept := 0
	for _, obstacle := range obstacles {
		if *obstacle != nil {
			if kept++; kept > maxObstacles {
				*obstacle = nil
			}
		}
	}
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
