package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/refit-operator/refit/bus"
)

func (f *fixture) admin() jetstream.JetStream {
	conn, err := f.servers.Admin()
	check(f.t, err)
	f.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	check(f.t, err)
	return js
}

// repeatUntilHeard sends as Refit's parts do, since a message is lost while its stream is away.
func repeatUntilHeard[T any](t *testing.T, send func(mark string) error, from <-chan T, markOf func(T) string) {
	t.Helper()
	mark, deadline, again := rand.Text(), time.After(3*patience), time.NewTicker(200*time.Millisecond)
	defer again.Stop()
	for err := send(mark); ; {
		select {
		case got := <-from:
			if markOf(got) == mark {
				return
			}
		case <-again.C:
			err = send(mark)
		case <-deadline:
			t.Fatalf("no %T arrived; the last attempt gave %v", *new(T), err)
		}
	}
}

func TestExternalStreamsOutliveTheBusAndReturnWhenDeleted(t *testing.T) {
	t.Parallel()
	f := newExternalFixture(t)
	agent, scheduler, js := f.client(bus.RoleAgent, n1), f.client(bus.RoleScheduler, n1), f.admin()
	states, tasks, before := scheduler.states(t), f.client(bus.RoleDrainer, n1).tasks(t), scheduler.Session()
	flows := func() {
		t.Helper()
		repeatUntilHeard(t, func(mark string) error { return agent.PublishState(bus.State{BootID: mark}) }, states, func(s nodeState) string { return s.BootID })
		repeatUntilHeard(t, func(mark string) error { return scheduler.PublishTask(n1, task(bus.StepDrain, mark)) }, tasks, func(task bus.Task) string { return task.Nonce })
	}
	for _, config := range streamConfigs(storage{}) {
		stream, err := js.Stream(t.Context(), config.Name)
		check(t, err)
		expect(t, "followers of "+config.Name, len(stream.CachedInfo().Cluster.Replicas), 2)
	}

	check(t, scheduler.PublishEvent(bus.Topic{Policy: "p"}, bus.Event{Reason: "Halted"}))
	eventually(t, "the event is stored", func() bool { return f.stored(bus.KindEvent) == 1 })
	f.stop()
	f.start("")
	flows()
	expect(t, "the session after a restart of the bus", scheduler.Session(), before)
	writer := f.client(bus.RoleStatusWriter, n1)
	expect(t, "the notice that was waiting", next(t, collect(t, func(ctx context.Context, out chan<- string) error {
		return writer.ConsumeEventsOnce(ctx, func(_ bus.Topic, event bus.Event) { out <- event.Reason })
	})), "Halted")

	check(t, errors.Join(js.DeleteStream(t.Context(), bus.KindState.Stream()), js.DeleteConsumer(t.Context(), bus.KindTask.Stream(), bus.RoleDrainer.Durable())))
	flows()
}

func TestAnUpgradeAddsNewStepsToTheDrainersConsumer(t *testing.T) {
	t.Parallel()
	f := newExternalFixture(t)
	js := f.admin()
	consumer, err := js.Consumer(t.Context(), bus.KindTask.Stream(), bus.RoleDrainer.Durable())
	check(t, err)
	f.stop()
	earlier := consumer.CachedInfo().Config
	earlier.FilterSubjects = []string{"refit.v1.task.drain.>", "refit.v1.task.restore.>", "refit.v1.task.mark.>"}
	_, err = js.UpdateConsumer(t.Context(), bus.KindTask.Stream(), earlier)
	check(t, err)

	f.start("")
	scheduler, tasks := f.client(bus.RoleScheduler, n1), f.client(bus.RoleDrainer, n1).tasks(t)
	repeatUntilHeard(t, func(mark string) error { return scheduler.PublishTask(n1, task(bus.StepEvict, mark)) }, tasks, func(task bus.Task) string { return task.Nonce })
}

func TestExternalReplicasPassEachMessageOnceAndEitherMayEnd(t *testing.T) {
	t.Parallel()
	f := newExternalFixture(t)
	flooder, stopFirst := f.raw(bus.RoleAgent, n2), f.stop
	f.registry = prometheus.NewRegistry()
	f.start("")
	agent, seen := f.client(bus.RoleAgent, n1), f.tail()
	for i := range 20 {
		check(t, agent.PublishEvent(bus.Topic{Node: n1}, bus.Event{Reason: fmt.Sprint("Number", i)}))
		if body := string(next(t, seen).Data); !strings.Contains(body, fmt.Sprintf(`"Number%d"`, i)) {
			t.Fatalf("event %d is %s", i, body)
		}
	}

	stopFirst()
	late := f.client(bus.RoleAgent, n1)
	repeatUntilHeard(t, func(mark string) error { return late.PublishState(bus.State{BootID: mark}) },
		f.client(bus.RoleScheduler, n1).states(t), func(s nodeState) string { return s.BootID })
	eventually(t, "a flooder that the other replica admitted is disconnected", func() bool {
		for range floodKiB / 4 {
			_ = flooder.Publish(subject(bus.KindState, "", n2), nil) // It fails once the bus has hung up.
		}
		return flooder.IsClosed()
	})
	expect(t, "the quiet agent's connections", agent.Session().Serial, 1)
}

