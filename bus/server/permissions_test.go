package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/refit-operator/refit/bus"
)

// permitted reports whether the server let use go by without a complaint.
func (f *fixture) permitted(role bus.Role, use func(rawClient) error) bool {
	client := f.raw(role, n1)
	defer client.Close()
	check(f.t, errors.Join(use(client), client.Flush()))
	return !errors.Is(client.LastError(), nats.ErrPermissionViolation)
}

func TestEachRoleMayUseOnlyItsOwnSubjects(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		type roles = []bus.Role
		const agent, scheduler, drainer, verifier, writer, viewer = bus.RoleAgent, bus.RoleScheduler, bus.RoleDrainer, bus.RoleVerifier, bus.RoleStatusWriter, bus.RoleViewer
		for to, allowed := range map[string]roles{
			subject(bus.KindState, "", n1):                    {agent},
			subject(bus.KindState, "", n2):                    {},
			subject(bus.KindState, "", n1) + ".longer":        {},
			subject(bus.KindEvent, "", n1):                    {agent, scheduler, drainer, verifier, bus.RoleIntegrator},
			subject(bus.KindEvent, "", n2):                    {scheduler, drainer, verifier, bus.RoleIntegrator},
			"refit.v1.event.policy.p":                         {scheduler, drainer, verifier, bus.RoleIntegrator},
			subject(bus.KindCommand, "", n1):                  {scheduler},
			subject(bus.KindView, "", n1):                     {scheduler},
			subject(bus.KindTask, bus.StepDrain, n2):          {scheduler},
			subject(bus.KindResult, bus.StepDrain, n1):        {drainer},
			subject(bus.KindResult, bus.StepVerify, n1):       {verifier},
			subject(bus.KindResult, bus.StepHook, n1):         {bus.RoleIntegrator},
			"$JS.API.CONSUMER.MSG.NEXT.TASKS.integrator":      {bus.RoleIntegrator},
			"$JS.API.CONSUMER.MSG.NEXT.TASKS.drainer":         {drainer},
			"$JS.ACK.TASKS.verifier.1.1.1.1.0":                {verifier},
			"$JS.API.CONSUMER.INFO.VIEWS.status-writer":       {writer, viewer},
			"$JS.API.CONSUMER.CREATE.STATE.x":                 {scheduler, viewer},
			"$JS.API.CONSUMER.CREATE.TASKS.x":                 {},
			"$JS.API.CONSUMER.DELETE.TASKS.drainer":           {},
			"$JS.API.CONSUMER.PAUSE.VIEWS.status-writer":      {},
			"$JS.API.CONSUMER.RESET.VIEWS.status-writer":      {},
			"$JS.API.CONSUMER.DURABLE.CREATE.EVENTS.whatever": {},
			"$JS.API.STREAM.CREATE.NEW":                       {},
			"$JS.API.STREAM.UPDATE.STATE":                     {},
			"$JS.API.STREAM.PURGE.EVENTS":                     {},
			"$JS.API.STREAM.DELETE.EVENTS":                    {},
			"$JS.API.STREAM.MSG.DELETE.EVENTS":                {},
			"$SYS.REQ.SERVER.PING.CONNZ":                      {},
			vettedPrefix + "API.INFO":                         {},
			"_REFIT_INBOX.scheduler.x":                        {},
			"_INBOX.x":                                        {},
		} {
			for _, role := range bus.Roles {
				got := f.permitted(role, func(c rawClient) error { return c.Publish(to, nil) })
				expect(t, fmt.Sprintf("%s may publish %s", role, to), got, slices.Contains(allowed, role))
			}
		}
		for to, allowed := range map[string]roles{
			subject(bus.KindCommand, "", n1): {agent, viewer},
			subject(bus.KindCommand, "", n2): {viewer},
			subject(bus.KindState, "", n2):   {viewer},
			"refit.v1.result.drain.>":        {drainer, viewer},
			"refit.v1.result.verify.>":       {verifier, viewer},
			"refit.v1.cmd.>":                 {viewer},
			"_REFIT_INBOX.drainer.>":         {drainer},
			"_INBOX.>":                       {viewer},
			"$JS.>":                          {},
			">":                              {},
		} {
			for _, role := range bus.Roles {
				got := f.permitted(role, func(c rawClient) error { _, err := c.SubscribeSync(to); return err })
				expect(t, fmt.Sprintf("%s may read %s", role, to), got, slices.Contains(allowed, role))
			}
		}
	})
}

