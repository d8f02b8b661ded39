//go:build faults

package faults

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/keyutil"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
	"github.com/refit-operator/refit/test/lab/process"
)

// busRelay passes connections on to the bus. Cutting them stands in for the
// expiry of their tokens, which Kubernetes puts at least 10 minutes off.
type busRelay struct {
	net.Listener
	mu      sync.Mutex
	clients []net.Conn
}

func startBusRelay(t *testing.T, target string) *busRelay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &busRelay{Listener: listener}
	t.Cleanup(func() { _ = r.Close(); r.cut() })
	pump := func(to, from net.Conn) { _, _ = io.Copy(to, from); _ = to.Close() }
	go func() {
		for client, err := r.Accept(); err == nil; client, err = r.Accept() {
			server, err := net.Dial("tcp", target)
			if err != nil {
				_ = client.Close()
				continue
			}
			r.mu.Lock()
			r.clients = append(r.clients, client)
			r.mu.Unlock()
			go pump(client, server)
			go pump(server, client)
		}
	}()
	return r
}

func (r *busRelay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, client := range r.clients {
		_ = client.Close()
	}
}

func newSigningKey(t *testing.T) (*ecdsa.PrivateKey, []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	text, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		t.Fatal(err)
	}
	return key, text
}

// addRipeCA stores a successor that is old enough for the bus to drop the present CA.
func addRipeCA(t *testing.T, l *labtest.Lab) (bundle string) {
	key, keyText := newSigningKey(t)
	template := &x509.Certificate{
		NotBefore: time.Now().AddDate(0, -3, 0), NotAfter: time.Now().AddDate(4, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	template.Subject.CommonName = "successor"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	l.Must(err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	secrets := l.Kube.CoreV1().Secrets(lab.Namespace)
	secret, err := secrets.Get(l.Context(), "refit-bus-ca", metav1.GetOptions{})
	l.Must(err)
	secret.Data[bus.CAFile], secret.Data["ca.key"] = append(secret.Data[bus.CAFile], certificate...), append(secret.Data["ca.key"], keyText...)
	_, err = secrets.Update(l.Context(), secret, metav1.UpdateOptions{})
	l.Must(err)
	return string(certificate)
}

func waitForOnlyCA(l *labtest.Lab, bundle string) {
	l.Wait("clients to be given the new CA alone", func() bool {
		mounted, _ := os.ReadFile(filepath.Join(l.BusDir(), bus.CAFile))
		return string(mounted) == bundle
	})
}

func TestTokenSigningKeyCertificateAndCAAllRotateMidRollout(t *testing.T) {
	t.Parallel()
	port, err := process.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(port.Release)
	relay := startBusRelay(t, port.Address())
	signing, accepted := filepath.Join(t.TempDir(), "signing"), filepath.Join(t.TempDir(), "accepted")
	var keys []byte
	// As on any cluster, the last key stays valid for the tokens that it signed.
	addSigningKey := func() {
		_, key := newSigningKey(t)
		keys = append(keys, key...)
		if os.WriteFile(signing, key, 0o600) != nil || os.WriteFile(accepted, keys, 0o600) != nil {
			t.Fatal("cannot write the signing keys")
		}
	}
	addSigningKey()
	l := labtest.NewAlone(t, controlplane.Options{
		APIServerFlags: []string{"--service-account-signing-key-file=" + signing, "--service-account-key-file=" + accepted},
	}, lab.Options{
		Nodes: lab.Nodes(3, lab.NodeSpec{}), Timeout: 3 * time.Minute,
		ServiceFlags: map[lab.ServiceName][]string{lab.Bus: {"--listen=" + port.Address(), "--advertise=" + relay.Addr().String()}},
	})
	// The bus reads its Secret a minute after it starts, and then not for half an hour.
	server := l.Service(lab.Bus).Restart()
	l.Wait("the bus", server.Ready)
	successor := addRipeCA(t, l)
	l.Host("n1").StayOff()
	l.ApplyN1First("")
	l.Wait("n1 to go down", l.Host("n1").Off)

	waitForOnlyCA(l, successor)
	oldKeyID, _, _ := strings.Cut(l.BusToken(lab.ViewerAccount), ".")
	for _, name := range lab.ServiceNames {
		// An API server that is starting refuses requests until it has read the roles.
		l.Observer.Allow(observer.Forbidden, name.Account())
	}
	l.KillAPIServer()
	addSigningKey()
	l.Must(l.StartAPIServer(l.Context()))
	if strings.HasPrefix(l.BusToken(lab.ViewerAccount), oldKeyID) {
		t.Fatal("the API server signs with its old key")
	}
	for _, name := range lab.ServiceNames[1:] {
		l.Service(name).RotateToken()
	}
	for _, host := range l.Hosts() {
		host.RotateToken()
	}
	relay.cut()
	waitUntilNodesAreObserved(l)
	l.Host("n1").PowerOn()

	// The observer fails the test if a process exits.
	l.WaitUntilUpdated()
	l.ExpectReboots("n1", "n2", "n3")
	viewer, err := l.DialBus(l.BusToken(lab.ViewerAccount))
	l.Must(err)
	defer viewer.Close()
	state, err := viewer.TLSConnectionState()
	l.Must(err)
	if issuer := state.PeerCertificates[0].Issuer.CommonName; issuer != "successor" || !slices.Contains(l.Service(lab.Bus).Replicas(), server) {
		t.Errorf("the certificate is from %q, or the bus was restarted", issuer)
	}
	if refusals, err := server.Metric("refit_bus_auth_refusals_total"); refusals > 0 || err != nil {
		t.Errorf("the bus refused %v tokens, %v", refusals, err)
	}
}