// secretDir is a Secret as an editor on Windows saves it, with a private key beside the CA.
func secretDir(t *testing.T, edits map[string]string) (dir string, ca []byte) {
	cas, err := authorities{}.rolled(time.Now())
	check(t, err)
	private, err := cas.keys()
	check(t, err)
	files := map[string]string{bus.CAFile: string(cas.bundle()) + string(private)}
	for name, kind := range map[string]nkeys.PrefixByte{
		"services": nkeys.PrefixByteUser, "agents": nkeys.PrefixByteUser, "viewers": nkeys.PrefixByteUser,
		"callout": nkeys.PrefixByteUser, "issuer": nkeys.PrefixByteAccount, "xkey": nkeys.PrefixByteCurve,
	} {
		key, err := nkeys.CreatePair(kind)
		check(t, err)
		seed, err := key.Seed()
		check(t, err)
		files[name+".nk"] = string(seed) + "\n"
	}
	dir = t.TempDir()
	for name, content := range files {
		if other, edited := edits[name]; edited {
			content = files[other]
		}
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("\uFEFF"+strings.ReplaceAll(content, "\n", "\r\n")), 0o600))
	}
	return dir, cas.bundle()
}

func TestOnlyTheCertificatesOfAnExternalSecretArePublished(t *testing.T) {
	c := newCluster(t)
	dir, ca := secretDir(t, nil)
	e, err := newExternal(Config{Kube: c.kube, Namespace: namespace, External: External{
		Addresses: []string{"127.0.0.1:1", "[::1]:2"}, ServerName: "nats.invalid", SecretDir: dir, StreamReplicas: 3,
	}}, nil)
	check(t, err)
	check(t, e.sync(t.Context(), true, time.Now()))
	expect(t, "the ConfigMap", fmt.Sprint(c.published(t)), fmt.Sprint(map[string]string{
		bus.CAFile: string(ca), bus.AddressesFile: "127.0.0.1:1\n[::1]:2\n", bus.ServerNameFile: "nats.invalid",
	}))
}

func TestRunNamesWhatIsWrongWithAnExternalCluster(t *testing.T) {
	with := func(edits map[string]string) string { dir, _ := secretDir(t, edits); return dir }
	addresses := []string{"127.0.0.1:1"}
	for cause, external := range map[string]External{
		`"nats:4222" is not an IP`:            {Addresses: []string{"nats:4222"}, SecretDir: with(nil), StreamReplicas: 3},
		"use 1 to 5":                          {Addresses: addresses, SecretDir: with(nil)},
		"ca.crt: no such file":                {Addresses: addresses, SecretDir: t.TempDir(), StreamReplicas: 3},
		"ca.crt holds no PEM":                 {Addresses: addresses, SecretDir: with(map[string]string{bus.CAFile: "xkey.nk"}), StreamReplicas: 3},
		"agents.nk does not hold":             {Addresses: addresses, SecretDir: with(map[string]string{"agents.nk": ""}), StreamReplicas: 3},
		"the seed of an nkey of type account": {Addresses: addresses, SecretDir: with(map[string]string{"issuer.nk": "agents.nk"}), StreamReplicas: 3},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		if err := Run(ctx, Config{Kube: newCluster(t).kube, Listen: "127.0.0.1:0", Log: quiet, External: external}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
		cancel()
	}
}

// BenchmarkExternalCrowd times 5,000 agents that start at once, until the scheduler could hear them all.
func BenchmarkExternalCrowd(b *testing.B) {
	const agents = 5000
	f := newExternalFixture(b)
	tokens := make([]string, agents)
	for i := range tokens {
		name := fmt.Sprint("n", i)
		tokens[i] = f.write(name, f.token(b, bus.RoleAgent, bus.Node{UID: name, Name: name}))
	}
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		var clients []*bus.Client
		for _, token := range tokens {
			client, err := bus.Connect(ctx, bus.Options{Dir: f.dir, TokenFile: token, Role: bus.RoleAgent, Log: quiet})
			check(b, err)
			clients = append(clients, client)
		}
		for _, client := range clients {
			for client.PublishState(bus.State{BootID: "b"}) != nil {
				time.Sleep(10 * time.Millisecond)
			}
		}
		eventually(b, "every state is stored", func() bool { return f.stored(bus.KindState) == agents })
		b.StopTimer()
		for _, server := range f.servers.Servers {
			b.ReportMetric(float64(server.Clients()), "clients/"+server.Name)
		}
		cancel()
		for _, client := range clients {
			client.Close()
		}
		check(b, f.admin().DeleteStream(b.Context(), bus.KindState.Stream()))
		check(b, createStreams(b.Context(), f.admin(), storage{replicas: 3}))
		b.StartTimer()
	}
}
