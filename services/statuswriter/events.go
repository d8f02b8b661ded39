package statuswriter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Events of one node or policy beyond this rate stay on the bus only. The burst
// covers the drain of a full node.
const (
	eventsPerSecond = 0.2
	eventBurst      = 300
	trackedTopics   = 10_000
)

// This limits the Normal events that one replica writes for all nodes together.
const (
	normalEventsPerSecond = 5
	normalEventBurst      = 500
)

func (w *writer) writeEvent(ctx context.Context, about bus.Topic, event bus.Event) error {
	if !w.eventRate.allow(about, event, time.Now()) {
		return nil
	}
	object := corev1.ObjectReference{APIVersion: v1.SchemeGroupVersion.String(), Kind: "NodeUpdate", Name: about.Node.Name}
	if about.Policy != "" {
		object.Kind, object.Name = "UpdatePolicy", about.Policy
		if policy := w.policies.get(about.Policy); policy != nil {
			object.UID = policy.UID
		}
	} else if update := w.nodeUpdates.get(about.Node.Name); update != nil {
		object.UID = update.UID
	}

	return w.write(ctx, "an Event", func(ctx context.Context, _ bool) error {
		stored := newEvent(object, event)
		_, err := w.env.Kube.CoreV1().Events(stored.Namespace).Create(ctx, stored, metav1.CreateOptions{})
		// An application's namespace may be gone, or have a quota of Events.
		refusedThere := stored.Related != nil && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err))
		if apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err) || refusedThere {
			return nil
		}
		return err
	})
}

func newEvent(object corev1.ObjectReference, event bus.Event) *corev1.Event {
	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	var related *corev1.ObjectReference
	// A stolen node must not write into other people's namespaces. The bus lets no agent name another source.
	if o := event.Object; o.Namespace != "" && event.Source == string(bus.RoleDrainer) {
		related, event.Message = new(object), "Refit, on node "+object.Name+": "+event.Message
		object = corev1.ObjectReference{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: types.UID(o.UID)}
	}
	// The name follows from the content, so a redelivery makes no second Event.
	sum := sha256.Sum256(fmt.Append(nil, object.Kind, object.Name, event.Reason, event.Message))
	prefix := strings.TrimRight(object.Name[:min(len(object.Name), 200)], ".-")
	// A host's clock may be far off, so the time shown is the writer's.
	now := metav1.Now()
	return &corev1.Event{
		// Events of cluster-scoped objects belong in the default namespace.
		ObjectMeta:     metav1.ObjectMeta{Namespace: cmp.Or(object.Namespace, metav1.NamespaceDefault), Name: fmt.Sprintf("%s.%x%x", prefix, uint64(event.Time.UnixNano()), sum[:4])},
		InvolvedObject: object, Related: related,
		Type: kind, Reason: event.Reason, Message: event.Message,
		Source:         corev1.EventSource{Component: "refit-" + event.Source},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}

type eventLimiter struct {
	mu      sync.Mutex
	byTopic *lru.Cache
	normal  *rate.Limiter
}

func newEventLimiter() *eventLimiter {
	return &eventLimiter{byTopic: lru.New(trackedTopics), normal: rate.NewLimiter(normalEventsPerSecond, normalEventBurst)}
}

func (l *eventLimiter) allow(topic bus.Topic, event bus.Event, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	limiter, ok := l.byTopic.Get(topic)
	if !ok {
		limiter = rate.NewLimiter(eventsPerSecond, eventBurst)
		l.byTopic.Add(topic, limiter)
	}
	return limiter.(*rate.Limiter).AllowN(now, 1) && (event.Warning || topic.Policy != "" || l.normal.AllowN(now, 1))
}
