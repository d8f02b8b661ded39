package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// objectLimit is the largest request that etcd takes by default.
const objectLimit = 1536 << 10

// patchRun plays the scheduler's loop around the real planner, list collector and encoders.
type patchRun struct {
	*patchFleet
	lists patchset.Collector
	// largest has each kind of message and object.
	largest map[string]sizeSeen
	plans   []time.Duration
	err     error
}

type sizeSeen struct{ bytes, limit int }

func patchSets(ctx context.Context, b *bench) error {
	r := &patchRun{patchFleet: newPatchFleet(b.nodes), largest: map[string]sizeSeen{}}
	b.say("reading the lists of %d hosts", b.nodes)
	before := heapInUse()
	if err := r.runUntil(ctx, func(d planner.Decision) bool { return len(d.NewSets) > 0 }); err != nil {
		return err
	}
	lists, memory := len(r.in.Lists), heapInUse()-before
	b.say("rolling out the set")
	if err := r.runUntil(ctx, func(d planner.Decision) bool { return int(d.Policies[0].Status.Nodes.UpToDate) == b.nodes }); err != nil {
		return err
	}
	slices.Sort(r.plans)
	b.record(
		figure{measure: "different lists", got: float64(lists)},
		figure{measure: "packages in the set", got: float64(len(r.in.PatchSets[0].Spec.Packages)), target: bus.MaxPackages},
		figure{measure: "heap for the lists, the set and the statuses", unit: "MiB", got: mebibytes(memory)},
		figure{measure: "one decision, median", unit: "ms", got: float64(r.plans[len(r.plans)/2].Milliseconds())},
		figure{measure: "one decision, slowest", unit: "ms", got: float64(r.plans[len(r.plans)-1].Milliseconds())},
	)
	var tooLarge []error
	for _, kind := range slices.Sorted(maps.Keys(r.largest)) {
		s := r.largest[kind]
		b.record(figure{measure: "largest " + kind, unit: "KiB", got: float64(s.bytes) / 1024, target: float64(s.limit) / 1024})
		if s.bytes > s.limit {
			tooLarge = append(tooLarge, fmt.Errorf("a %s has %d bytes, and the limit is %d", kind, s.bytes, s.limit))
		}
	}
	return errors.Join(tooLarge...)
}

func heapInUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (r *patchRun) runUntil(ctx context.Context, done func(planner.Decision) bool) error {
	const mostRounds = 2000
	for range mostRounds {
		if decision := r.round(); done(decision) || r.err != nil || ctx.Err() != nil {
			return cmp.Or(r.err, ctx.Err())
		}
	}
	return fmt.Errorf("the fleet is stuck after %d decisions: %s", mostRounds, r.in.NodeUpdates[0].Status.Message)
}

// round is one decision, and everyone's answer to it.
func (r *patchRun) round() planner.Decision {
	in := &r.in
	in.Now, in.Lists = in.Now.Add(time.Second), r.lists.Lists()
	for _, boots := range in.Agents {
		boots[0].Heard = in.Now
	}
	began := time.Now()
	decision := planner.Plan(*in)
	r.plans = append(r.plans, time.Since(began))
	for group, catalog := range decision.Catalogs {
		if catalog != in.Catalogs[group] {
			r.store("UpdateCatalog", v1.UpdateCatalog{Spec: catalog.Stored()})
		}
	}
	in.Ledger, in.Catalogs = &decision.Ledger, decision.Catalogs
	r.store("UpdateLedger", v1.UpdateLedger{Spec: decision.Ledger})

	for _, set := range decision.NewSets {
		set.CreationTimestamp, in.PatchSets = metav1.NewTime(in.Now), append(in.PatchSets, set.PatchSet)
		r.store("PatchSet", set.PatchSet)
		decision.Events = append(decision.Events, set.Events...)
	}
	requests, _ := r.lists.Requests(decision.WantedLists, in.Now)
	for _, request := range requests {
		r.answerList(request)
	}
	for _, c := range decision.Commands {
		send(r, bus.Subject{Kind: bus.KindCommand, Topic: bus.Topic{Node: c.Node}}, c.Command)
		send(r, bus.Subject{Kind: bus.KindState, Topic: bus.Topic{Node: c.Node}}, r.obey(c))
	}
	for _, t := range decision.Tasks {
		send(r, bus.Subject{Kind: bus.KindTask, Step: t.Step, Topic: bus.Topic{Node: t.Node}}, t.Task)
		send(r, bus.Subject{Kind: bus.KindResult, Step: t.Step, Topic: bus.Topic{Node: t.Node}}, r.perform(t))
	}
	for _, e := range decision.Events {
		send(r, bus.Subject{Kind: bus.KindEvent, Topic: e.About}, e.Event)
	}
	r.answerLiveChecks(decision.LiveChecks)
	r.show(decision)
	return decision
}

func (r *patchRun) answerList(request patchset.Request) {
	host := r.hosts[types.UID(request.Node.UID)]
	state, pages := host.agent.State, host.list.Pages()
	state.Packages = new(*state.Packages)
	state.Packages.Page = &bus.ListPage{Number: request.Page, Of: len(pages), Part: pages[request.Page]}
	// The collector gets its own copy, as it does from the bus.
	var received bus.State
	r.fail(json.Unmarshal(send(r, bus.Subject{Kind: bus.KindState, Topic: bus.Topic{Node: request.Node}}, state), &received))
	if r.err == nil {
		_, err := r.lists.Put(request.Source, received.Packages.Digest, received.Packages.Page, r.in.Now)
		r.fail(err)
	}
}

func (r *patchRun) show(decision planner.Decision) {
	for _, view := range decision.Nodes {
		update := r.hosts[types.UID(view.Node.UID)].update
		if view.Finished != nil {
			update.Status.History = append(update.Status.History, *view.Finished)
		} else if update.Status.NodeFacts == view.NodeFacts {
			continue
		}
		update.Status.NodeFacts = view.NodeFacts
		send(r, bus.Subject{Kind: bus.KindView, Topic: bus.Topic{Node: view.Node}}, bus.View[v1.NodeUpdateStatus]{Status: update.Status})
		r.store("NodeUpdate", update)
	}
	view := decision.Policies[0]
	send(r, bus.Subject{Kind: bus.KindView, Topic: bus.Topic{Policy: view.Name}}, bus.View[v1.UpdatePolicyStatus]{Status: view.Status})
}

// send fails the run for a message that a client would refuse to publish.
func send[T bus.Message[T]](r *patchRun, subject bus.Subject, message T) []byte {
	data, err := bus.Encode(subject, message)
	if err != nil {
		r.fail(fmt.Errorf("cannot encode a %s: %w", subject.Kind, err))
	}
	r.note(string(subject.Kind)+" message", len(data), subject.Kind.SizeLimit())
	return data
}

func (r *patchRun) store(kind string, object any) {
	data, err := json.Marshal(object)
	r.fail(err)
	r.note(kind, len(data), objectLimit)
}

func (r *patchRun) note(kind string, bytes, limit int) {
	r.largest[kind] = sizeSeen{max(r.largest[kind].bytes, bytes), limit}
}

func (r *patchRun) fail(err error) { r.err = cmp.Or(r.err, err) }
