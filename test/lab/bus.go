package lab

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab/controlplane"
)

// ViewerAccount may read the bus, and nothing else.
const ViewerAccount = "refit-viewer"

// BusDir is the ConfigMap refit-bus, as a kubelet would mount it.
func (l *Lab) BusDir() string { return l.path("bus") }

// BusAddress is where the bus listens, unless its flags or ServicesFollowPods say otherwise.
func (l *Lab) BusAddress() string { return l.busPort.Address() }

// writeFile replaces a file in one step, so that no reader sees half of it.
func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (l *Lab) mirrorBusConfig() error {
	mirror := func(object any) {
		if config := object.(*corev1.ConfigMap); config.Namespace == Namespace && config.Name == "refit-bus" {
			// The addresses come last, so that whoever finds them finds their CA.
			for _, key := range []string{bus.CAFile, bus.ServerNameFile, bus.AddressesFile} {
				l.check(writeFile(filepath.Join(l.BusDir(), key), config.Data[key]))
			}
		}
	}
	_, err := l.kube.Core().V1().ConfigMaps().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: mirror, UpdateFunc: func(_, object any) { mirror(object) },
	})
	return err
}

func (l *Lab) busURL() (string, error) {
	text, err := os.ReadFile(filepath.Join(l.BusDir(), bus.AddressesFile))
	if err != nil {
		return "", fmt.Errorf("cannot find the bus: %w", err)
	}
	addresses, err := bus.ParseAddresses(string(text))
	if err != nil {
		return "", fmt.Errorf("cannot find the bus: %w", err)
	}
	for _, address := range addresses {
		if address.Addr().IsLoopback() {
			return "tls://" + address.String(), nil
		}
	}
	return "", errors.New("cannot find the bus: it has published no loopback address")
}

// externalServerName is empty unless the bus's flags put it on a natscluster.Cluster.
func (l *Lab) externalServerName() string {
	name, _ := os.ReadFile(filepath.Join(l.BusDir(), bus.ServerNameFile))
	return string(name)
}

func (l *Lab) busPublished() bool {
	_, err := l.busURL()
	return err == nil
}

// BusToken issues a token for the bus to one of Refit's accounts. With a pod it is bound to that.
func (l *Lab) BusToken(account string, pod *corev1.Pod) (string, error) {
	return l.Token(l.ctx, controlplane.TokenRequest{Namespace: Namespace, Account: account, Audience: bus.Audience, Pod: pod})
}

func (l *Lab) writeBusToken(path, account string, pod *corev1.Pod) error {
	token, err := l.BusToken(account, pod)
	if err != nil {
		return err
	}
	return writeFile(path, token)
}

// DialBus opens a plain NATS connection with a token. It does not reconnect.
func (l *Lab) DialBus(token string, options ...nats.Option) (*nats.Conn, error) {
	url, err := l.busURL()
	if err != nil {
		return nil, err
	}
	bundle, err := os.ReadFile(filepath.Join(l.BusDir(), bus.CAFile))
	if err != nil {
		return nil, fmt.Errorf("cannot read the bus's CA: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	return nats.Connect(url, append([]nats.Option{
		nats.Token(token), nats.NoReconnect(), nats.Timeout(10 * time.Second),
		nats.Secure(&tls.Config{RootCAs: roots, ServerName: cmp.Or(l.externalServerName(), bus.ServerName), MinVersion: tls.VersionTLS12}),
	}, options...)...)
}

// NATSCommand returns the nats CLI and the flags that connect it as the viewer.
func (l *Lab) NATSCommand() ([]string, error) {
	program, err := NATSProgram(l.ctx)
	if err != nil {
		return nil, err
	}
	url, err := l.busURL()
	if err != nil {
		return nil, err
	}
	token, err := l.BusToken(ViewerAccount, nil)
	return []string{program, "--no-context", "--server", url, "--tlsca", filepath.Join(l.BusDir(), bus.CAFile), "--token", token}, err
}

// Event is an event from the bus, with what it is about.
type Event struct {
	bus.Topic
	bus.Event
}

// CollectEvents subscribes to all events as the viewer, again whenever the bus
// returns. It returns once the first subscription stands.
func (l *Lab) CollectEvents() error {
	token, err := l.BusToken(ViewerAccount, nil)
	if err != nil {
		return err
	}
	conn, err := l.subscribeToEvents(token)
	if err != nil {
		return fmt.Errorf("cannot subscribe to events: %w", err)
	}
	l.background.Go(func() {
		for l.sleep(100 * time.Millisecond) {
			if conn.IsClosed() {
				if next, err := l.subscribeToEvents(token); err == nil {
					conn = next
				}
			}
		}
		conn.Close()
	})
	return nil
}

func (l *Lab) subscribeToEvents(token string) (*nats.Conn, error) {
	conn, err := l.DialBus(token)
	if err != nil {
		return nil, err
	}
	_, err = conn.Subscribe(bus.KindEvent.Wildcard(), func(message *nats.Msg) {
		subject, err := bus.ParseSubject(message.Subject)
		event := Event{Topic: subject.Topic}
		if err == nil && json.Unmarshal(message.Data, &event.Event) == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.events = append(l.events, event)
		}
	})
	if err = errors.Join(err, conn.Flush(), conn.LastError()); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Events returns what CollectEvents has heard so far.
func (l *Lab) Events() []Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.events)
}
