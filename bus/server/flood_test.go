package server

import (
	"errors"
	"strings"
	"testing"

	"github.com/refit-operator/refit/bus"
)

const rejections = "refit_bus_rejected_messages_total"

func TestAFloodIsCutOffAndCrowdsOutNoOtherNode(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		quiet := f.client(bus.RoleAgent, n2)
		check(t, quiet.PublishEvent(bus.Topic{Node: n2}, bus.Event{Reason: "Quiet"}))
		for kind, body := range map[bus.Kind]string{bus.KindEvent: `{"reason":"Loud"}`, bus.KindState: `{"bootID":"loud"}`} {
			// One node for each, as the backlog of the first flood would disconnect the second.
			node := bus.Node{UID: "uid-" + string(kind), Name: "loud"}
			flooder := f.raw(bus.RoleAgent, node)
			eventually(t, "the flooder is disconnected", func() bool {
				for range floodKiB / 4 {
					_ = flooder.Publish(subject(kind, "", node), []byte(body)) // It fails once the bus has hung up.
				}
				return flooder.IsClosed()
			})
		}
		if dropped := f.metric(rejections, rejectedRate); dropped < floodKiB {
			t.Errorf("only %v messages were dropped", dropped)
		}
		check(t, errors.Join(quiet.PublishEvent(bus.Topic{Node: n2}, bus.Event{Reason: "Last"}), quiet.PublishState(bus.State{BootID: "quiet"})))
		eventually(t, "the quiet state is stored", func() bool { return f.stored(bus.KindState) == 2 })
		events, heard := f.client(bus.RoleStatusWriter, n1).events(t), map[string]int{}
		for heard["Last"] == 0 {
			heard[next(t, events).Reason]++
		}
		if heard["Quiet"] != 1 || heard["Loud"] < eventBurst || heard["Loud"] > 2*eventBurst {
			t.Errorf("the status writer heard %v", heard)
		}
		expect(t, "the quiet agent's connections", quiet.Session().Serial, 1)
	})
}

func TestOneNodeKeepsOnlyItsNewestConnections(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		other := f.raw(bus.RoleAgent, n2)
		var clients []rawClient
		for range 3 * connectionsPerNode {
			clients = append(clients, f.raw(bus.RoleAgent, n1))
		}
		for _, old := range clients[:2*connectionsPerNode] {
			eventually(t, "an old connection is closed", old.IsClosed)
		}
		for _, kept := range append(clients[2*connectionsPerNode:], other) {
			check(t, kept.Flush())
		}
	})
}

func TestAnAgentsEventIsStoredOnlyIfSmallAndInItsOwnName(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		agent, seen := f.raw(bus.RoleAgent, n1), f.tail()
		const honest = `{"reason":"Staged","source":"agent"}`
		for _, body := range []string{`{"reason":"Verified","source":"scheduler"}`, `{"reason":"Verified","SOURCE":"verifier"}`, strings.Repeat(" ", 4<<10) + honest, honest} {
			check(t, agent.Publish(subject(bus.KindEvent, "", n1), []byte(body)))
		}
		expect(t, "the first event", string(next(t, seen).Data), honest)
		expect(t, "in another's name", f.metric(rejections, rejectedSource), 2)
		expect(t, "too large", f.metric(rejections, rejectedSize), 1)
	})
}