// protectedSubjects are where a forged message could do harm.
var protectedSubjects = []string{
	subject(bus.KindCommand, "", n2), subject(bus.KindState, "", n2), subject(bus.KindEvent, "", n2),
	subject(bus.KindTask, bus.StepDrain, n2), subject(bus.KindResult, bus.StepDrain, n2), subject(bus.KindView, "", n2),
}

func TestAnAgentCannotReachAnotherNodeByReplySubjectOrHeader(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		victim, rogue := f.raw(bus.RoleAgent, n2), f.raw(bus.RoleAgent, n1)
		commands, err := victim.SubscribeSync(subject(bus.KindCommand, "", n2))
		check(t, err)
		fromVictim := func(kind bus.Kind, body string) {
			check(t, victim.PublishMsg(&nats.Msg{Subject: subject(kind, "", n2), Data: []byte(body), Header: nats.Header{"Nats-Msg-Id": {"shared"}}}))
		}
		fromVictim(bus.KindState, `{"bootID":"victim"}`)
		eventually(t, "the victim's state is stored", func() bool { return f.stored(bus.KindState) == 1 })

		seen, sent := f.tail(), 0
		for _, own := range []string{subject(bus.KindState, "", n1), subject(bus.KindEvent, "", n1)} {
			for _, target := range protectedSubjects {
				for _, header := range []nats.Header{
					nil,
					{"Nats-Msg-Id": {"shared"}},
					{"Nats-Rollup": {"all"}},
					{"Nats-Expected-Stream": {"OTHER"}},
					{"Nats-Expected-Last-Subject-Sequence": {"9"}, "Nats-Expected-Last-Subject-Sequence-Subject": {target}},
					{"Nats-Schedule": {"@every 1s"}, "Nats-Schedule-Target": {target}},
					{"Nats-Batch-Id": {"b"}, "Nats-Batch-Sequence": {"1"}},
					{"Nats-Subject": {target}, "Nats-TTL": {"1s"}},
				} {
					check(t, rogue.PublishMsg(&nats.Msg{Subject: own, Reply: target, Header: header, Data: []byte(`{"bootID":"rogue"}`)}))
					sent++
				}
				check(t, rogue.PublishMsg(&nats.Msg{Subject: own, Header: nats.Header{"Nats-Trace-Dest": {target}}}))
				if err := next(t, rogue.errors); !errors.Is(err, nats.ErrPermissionViolation) {
					t.Errorf("tracing to %s gave %v", target, err)
				}
			}
		}
		for range sent {
			if msg := next(t, seen); !strings.HasSuffix(msg.Subject, n1.Name) || msg.Reply != "" || len(msg.Header) > 0 {
				t.Fatalf("the streams were sent %s with reply %q and headers %v", msg.Subject, msg.Reply, msg.Header)
			}
		}
		fromVictim(bus.KindEvent, `{"reason":"Heard"}`)
		expect(t, "the next message", next(t, seen).Subject, subject(bus.KindEvent, "", n2))
		expect(t, "the victim's event", next(t, f.client(bus.RoleStatusWriter, n1).events(t)).Reason, "Heard")
		states := f.client(bus.RoleScheduler, n1).states(t)
		expect(t, "the victim's state", next(t, states).BootID, "victim")
		expect(t, "the rogue's own state", next(t, states).Node, n1)
		for _, kind := range []bus.Kind{bus.KindCommand, bus.KindTask, bus.KindResult, bus.KindView} {
			expect(t, "messages in "+kind.Stream(), f.stored(kind), 0)
		}
		check(t, victim.Flush())
		pending, _, err := commands.Pending()
		check(t, err)
		expect(t, "commands to the victim", pending, 0)
	})
}

