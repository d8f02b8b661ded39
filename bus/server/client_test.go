package server

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/refit-operator/refit/bus"
)

func TestEveryKindFlowsAndFlowsAgainAfterTheStoreIsLost(t *testing.T) {
	f := newFixture(t)
	agent, scheduler := f.client(bus.RoleAgent, n1), f.client(bus.RoleScheduler, n2)
	drainer, verifier, writer := f.client(bus.RoleDrainer, n2), f.client(bus.RoleVerifier, n2), f.client(bus.RoleStatusWriter, n2)
	states, commands, results := scheduler.states(t), agent.commands(t), scheduler.results(t)
	drains, verifies, views, events := drainer.tasks(t), verifier.tasks(t), writer.views(t), writer.events(t)

	round := func(mark string) {
		check(t, agent.PublishState(bus.State{BootID: mark}))
		state := next(t, states)
		expect(t, "state", state.BootID, mark)
		expect(t, "node", state.Node, n1)
		check(t, scheduler.PublishCommand(n1, bus.Command{Action: bus.ActionReport, Echo: mark}))
		expect(t, "command", next(t, commands).Echo, mark)
		check(t, scheduler.PublishTask(n1, task(bus.StepRestore, mark)))
		check(t, scheduler.PublishTask(n1, task(bus.StepSettle, mark)))
		expect(t, "the drainer's task", next(t, drains), task(bus.StepRestore, mark))
		expect(t, "the verifier's task", next(t, verifies), task(bus.StepSettle, mark))
		result := bus.Result{Ticket: task(bus.StepRestore, mark).Ticket, Outcome: bus.OutcomeDone}
		check(t, drainer.PublishResult(n1, result))
		expect(t, "result", next(t, results), result)
		check(t, bus.PublishView(scheduler.Client, bus.Topic{Node: n1}, bus.View[string]{Status: mark}))
		check(t, bus.PublishView(scheduler.Client, bus.Topic{Policy: "p"}, bus.View[[]string]{Status: []string{mark}}))
		expect(t, "node view", next(t, views), n1.Name+"="+mark)
		expect(t, "policy view", next(t, views), "p="+mark)
		check(t, agent.PublishEvent(bus.Topic{Node: n1}, bus.Event{Reason: "Staged", Message: mark}))
		expect(t, "event", next(t, events).Message, mark)
		eventually(t, "the tasks are acknowledged", func() bool { return f.stored(bus.KindTask) == 0 })
	}
	round("first")
	expect(t, "connections", f.metric("refit_bus_connections", ""), 5)
	before := scheduler.Session()

	f.stop()
	eventually(t, "the agent notices", func() bool { return !agent.Session().Connected })
	if err := agent.PublishState(bus.State{BootID: "lost"}); !errors.Is(err, bus.ErrDisconnected) {
		t.Errorf("publishing without a bus gave %v", err)
	}
	f.start(t.TempDir())
	for _, c := range []testClient{agent, scheduler, drainer, verifier, writer} {
		eventually(t, "all are back", func() bool { s := c.Session(); return s.Connected && s.Serial > 1 })
	}
	round("second")
	if after := scheduler.Session(); !after.StreamsCreated.After(before.StreamsCreated) || !after.Since.After(before.Since) {
		t.Errorf("the session went from %+v to %+v", before, after)
	}
}

func TestEventsOutliveARestartOnTheSameStore(t *testing.T) {
	f, store := newFixture(t), t.TempDir()
	f.stop()
	f.start(store)
	check(t, f.client(bus.RoleScheduler, n1).PublishEvent(bus.Topic{Policy: "p"}, bus.Event{Reason: "Halted"}))
	eventually(t, "the event is stored", func() bool { return f.stored(bus.KindEvent) == 1 })
	f.stop()
	f.start(store)
	expect(t, "event", next(t, f.client(bus.RoleStatusWriter, n1).events(t)).Reason, "Halted")
}

func TestALateWatcherGetsTheLastStateWithTheTimeItWasStored(t *testing.T) {
	f := newFixture(t)
	agent, other, start := f.client(bus.RoleAgent, n1), f.client(bus.RoleAgent, n2), time.Now()
	check(t, errors.Join(agent.PublishState(bus.State{BootID: "old"}), agent.PublishState(bus.State{BootID: "new"}), agent.Flush(t.Context())))
	check(t, other.PublishState(bus.State{BootID: "other"}))
	eventually(t, "both are stored", func() bool { return f.stored(bus.KindState) == 2 })
	scheduler := f.client(bus.RoleScheduler, n1)
	state := next(t, scheduler.states(t))
	expect(t, "state", state.BootID, "new")
	if connected := scheduler.Session().Since; state.stored.Before(start) || state.stored.After(connected) {
		t.Errorf("stored at %v, want between %v and %v", state.stored, start, connected)
	}
}

