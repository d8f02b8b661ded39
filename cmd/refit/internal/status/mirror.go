package status

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

const (
	// probeEvery is how often a Mirror makes a request, since a quiet watch looks the same as a dead one.
	probeEvery = 2 * time.Second
	// silentAfter is how long the API server may send nothing before it counts as lost.
	silentAfter = 4 * time.Second
	// startOverAfter is how long the watches get to recover by themselves, which saves listing everything again.
	startOverAfter = 4 * time.Second
	reconnectAfter = time.Second
)

var (
	errSilent    = errors.New("the API server does not answer: check the network or the VPN")
	errInstalled = errors.New("the scheduler's Deployment has been created")
)

// Mirror keeps a snapshot of all that refit status shows, through any loss of the cluster.
type Mirror struct {
	mu    sync.Mutex
	state Mirrored
}

// Mirrored is what a Mirror has at one time.
type Mirrored struct {
	*Snapshot
	// Lost says why the snapshot is not being kept current, or is nil.
	Lost error
	// Heard is when the snapshot was last known to be current.
	Heard time.Time
	// Denied says what the snapshot lacks because of the user's permissions.
	Denied []string
}

// Time is the time for which to describe the snapshot. It stands still while the cluster is lost.
func (m Mirrored) Time(now time.Time) time.Time {
	if m.Lost != nil {
		return m.Heard
	}
	return now
}

// NewMirror returns once it has a snapshot, and keeps that current until ctx ends. It calls connect
// again after each loss, so that it finds renewed credentials.
func NewMirror(ctx context.Context, connect func() (*kubeclient.Client, error)) (*Mirror, error) {
	// The first request may wait for a person to log in, which must not count as silence.
	client, err := connect()
	if err == nil {
		err = probe(ctx, client)
	}
	if err != nil {
		return nil, err
	}
	m, first := &Mirror{}, make(chan error, 1)
	go func() {
		started := false
		loaded := sync.OnceFunc(func() {
			started = true
			first <- nil
		})
		for {
			err := m.keep(ctx, connect, loaded)
			if errors.Is(err, errInstalled) {
				// Nothing is lost. The watches start again, to take in Refit's services.
				continue
			}
			if !started {
				first <- err
				return
			}
			m.write(func(state *Mirrored) { state.Lost = err })
			select {
			case <-ctx.Done():
				return
			case <-time.After(reconnectAfter):
			}
		}
	}()
	return m, <-first
}

// Read holds back changes while read runs. The snapshot must not be used after that.
func (m *Mirror) Read(read func(Mirrored)) { m.write(func(state *Mirrored) { read(*state) }) }

func (m *Mirror) write(write func(*Mirrored)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	write(&m.state)
}

// keep follows the cluster over new connections until they fail. Its snapshot replaces the previous one only once it is complete.
func (m *Mirror) keep(ctx context.Context, connect func() (*kubeclient.Client, error), loaded func()) error {
	// client-go would otherwise go on using a connection that leads nowhere, for most of a minute.
	dialer := connrotation.NewDialer((&net.Dialer{}).DialContext)
	defer dialer.CloseAll()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	client, err := connect()
	if err != nil {
		return err
	}
	config, feed := rest.CopyConfig(client.Config), newFeed()
	config.Dial = dialer.DialContext
	config.Wrap(feed.health.observe)
	if client, err = client.With(config); err != nil {
		return err
	}
	following := make(chan *Snapshot, 1)
	go func() { fail(feed.followAndProbe(ctx, client, following)) }()

	var snapshot *Snapshot
	var changes chan change
	lastWell := time.Now()
	ticker := time.NewTicker(refreshEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case snapshot = <-following:
			changes = feed.changes
		case c := <-changes:
			m.write(func(*Mirrored) { snapshot.apply(c) })
		case now := <-ticker.C:
			heard := feed.health.lastHeard()
			lost := whyLost(feed.health.fault(), now.Sub(heard), snapshot == nil, config.Host)
			switch {
			case lost == nil:
				if lastWell = now; snapshot != nil && feed.complete() {
					m.write(func(state *Mirrored) { *state = Mirrored{Snapshot: snapshot, Heard: heard, Denied: feed.denied} })
					loaded()
				}
			case now.Sub(lastWell) > startOverAfter:
				return lost
			default:
				m.write(func(state *Mirrored) {
					if state.Snapshot == snapshot {
						state.Lost = lost
					}
				})
			}
		}
	}
}

// whyLost is nil while the watches work.
func whyLost(fault error, silence time.Duration, starting bool, server string) error {
	_, refused := errors.AsType[refusal](fault)
	switch {
	case fault != nil && !refused:
		return &url.Error{Op: "Get", URL: server, Err: fault}
	// While the watches start, a refusal may be of one that the feed can do without.
	case refused && !starting:
		return fmt.Errorf("the API server refuses a request: %w", fault)
	case silence > silentAfter:
		return errSilent
	}
	return nil
}

// followAndProbe starts the watches, and then makes a small request again and again, until one fails.
func (f *feed) followAndProbe(ctx context.Context, client *kubeclient.Client, following chan<- *Snapshot) error {
	snapshot, err := f.follow(ctx, client, everything)
	if err != nil {
		return err
	}
	if f.incomplete != nil {
		return f.incomplete
	}
	gone := snapshot.Services.Gone
	following <- snapshot
	return wait.PollUntilContextCancel(ctx, probeEvery, false, func(ctx context.Context) (bool, error) {
		if gone {
			if _, err := client.Namespace(ctx); err == nil {
				return false, errInstalled
			}
		}
		return false, probe(ctx, client)
	})
}

// probe lists the policies of a name that none can have.
func probe(ctx context.Context, client *kubeclient.Client) error {
	if _, err := client.Refit.RefitV1().UpdatePolicies().List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=-"}); err != nil {
		return fmt.Errorf("cannot list the policies: %w", err)
	}
	return nil
}