func TestAViewerReadsStreamsWithAStockClient(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		check(t, f.client(bus.RoleAgent, n1).PublishEvent(bus.Topic{Node: n1}, bus.Event{Reason: "Staged"}))
		eventually(t, "the event is stored", func() bool { return f.stored(bus.KindEvent) == 1 })
		want, viewer := subject(bus.KindEvent, "", n1), f.raw(bus.RoleViewer, bus.Node{})

		js, err := jetstream.New(viewer.Conn)
		check(t, err)
		stream, err := js.Stream(t.Context(), "EVENTS")
		check(t, err)
		stored, err := stream.GetLastMsgForSubject(t.Context(), want)
		check(t, err)
		expect(t, "by get", stored.Subject, want)

		consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "mine"})
		check(t, err)
		expect(t, "idle limit", consumer.CachedInfo().Config.InactiveThreshold, maxViewerIdle)
		// In a cluster, the answer that the consumer exists can overtake its subscription, and a pull is then lost.
		var pulled jetstream.Msg
		eventually(t, "a pull is answered", func() bool {
			pulled, err = consumer.Next(jetstream.FetchMaxWait(time.Second))
			return !errors.Is(err, nats.ErrTimeout)
		})
		check(t, err)
		expect(t, "by pull", pulled.Subject(), want)
		check(t, errors.Join(pulled.DoubleAck(t.Context()), stream.DeleteConsumer(t.Context(), "mine")))

		legacy, err := viewer.JetStream()
		check(t, err)
		subscription, err := legacy.SubscribeSync("refit.v1.event.>", nats.OrderedConsumer())
		check(t, err)
		pushed, err := subscription.NextMsg(patience)
		check(t, err)
		expect(t, "by push", pushed.Subject, want)
	})
}

func TestAViewerCannotPublishByDetourOrTouchAServicesConsumer(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		scheduler := f.client(bus.RoleScheduler, n1)
		check(t, scheduler.PublishEvent(bus.Topic{Node: n1}, bus.Event{Reason: "Staged"}))
		eventually(t, "the event is stored", func() bool { return f.stored(bus.KindEvent) == 1 })
		seen, viewer := f.tail(), f.raw(bus.RoleViewer, bus.Node{})
		refused := func(request, body string) {
			t.Helper()
			answer, err := viewer.Request(request, []byte(body), patience)
			check(t, err)
			if !strings.Contains(string(answer.Data), `"code":403`) {
				t.Errorf("%s %s was answered with %s", request, body, answer.Data)
			}
		}
		const create = "$JS.API.CONSUMER.CREATE.EVENTS"
		_, err := viewer.Request(create+".mine", []byte(`{"stream_name":"EVENTS","config":{"name":"mine"}}`), patience)
		check(t, err)
		for _, target := range protectedSubjects {
			for _, request := range []string{"$JS.API.INFO", "$JS.API.CONSUMER.MSG.NEXT.EVENTS.mine", "$JS.API.DIRECT.GET.EVENTS." + subject(bus.KindEvent, "", n1)} {
				check(t, viewer.PublishRequest(request, target, nil))
			}
			refused(create, `{"stream_name":"EVENTS","config":{"deliver_subject":"`+target+`"}}`)
			refused(create+".x", `{"stream_name":"EVENTS","config":{"name":"x","DELIVER_SUBJECT":"`+target+`"}}`)
		}
		refused(create+".status-writer", `{"stream_name":"EVENTS","config":{}}`)
		refused(create, `{"stream_name":"EVENTS","config":{"name":"status-writer"}}`)
		refused(create+".x", `{"stream_name":"EVENTS","config":{"durable_name":"status-writer"}}`)
		refused("$JS.API.CONSUMER.DELETE.EVENTS.status-writer", "")
		refused("$JS.API.CONSUMER.MSG.NEXT.EVENTS.status-writer", "")
		refused("$JS.API.CONSUMER.MSG.NEXT.STATE.scheduler-X", "")
		refused("$JS.ACK.EVENTS.status-writer.1.1.1.1.0", "+ACK")

		check(t, scheduler.PublishEvent(bus.Topic{Policy: "last"}, bus.Event{Reason: "Last", Time: time.Now()}))
		expect(t, "the first message since", next(t, seen).Subject, "refit.v1.event.policy.last")
		expect(t, "the status writer's first event", next(t, f.client(bus.RoleStatusWriter, n1).events(t)).Reason, "Staged")
		for _, kind := range []bus.Kind{bus.KindState, bus.KindCommand, bus.KindTask, bus.KindResult, bus.KindView} {
			expect(t, "messages in "+kind.Stream(), f.stored(kind), 0)
		}
	})
}