func TestACommandSentBeforeReceivingStartsIsKept(t *testing.T) {
	f := newFixture(t)
	scheduler, agent := f.client(bus.RoleScheduler, n1), f.client(bus.RoleAgent, n1)
	check(t, agent.PublishState(bus.State{BootID: "b"}))
	next(t, scheduler.states(t))
	check(t, errors.Join(scheduler.PublishCommand(n1, bus.Command{Action: bus.ActionStage}), scheduler.Flush(t.Context())))
	expect(t, "action", next(t, agent.commands(t)).Action, bus.ActionStage)
}

func TestASilentAddressIsPassedOver(t *testing.T) {
	f := newFixture(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = silent.Close() }()
	f.write(bus.AddressesFile, silent.Addr().String()+",\r\n"+f.address+"\r\n")
	expect(t, "serial", f.client(bus.RoleAgent, n1).Session().Serial, 1)
}

func TestABusWithAnotherCAIsNotTrustedAndThatIsLoggedOnce(t *testing.T) {
	f := newFixture(t)
	foreign, err := authorities{}.rolled(time.Now())
	check(t, err)
	f.write(bus.CAFile, string(foreign.bundle()))
	client, err := bus.Connect(t.Context(), bus.Options{Dir: f.dir, TokenFile: f.write("token", f.token(t, bus.RoleAgent, n1)), Role: bus.RoleAgent, Log: f.log})
	check(t, err)
	defer client.Close()
	eventually(t, "three dials have failed", func() bool { return strings.Count(f.logs.String(), "TLS handshake error") >= 3 })
	expect(t, "serial", client.Session().Serial, 0)
	expect(t, "log lines", strings.Count(f.logs.String(), "Cannot reach the bus"), 1)
}

func TestAnAgentFollowsItsTokenToARecreatedNode(t *testing.T) {
	f := newFixture(t)
	agent := f.clientWith(bus.RoleAgent, f.write("token", f.token(t, bus.RoleAgent, n1)))
	scheduler, commands := f.client(bus.RoleScheduler, n1), agent.commands(t)
	reborn := bus.Node{UID: "uid-3", Name: n1.Name}
	f.write("token", f.token(t, bus.RoleAgent, reborn))
	eventually(t, "the agent redials", func() bool { return agent.Session().Serial == 2 })
	check(t, agent.PublishState(bus.State{BootID: "b"}))
	expect(t, "node", next(t, scheduler.states(t)).Node, reborn)
	check(t, scheduler.PublishCommand(n1, bus.Command{Action: bus.ActionReboot}))
	check(t, scheduler.PublishCommand(reborn, bus.Command{Action: bus.ActionReport}))
	expect(t, "action", next(t, commands).Action, bus.ActionReport)
}

func TestAnExpiredTokenIsDisconnectedAndItsSuccessorCarriesOn(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		brief := f.token(t, bus.RoleDrainer, n1, func(d *draft) { d.Expiry = jwt.NewNumericDate(time.Now().Add(4 * time.Second)) })
		drainer := f.clientWith(bus.RoleDrainer, f.write("token", brief))
		before, tasks := drainer.Session(), drainer.tasks(t)
		f.write("token", f.token(t, bus.RoleDrainer, n1))
		eventually(t, "the drainer redials", func() bool { return drainer.Session().Serial == 2 })
		check(t, f.client(bus.RoleScheduler, n1).PublishTask(n1, task(bus.StepDrain, "x")))
		expect(t, "task", next(t, tasks).Nonce, "x")
		before.Serial++
		expect(t, "session", drainer.Session(), before)
	})
}

func TestABusyReplicaHoldsNoTaskBackAndAFailedTaskComesAgain(t *testing.T) {
	f := newFixture(t)
	scheduler, busy := f.client(bus.RoleScheduler, n1), f.client(bus.RoleDrainer, n1)
	check(t, errors.Join(scheduler.PublishTask(n1, task(bus.StepDrain, "slow")), scheduler.PublishTask(n2, task(bus.StepDrain, "quick"))))
	release := make(chan struct{})
	taken := collect(t, func(ctx context.Context, out chan<- string) error {
		return busy.ConsumeTasks(ctx, func(ctx context.Context, _ bus.Node, task bus.Task) error {
			out <- task.Nonce
			select {
			case <-release:
				return errors.New("not now")
			case <-ctx.Done():
				return nil
			}
		})
	})
	expect(t, "the busy replica's task", next(t, taken), "slow")
	idle := f.client(bus.RoleDrainer, n2)
	expect(t, "the idle replica's task", next(t, idle.tasks(t)).Nonce, "quick")
	idle.Close()
	eventually(t, "the idle replica has left", func() bool { return f.metric("refit_bus_connections", "") == 2 })
	release <- struct{}{}
	expect(t, "the repeated task", next(t, taken), "slow")
}

