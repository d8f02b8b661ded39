// Package access decides who may use the bus, and for what. It reads the cluster's signing keys, and
// creates TokenReviews. It does not depend on the embedded server, so that any NATS server can be
// given the same rules.
package access

import (
	"time"

	"github.com/refit-operator/refit/bus"
)

// Identity is the proven bearer of a token.
type Identity struct {
	Role bus.Role
	// Node is set for agents only.
	Node bus.Node
	// Expires is when the bearer must be disconnected.
	Expires time.Time
}

// Permissions list the subjects that a client may use. All others are refused.
type Permissions struct {
	Publish   []string
	Subscribe []string
}

const api = "$JS.API."

// Permissions returns the least that the identity needs.
//
// NATS does not check reply subjects or the bodies of requests against these.
// The bus's relay does that for agents, and its viewer filter for viewers.
func (id Identity) Permissions() Permissions {
	role := id.Role
	// Every service learns the streams' age and the bus's clock from this.
	publish := []string{api + "STREAM.INFO." + bus.KindState.Stream()}
	subscribe := []string{role.InboxPrefix() + ".>"}
	switch role {
	case bus.RoleAgent:
		own := func(kind bus.Kind) string { return bus.Subject{Kind: kind, Topic: bus.Topic{Node: id.Node}}.String() }
		return Permissions{
			Publish:   []string{own(bus.KindState), own(bus.KindEvent)},
			Subscribe: []string{own(bus.KindCommand)},
		}
	case bus.RoleViewer:
		return Permissions{Publish: viewerRequests(), Subscribe: []string{bus.Prefix + ".>", role.InboxPrefix() + ".>"}}
	case bus.RoleScheduler:
		for _, kind := range []bus.Kind{bus.KindCommand, bus.KindTask, bus.KindView, bus.KindEvent} {
			publish = append(publish, kind.Wildcard())
		}
		for _, kind := range []bus.Kind{bus.KindState, bus.KindResult} {
			publish = append(publish, api+"CONSUMER.CREATE."+kind.Stream()+".*", api+"CONSUMER.MSG.NEXT."+kind.Stream()+".*")
		}
	case bus.RoleDrainer, bus.RoleVerifier, bus.RoleIntegrator:
		publish = append(publish, bus.KindEvent.Wildcard())
		publish = append(publish, durable(bus.KindTask, role.Durable())...)
		for _, step := range role.Steps() {
			publish = append(publish, bus.KindResult.StepWildcard(step))
			subscribe = append(subscribe, bus.KindResult.StepWildcard(step))
		}
	case bus.RoleStatusWriter:
		publish = append(publish, durable(bus.KindView, role.Durable())...)
		publish = append(publish, durable(bus.KindEvent, role.Durable())...)
		publish = append(publish, durable(bus.KindEvent, bus.NoticesDurable)...)
	}
	return Permissions{Publish: publish, Subscribe: subscribe}
}

// durable lists what it takes to read from, but not change, a shared consumer.
func durable(kind bus.Kind, name string) []string {
	consumer := kind.Stream() + "." + name
	return []string{api + "CONSUMER.INFO." + consumer, api + "CONSUMER.MSG.NEXT." + consumer, "$JS.ACK." + consumer + ".>"}
}

func viewerRequests() []string {
	requests := []string{
		api + "INFO", api + "STREAM.NAMES", api + "STREAM.LIST", api + "STREAM.INFO.*", api + "STREAM.MSG.GET.*",
		api + "DIRECT.GET.>", api + "CONSUMER.NAMES.*", api + "CONSUMER.LIST.*", api + "CONSUMER.INFO.*.*",
	}
	// TASKS is left out: to consume from a work queue is to take its work.
	for _, kind := range []bus.Kind{bus.KindState, bus.KindCommand, bus.KindResult, bus.KindView, bus.KindEvent} {
		stream := kind.Stream()
		requests = append(requests,
			api+"CONSUMER.CREATE."+stream, api+"CONSUMER.CREATE."+stream+".>",
			api+"CONSUMER.MSG.NEXT."+stream+".*", api+"CONSUMER.DELETE."+stream+".*",
			"$JS.ACK."+stream+".>", "$JS.FC."+stream+".>")
	}
	return requests
}
