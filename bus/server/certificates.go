package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/refit-operator/refit/bus"
)

const (
	day = 24 * time.Hour

	caLifetime = 5 * 365 * day
	// caRenewal is how long before a CA expires its successor is published.
	caRenewal = 365 * day
	// caOverlap is the time between the stages of a CA rotation: publish both, sign with the new one, drop the old one.
	caOverlap    = 30 * day
	leafLifetime = 90 * day
	leafRenewal  = 30 * day
	// backdate lets a host whose clock is behind accept a new certificate.
	backdate = 2 * day
)

// authorities are the CAs that clients trust, oldest first. The stage of a rotation
// follows from their dates alone, so a restart continues it.
type authorities []tls.Certificate

func age(certificate tls.Certificate, now time.Time) time.Duration {
	return now.Sub(certificate.Leaf.NotBefore.Add(backdate))
}

// rolled returns the CAs that should exist now. There is always at least one.
func (a authorities) rolled(now time.Time) (authorities, error) {
	var next authorities
	for i, ca := range a {
		replaced := i+1 < len(a) && age(a[i+1], now) >= 2*caOverlap
		if !replaced && now.Before(ca.Leaf.NotAfter) {
			next = append(next, ca)
		}
	}
	if len(next) > 0 && next[len(next)-1].Leaf.NotAfter.Sub(now) > caRenewal {
		return next, nil
	}
	ca, err := issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "Refit bus CA " + now.UTC().Format(time.DateOnly)},
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	}, nil, now, caLifetime)
	if err != nil {
		return nil, err
	}
	return append(next, ca), nil
}

// signer is the newest CA that clients have had time to learn.
func (a authorities) signer(now time.Time) tls.Certificate {
	signer := a[0]
	for _, ca := range a[1:] {
		if age(ca, now) >= caOverlap {
			signer = ca
		}
	}
	return signer
}

// leaf returns the certificate to serve: current if it is still good, or else a new one.
func (a authorities) leaf(current *tls.Certificate, now time.Time) (*tls.Certificate, error) {
	signer := a.signer(now)
	if current != nil && age(*current, now) < leafRenewal && current.Leaf.CheckSignatureFrom(signer.Leaf) == nil {
		return current, nil
	}
	leaf, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: bus.ServerName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		// The loopback names serve the nats CLI through a forwarded port.
		DNSNames:    []string{bus.ServerName, "localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}, &signer, now, leafLifetime)
	return &leaf, err
}

// issue signs template with a new key. Without a parent it signs itself.
func issue(template *x509.Certificate, parent *tls.Certificate, now time.Time, lifetime time.Duration) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("cannot generate a key: %w", err)
	}
	template.NotBefore, template.NotAfter = now.Add(-backdate), now.Add(lifetime)
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("cannot sign a certificate: %w", err)
	}
	parsed, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: parsed}, err
}

// bundle is the certificates in PEM.
func (a authorities) bundle() []byte {
	var bundle []byte
	for _, ca := range a {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw})...)
	}
	return bundle
}

// keys is the private keys in PEM, in the order of the bundle.
func (a authorities) keys() ([]byte, error) {
	var keys []byte
	for _, ca := range a {
		der, err := x509.MarshalPKCS8PrivateKey(ca.PrivateKey)
		if err != nil {
			return nil, fmt.Errorf("cannot encode the CA's key: %w", err)
		}
		keys = append(keys, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})...)
	}
	return keys, nil
}

func parseAuthorities(bundle, keys []byte) (authorities, error) {
	var parsed authorities
	empty := len(bundle)+len(keys) == 0
	for {
		var certificate, key *pem.Block
		certificate, bundle = pem.Decode(bundle)
		key, keys = pem.Decode(keys)
		if certificate == nil && key == nil && (empty || len(parsed) > 0) {
			return parsed, nil
		}
		if certificate == nil || key == nil {
			return nil, errors.New("it does not hold one PEM key for each PEM certificate")
		}
		ca, err := tls.X509KeyPair(pem.EncodeToMemory(certificate), pem.EncodeToMemory(key))
		if err != nil {
			return nil, err
		}
		if !ca.Leaf.IsCA {
			return nil, errors.New("its certificate is not a CA's")
		}
		parsed = append(parsed, ca)
	}
}