func TestBadMessagesAreDroppedAndCountedWhileGoodOnesFlow(t *testing.T) {
	f := newFixture(t)
	padding := `,"padding":"` + strings.Repeat("x", 100<<10) + `"}`
	scheduler, agent := f.client(bus.RoleScheduler, n1), f.client(bus.RoleAgent, n1)
	drainer, writer := f.client(bus.RoleDrainer, n1), f.client(bus.RoleStatusWriter, n1)
	states, results, commands := scheduler.states(t), scheduler.results(t), agent.commands(t)
	tasks, views, events := drainer.tasks(t), writer.views(t), writer.events(t)

	for _, c := range []struct {
		kind     bus.Kind
		step     bus.Step
		from     bus.Role
		to       testClient
		bad      []string
		good     string
		received func() string
	}{
		{bus.KindState, "", bus.RoleAgent, scheduler,
			[]string{`{}`, `{"bootID":7}`, `{"bootID":"b","uptime":-1}`},
			`{"bootID":"b","later":1,"check":{"message":"\u001b[31mo\u0000k\n"}}`, func() string { return next(t, states).Check.Message }},
		{bus.KindEvent, "", bus.RoleAgent, writer,
			[]string{`{"reason":"Two words"}`},
			`{"reason":"Fine","message":"ok\r\n"}`, func() string { return next(t, events).Message }},
		{bus.KindResult, bus.StepDrain, bus.RoleDrainer, scheduler,
			[]string{`{"step":"verify","outcome":"Done"}`, `{"step":"drain"}`, `{"step":"drain","outcome":"Done"` + padding},
			`{"step":"drain","outcome":"Done","nonce":"ok"}`, func() string { return next(t, results).Nonce }},
		{bus.KindCommand, "", bus.RoleScheduler, agent,
			[]string{`{}`}, `{"action":"ok"}`, func() string { return string(next(t, commands).Action) }},
		{bus.KindTask, bus.StepDrain, bus.RoleScheduler, drainer,
			[]string{`{"step":"restore"}`}, `{"step":"drain","nonce":"ok"}`, func() string { return next(t, tasks).Nonce }},
		{bus.KindView, "", bus.RoleScheduler, writer,
			[]string{`{"term":1}`, `{"status":7}`}, `{"status":"ok"}`, func() string { return strings.TrimPrefix(next(t, views), n1.Name+"=") }},
	} {
		sender := f.raw(c.from, n1)
		for _, body := range append(c.bad, "", "null", "\xff{") {
			check(t, sender.Publish(subject(c.kind, c.step, n1), []byte(body)))
			expect(t, "dropped kind", next(t, c.to.drops), c.kind)
		}
		check(t, sender.Publish(subject(c.kind, c.step, n1), []byte(c.good)))
		expect(t, "good "+string(c.kind), c.received(), "ok")
	}
	eventually(t, "no bad message waits to come again", func() bool {
		return f.stored(bus.KindTask) == 0 && f.metric("refit_bus_consumer_backlog", bus.KindEvent.Stream()) == 0
	})
}

func TestConnectNamesWhatCannotWork(t *testing.T) {
	f := newFixture(t)
	good := f.write("good", f.token(t, bus.RoleAgent, n1))
	for cause, options := range map[string]bus.Options{
		"absent":                    {Dir: f.dir, TokenFile: filepath.Join(f.dir, "absent")},
		"not hold a ServiceAccount": {Dir: f.dir, TokenFile: f.write("junk", "secret.!.!")},
		"names no node":             {Dir: f.dir, TokenFile: f.write("unbound", f.token(t, bus.RoleAgent, bus.Node{}))},
		"the bus directory":         {Dir: filepath.Join(f.dir, "nowhere"), TokenFile: good},
		"not a directory":           {Dir: good, TokenFile: good},
	} {
		options.Role = bus.RoleAgent
		if _, err := bus.Connect(t.Context(), options); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}
