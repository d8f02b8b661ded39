package scheduler

import (
	"cmp"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// keptBoots covers an agent that is ahead of its Node's status, and a late state from before.
	keptBoots = 3
	// An open gate is believed briefly. A closed one is shown until the verifier has had time to repeat it.
	gateOpenFor   = 10 * time.Second
	gateClosedFor = time.Minute
	// unhealthyFor is how long a verifier's finding that a node is not yet healthy counts, from when its task was
	// sent. It outlasts two repeats. An older finding is from a verifier that has stopped, and must not bar a release.
	unhealthyFor = 2*longestRepeat + 5*time.Second
	// forgetAfter drops the states that a deleted node's agent sent before its login expired.
	forgetAfter = time.Hour
)

// Inbox holds the latest state of each agent, and the latest results of the workers.
type Inbox struct {
	now     func() time.Time
	changed func()
	log     *slog.Logger

	mu      sync.Mutex
	agents  map[types.UID][]planner.Agent
	results map[resultKey]heardResult
	// offered is the last list of versions that an agent named.
	offered []string
	// byTicket has the results of gates and of the integrator, some of which are about no node. It is keyed
	// by correlation ID, so that a late answer to an old question hides no newer one.
	byTicket map[bus.Ticket]heardResult
	// lists has the update lists of hosts with packages. A standby asks for none, and so keeps none.
	lists patchset.Collector
	// pruned is when old entries were last dropped.
	pruned time.Time
}

type heardResult struct {
	bus.Result
	// asked is when the task that it answers was sent.
	asked, heard time.Time
}

type resultKey struct {
	node types.UID
	step bus.Step
}

// newInbox returns an Inbox that calls changed whenever what it holds has changed.
func newInbox(now func() time.Time, changed func()) *Inbox {
	return &Inbox{now: now, changed: changed, log: slog.Default(), agents: map[types.UID][]planner.Agent{}, results: map[resultKey]heardResult{}, byTicket: map[bus.Ticket]heardResult{}}
}

// PutState takes a state that the bus stored at the time heard.
func (b *Inbox) PutState(node bus.Node, state bus.State, heard time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pruneIfDue()
	// Most hosts are offered the same, and a reconcile compares one list faster than thousands.
	if slices.Equal(state.Check.Offered, b.offered) && len(b.offered) > 0 {
		state.Check.Offered = b.offered
	} else if len(state.Check.Offered) > 0 {
		b.offered = state.Check.Offered
	}
	if state.Packages != nil && state.Packages.Page != nil {
		state.Packages = b.takePage(patchset.Source{Node: node, BootID: state.BootID}, *state.Packages)
	}
	uid := types.UID(node.UID)
	boots, changed := withState(b.agents[uid], planner.Agent{State: state, Heard: heard})
	b.agents[uid] = boots
	if changed {
		b.changed()
	}
}

// takePage returns the report without its page, which is too large to keep for each node.
func (b *Inbox) takePage(from patchset.Source, report bus.Packages) *bus.Packages {
	changed, err := b.lists.Put(from, report.Digest, report.Page, b.now())
	if err != nil {
		b.log.Warn("cannot use a host's list of updates", "node", from.Node.Name, "error", err)
	}
	if report.Page = nil; changed {
		b.changed()
	}
	return &report
}

func (b *Inbox) knownLists() map[string]*patchset.List {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lists.Lists()
}

// listCommands asks for the next pages of the wanted lists, and says when to ask again.
func (b *Inbox) listCommands(wanted []patchset.Wanted) (commands []planner.Command, again time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	requests, again := b.lists.Requests(wanted, b.now())
	for _, r := range requests {
		commands = append(commands, planner.Command{Node: r.Node, Command: bus.Command{Action: bus.ActionList, NodeUID: r.Node.UID, BootID: r.BootID, Page: r.Page}})
	}
	return commands, again
}

