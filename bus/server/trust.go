package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-operator/refit/bus"
)

const (
	secretName    = "refit-bus-ca"
	secretKeyFile = "ca.key"
	configMapName = "refit-bus"
)

var errUnusableSecret = errors.New("cannot use Secret " + secretName + " (delete it to get a new CA)")

// trust stores the CA in its Secret, and publishes its certificate in the ConfigMap. Only leaf may be
// used from more than one goroutine.
type trust struct {
	kube        kubernetes.Interface
	namespace   string
	authorities authorities
	// unlistedKey is access.Verifier.UnlistedKey.
	unlistedKey func() string
	leaf        atomic.Pointer[tls.Certificate]
}

func (t *trust) tlsConfig() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS13,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return t.leaf.Load(), nil },
	}
}

func (t *trust) objectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: t.namespace, Labels: map[string]string{
		"app.kubernetes.io/name":      "refit",
		"app.kubernetes.io/component": "bus",
	}}
}

// syncSecret adopts the stored CAs and takes a rotation to its next stage. A Secret
// that was deleted is written again from memory.
func (t *trust) syncSecret(ctx context.Context, now time.Time) error {
	secrets := t.kube.CoreV1().Secrets(t.namespace)
	secret, err := secrets.Get(ctx, secretName, metav1.GetOptions{})
	missing := apierrors.IsNotFound(err)
	if missing {
		secret = &corev1.Secret{ObjectMeta: t.objectMeta(secretName)}
	} else if err != nil {
		return fmt.Errorf("cannot read Secret %s: %w", secretName, err)
	}
	stored, err := parseAuthorities(secret.Data[bus.CAFile], secret.Data[secretKeyFile])
	if err != nil {
		return fmt.Errorf("%w: %w", errUnusableSecret, err)
	}
	next := stored
	if len(next) == 0 {
		next = t.authorities
	}
	if next, err = next.rolled(now); err != nil {
		return err
	}
	if !bytes.Equal(next.bundle(), stored.bundle()) {
		keys, err := next.keys()
		if err != nil {
			return err
		}
		secret.Data = map[string][]byte{bus.CAFile: next.bundle(), secretKeyFile: keys}
		if missing {
			_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
		} else {
			_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
		}
		if err != nil {
			return fmt.Errorf("cannot write Secret %s: %w", secretName, err)
		}
	}
	t.authorities = next
	return t.renewLeaf(now)
}

func (t *trust) renewLeaf(now time.Time) error {
	leaf, err := t.authorities.leaf(t.leaf.Load(), now)
	if err == nil {
		t.leaf.Store(leaf)
	}
	return err
}

func (t *trust) syncConfigMap(ctx context.Context, addresses []netip.AddrPort) error {
	return t.writeConfigMap(ctx, configMapData(t.authorities.bundle(), addresses))
}

func configMapData(bundle []byte, addresses []netip.AddrPort) map[string]string {
	var lines strings.Builder
	for _, address := range addresses {
		lines.WriteString(address.String() + "\n")
	}
	return map[string]string{bus.CAFile: string(bundle), bus.AddressesFile: lines.String()}
}

// writeConfigMap writes only when something differs, since every node watches it.
func (t *trust) writeConfigMap(ctx context.Context, want map[string]string) error {
	configMaps, unlisted := t.kube.CoreV1().ConfigMaps(t.namespace), t.unlistedKey()
	configMap, err := configMaps.Get(ctx, configMapName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: t.objectMeta(configMapName), Data: want}, metav1.CreateOptions{})
	case err == nil && (!maps.Equal(configMap.Data, want) || configMap.Annotations[bus.UnlistedKeyAnnotation] != unlisted):
		configMap.Data = want
		if delete(configMap.Annotations, bus.UnlistedKeyAnnotation); unlisted != "" {
			metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, bus.UnlistedKeyAnnotation, unlisted)
		}
		_, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("cannot keep ConfigMap %s up to date: %w", configMapName, err)
	}
	return nil
}
