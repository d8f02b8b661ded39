package server

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/bus/server/access"
)

var quiet = slog.New(slog.DiscardHandler)

func (c *cluster) syncer() *syncer {
	return &syncer{
		trust: &trust{kube: c.kube, namespace: namespace, unlistedKey: func() string { return "" }}, verifier: access.NewVerifier(c.kube, namespace),
		log: quiet, fixed: []netip.AddrPort{netip.MustParseAddrPort("127.0.0.1:0")}, port: 4222,
	}
}

func (c *cluster) published(t *testing.T) map[string]string {
	configMap, err := c.kube.CoreV1().ConfigMaps(namespace).Get(t.Context(), configMapName, metav1.GetOptions{})
	check(t, err)
	return configMap.Data
}

func TestAnUnlistedKeyShowsOnTheConfigMapWhileItLasts(t *testing.T) {
	c := newCluster(t)
	k := c.syncer()
	for _, key := range []string{"", "k1", ""} {
		k.trust.unlistedKey = func() string { return key }
		check(t, k.sync(t.Context(), true, time.Now()))
		configMap, err := c.kube.CoreV1().ConfigMaps(namespace).Get(t.Context(), configMapName, metav1.GetOptions{})
		check(t, err)
		expect(t, "the annotation", configMap.Annotations[bus.UnlistedKeyAnnotation], key)
	}
}

func TestAClientWithAnOldBundleTrustsTheBusThroughEveryRoll(t *testing.T) {
	c, start := newCluster(t), time.Now()
	k, previous := c.syncer(), ""
	var sizes []int
	for now := start; now.Before(start.Add(2 * caLifetime)); now = now.Add(20 * day) {
		if now.Day()%3 == 0 {
			k = c.syncer() // A restart.
		}
		check(t, k.sync(t.Context(), true, now))
		current := c.published(t)[bus.CAFile]
		if previous == "" {
			previous = current
		}
		for _, bundle := range []string{previous, current} {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM([]byte(bundle))
			for _, skew := range []time.Duration{-day, day} {
				if _, err := k.trust.leaf.Load().Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: bus.ServerName, CurrentTime: now.Add(skew)}); err != nil {
					t.Fatalf("on day %d: %v", now.Sub(start)/day, err)
				}
			}
		}
		if size := strings.Count(current, "BEGIN"); len(sizes) == 0 || size != sizes[len(sizes)-1] {
			sizes = append(sizes, size)
		}
		previous = current
	}
	expect(t, "CAs in the bundle", fmt.Sprint(sizes), "[1 2 1 2 1]")
}

func TestUpkeepCostsOneRequestAndRestoresWhatWasDeletedOrEdited(t *testing.T) {
	c := newCluster(t)
	k := c.syncer()
	check(t, k.sync(t.Context(), true, time.Now()))
	want := c.published(t)
	expect(t, "addresses", want[bus.AddressesFile], "127.0.0.1:4222\n")
	c.locked(func() { c.requests = nil })
	check(t, k.sync(t.Context(), false, time.Now()))
	expect(t, "requests", c.count(" /"), 1)

	_, err := c.kube.CoreV1().ConfigMaps(namespace).Update(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: configMapName}}, metav1.UpdateOptions{})
	check(t, errors.Join(err, k.sync(t.Context(), false, time.Now())))
	expect(t, "after an edit", fmt.Sprint(c.published(t)), fmt.Sprint(want))

	c.locked(func() { clear(c.objects) })
	check(t, errors.Join(k.sync(t.Context(), true, time.Now()), c.syncer().sync(t.Context(), true, time.Now())))
	expect(t, "after a deletion and a restart", fmt.Sprint(c.published(t)), fmt.Sprint(want))
}

func TestDiscoveryPutsTheClusterIPBeforeThePodsAddresses(t *testing.T) {
	c := newCluster(t)
	_, err := c.kube.CoreV1().Services(namespace).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: serviceName},
		Spec:       corev1.ServiceSpec{ClusterIP: "192.0.2.1", Ports: []corev1.ServicePort{{Name: "metrics", Port: 80}, {Name: "nats", Port: 14222}}},
	}, metav1.CreateOptions{})
	check(t, err)
	k := c.syncer()
	k.fixed = nil
	addresses, err := k.findAddresses(t.Context())
	check(t, err)
	expect(t, "the first address", addresses[0].String(), "192.0.2.1:14222")

	var interfaces []net.Addr
	for _, text := range []string{"127.0.0.1/8", "fe80::1/64", "10.1.2.3/24", "fd00::3/64", "172.17.0.1/16"} {
		ip, network, err := net.ParseCIDR(text)
		check(t, err)
		interfaces = append(interfaces, &net.IPNet{IP: ip, Mask: network.Mask})
	}
	expect(t, "the pod's addresses", fmt.Sprint(podAddresses(interfaces)), "[10.1.2.3:0 [fd00::3]:0]")
}

func TestRunNamesWhatCannotWork(t *testing.T) {
	f := newFixture(t)
	damaged := newCluster(t)
	_, err := damaged.kube.CoreV1().Secrets(namespace).Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: secretName}, Data: map[string][]byte{bus.CAFile: []byte("junk")},
	}, metav1.CreateOptions{})
	check(t, err)
	for cause, config := range map[string]Config{
		`cannot listen on "4222"`: {Kube: f.kube, Listen: "4222"},
		`"bus:1" is not an IP`:    {Kube: f.kube, Listen: "127.0.0.1:0", Advertise: []string{"127.0.0.1:1,bus:1"}},
		"address already in use":  {Kube: f.kube, Listen: f.address},
		"not a directory":         {Kube: f.kube, Listen: "127.0.0.1:0", StoreDir: f.write("file", "")},
		secretName:                {Kube: damaged.kube, Listen: "127.0.0.1:0"},
	} {
		config.Namespace, config.Log = namespace, quiet
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		if err := Run(ctx, config); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
		cancel()
	}
}

func TestRunWaitsForTheAPIServer(t *testing.T) {
	c := newCluster(t)
	c.down = true
	ready := collect(t, func(ctx context.Context, out chan<- bool) error {
		return Run(ctx, Config{Kube: c.kube, Namespace: namespace, Listen: "127.0.0.1:0", Log: quiet, OnReady: func() { out <- true }})
	})
	eventually(t, "it has tried twice", func() bool { return c.count("secrets") >= 2 })
	c.locked(func() { c.down = false })
	next(t, ready)
}