// withState returns a new list, since a reconcile may be reading the old one. Within
// a boot, states are ordered by uptime alone. A heartbeat alone is no change.
func withState(boots []planner.Agent, next planner.Agent) (_ []planner.Agent, changed bool) {
	i := slices.IndexFunc(boots, func(a planner.Agent) bool { return a.BootID == next.BootID })
	if i < 0 {
		return append([]planner.Agent{next}, boots[:min(len(boots), keptBoots-1)]...), true
	}
	last := boots[i]
	if next.Uptime < last.Uptime {
		return boots, false
	}
	boots = slices.Clone(boots)
	boots[i] = next
	last.Uptime, last.Nonce = next.Uptime, next.Nonce
	return boots, !reflect.DeepEqual(last.State, next.State) || next.Heard.Sub(last.Heard) > 2*bus.HeartbeatInterval
}

// PutResult takes a worker's result.
func (b *Inbox) PutResult(node bus.Node, result bus.Result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pruneIfDue()
	latest := heardResult{Result: result, asked: cmp.Or(result.TaskSent, b.now()), heard: b.now()}
	latest.TaskSent = time.Time{} // The same answer to a repeat is no change.
	if result.Step == bus.StepGate || slices.Contains(bus.IntegratorSteps, result.Step) {
		changed := result.Step == bus.StepGate || b.byTicket[result.Ticket].Result != latest.Result
		if b.byTicket[result.Ticket] = latest; changed {
			b.changed()
		}
		return
	}
	key := resultKey{types.UID(node.UID), result.Step}
	changed := b.results[key].Result != latest.Result
	if b.results[key] = latest; changed {
		b.changed()
	}
}

// pruneIfDue bounds the inbox of a standby, which takes no snapshots.
func (b *Inbox) pruneIfDue() {
	if now := b.now(); now.Sub(b.pruned) > gateClosedFor {
		b.prune(now)
	}
}

// prune may drop a result that still counts. Its task is then asked again.
func (b *Inbox) prune(now time.Time) {
	b.pruned = now
	maps.DeleteFunc(b.agents, func(_ types.UID, boots []planner.Agent) bool {
		return !slices.ContainsFunc(boots, func(a planner.Agent) bool { return now.Sub(a.Heard) < forgetAfter })
	})
	maps.DeleteFunc(b.results, func(key resultKey, result heardResult) bool {
		outdated := key.step == bus.StepVerify && result.Outcome == bus.OutcomeWaiting &&
			planner.Unhealthy(v1.Reason(result.Reason)) && now.Sub(result.asked) > unhealthyFor
		return outdated || now.Sub(result.heard) > forgetAfter && b.agents[key.node] == nil
	})
	maps.DeleteFunc(b.byTicket, func(ticket bus.Ticket, result heardResult) bool {
		age := now.Sub(result.heard)
		return age > gateClosedFor || age > gateOpenFor && ticket.Step == bus.StepGate && result.Outcome == bus.OutcomeDone
	})
}

// forget drops the states and results of a deleted Node.
func (b *Inbox) forget(node types.UID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.agents, node)
	for _, step := range slices.Concat(bus.DrainerSteps, bus.VerifierSteps) {
		delete(b.results, resultKey{node, step})
	}
}

// snapshot returns all states, and the results that still count.
func (b *Inbox) snapshot(now time.Time, ledger *v1.UpdateLedgerSpec) (map[types.UID][]planner.Agent, map[bus.Ticket]bus.Result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.prune(now)
	results := map[bus.Ticket]bus.Result{}
	for ticket, result := range b.byTicket {
		results[ticket] = result.Result
	}
	if ledger != nil {
		steps := slices.Concat(bus.DrainerSteps, bus.VerifierSteps)
		for _, g := range ledger.Grants {
			for _, step := range steps {
				if result, ok := b.results[resultKey{g.NodeUID, step}]; ok {
					results[result.Ticket] = result.Result
				}
			}
		}
	}
	return maps.Clone(b.agents), results
}
