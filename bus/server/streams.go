package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-operator/refit/bus"
)

const (
	mebibyte = 1 << 20
	// storeLimit is above the sum of the streams' limits, in memory and on disk.
	storeLimit = 1024 * mebibyte
	ackWait    = 30 * time.Second
	// maxAckPending lets every node's message wait for a retry without holding up the rest.
	maxAckPending = 20_000
	// maxEventDeliveries gives up on an event after about five minutes of failures.
	maxEventDeliveries = 32
)

// storage says where the streams are kept.
type storage struct {
	noDisk bool
	// replicas is 0 on the embedded server.
	replicas int
}

func (s storage) outlivesBus() bool { return s.replicas > 0 }

// ask repeats a request to an external cluster until it is answered. When two replicas of the bus
// create one stream at the same moment, the cluster may answer neither.
func (s storage) ask(ctx context.Context, request func(context.Context) error) error {
	if !s.outlivesBus() {
		return request(ctx)
	}
	for {
		attempt, cancel := context.WithTimeout(ctx, wait.Jitter(time.Second, 1))
		err := request(attempt)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return err
		}
	}
}

func streamConfigs(storage storage) []jetstream.StreamConfig {
	stream := func(kind bus.Kind, description string, perSubject int64, maxAge time.Duration, maxBytes int64) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name:              kind.Stream(),
			Description:       description,
			Subjects:          []string{kind.Wildcard()},
			Storage:           jetstream.MemoryStorage,
			MaxMsgsPerSubject: perSubject,
			MaxAge:            maxAge,
			MaxBytes:          maxBytes,
			Replicas:          storage.replicas,
			AllowDirect:       true,
			// An acknowledgement would go to whatever subject the sender names.
			NoAck: true,
			// Nothing sends message IDs. This is the shortest window there is.
			Duplicates: 100 * time.Millisecond,
		}
	}
	tasks := stream(bus.KindTask, "Work for the drainer, the verifier and the integrator", 1, time.Hour, 64*mebibyte)
	tasks.Retention = jetstream.WorkQueuePolicy
	events := stream(bus.KindEvent, "What happened", 256, 7*day, 128*mebibyte)
	if storage.noDisk {
		events.MaxBytes = 16 * mebibyte
	} else {
		events.Storage = jetstream.FileStorage
	}
	return []jetstream.StreamConfig{
		stream(bus.KindState, "The last state of each agent", 1, day, 128*mebibyte),
		stream(bus.KindCommand, "The last command to each agent", 1, day, 16*mebibyte),
		tasks,
		stream(bus.KindResult, "The last results of each step on each node", 4, time.Hour, 64*mebibyte),
		stream(bus.KindView, "The last view of each node and policy", 1, day, 128*mebibyte),
		events,
	}
}

// durable is a consumer that the replicas of a service share.
type durable struct {
	stream string
	config jetstream.ConsumerConfig
}

func durables() (all []durable) {
	for _, d := range []struct {
		kind       bus.Kind
		role       bus.Role
		name       string
		maxDeliver int
		from       jetstream.DeliverPolicy
	}{
		{kind: bus.KindTask, role: bus.RoleDrainer},
		{kind: bus.KindTask, role: bus.RoleVerifier},
		{kind: bus.KindTask, role: bus.RoleIntegrator},
		{kind: bus.KindView, role: bus.RoleStatusWriter},
		{kind: bus.KindEvent, role: bus.RoleStatusWriter, maxDeliver: maxEventDeliveries},
		{kind: bus.KindEvent, role: bus.RoleStatusWriter, name: bus.NoticesDurable, from: jetstream.DeliverNewPolicy},
	} {
		config := jetstream.ConsumerConfig{
			Durable:       cmp.Or(d.name, d.role.Durable()),
			DeliverPolicy: d.from,
			AckPolicy:     jetstream.AckExplicitPolicy,
			AckWait:       ackWait,
			MaxAckPending: maxAckPending,
			MaxDeliver:    d.maxDeliver,
		}
		for _, step := range d.role.Steps() {
			config.FilterSubjects = append(config.FilterSubjects, d.kind.StepWildcard(step))
		}
		all = append(all, durable{d.kind.Stream(), config})
	}
	return all
}

func createStreams(ctx context.Context, js jetstream.JetStream, storage storage) error {
	for _, config := range streamConfigs(storage) {
		if err := storage.ask(ctx, func(ctx context.Context) error {
			_, err := js.CreateOrUpdateStream(ctx, config)
			return err
		}); err != nil {
			return fmt.Errorf("cannot create stream %s: %w", config.Name, err)
		}
	}
	// An embedded server that was killed may have lost its last acknowledgements, and no notice may come twice.
	if !storage.outlivesBus() {
		if err := js.DeleteConsumer(ctx, bus.KindEvent.Stream(), bus.NoticesDurable); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return fmt.Errorf("cannot delete consumer %s: %w", bus.NoticesDurable, err)
		}
	}
	for _, d := range durables() {
		if err := storage.ask(ctx, func(ctx context.Context) error {
			_, err := js.CreateOrUpdateConsumer(ctx, d.stream, d.config)
			return err
		}); err != nil {
			return fmt.Errorf("cannot create consumer %s of stream %s: %w", d.config.Durable, d.stream, err)
		}
	}
	return nil
}

// anyMissing is true if the cluster says that a stream or a durable does not exist.
func anyMissing(ctx context.Context, js jetstream.JetStream) bool {
	for _, config := range streamConfigs(storage{}) {
		if _, err := js.Stream(ctx, config.Name); errors.Is(err, jetstream.ErrStreamNotFound) {
			return true
		}
	}
	return slices.ContainsFunc(durables(), func(d durable) bool {
		_, err := js.Consumer(ctx, d.stream, d.config.Durable)
		return errors.Is(err, jetstream.ErrConsumerNotFound)
	})
}
