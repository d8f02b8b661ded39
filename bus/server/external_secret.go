package server

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nats-io/nkeys"

	"github.com/refit-operator/refit/bus"
)

// externalKeys are the seeds in the Secret of an external cluster.
type externalKeys struct {
	// The bus's own user in each account.
	services, agents, viewers, callout nkeys.KeyPair
	// issuer signs the callout's answers, and xkey encrypts them.
	issuer, xkey nkeys.KeyPair
}

func readExternalKeys(dir string) (externalKeys, error) {
	var failure error
	read := func(name string, kind nkeys.PrefixByte) nkeys.KeyPair {
		key, err := readSeed(filepath.Join(dir, name+".nk"), kind)
		if err != nil && failure == nil {
			failure = fmt.Errorf("cannot read a key of the NATS cluster: %w", err)
		}
		return key
	}
	keys := externalKeys{
		services: read("services", nkeys.PrefixByteUser), agents: read("agents", nkeys.PrefixByteUser),
		viewers: read("viewers", nkeys.PrefixByteUser), callout: read("callout", nkeys.PrefixByteUser),
		issuer: read("issuer", nkeys.PrefixByteAccount), xkey: read("xkey", nkeys.PrefixByteCurve),
	}
	return keys, failure
}

// readSeed never quotes the file in an error.
func readSeed(path string, kind nkeys.PrefixByte) (nkeys.KeyPair, error) {
	seed, err := readText(path)
	if err != nil {
		return nil, err
	}
	if found, _, err := nkeys.DecodeSeed(seed); err != nil || found != kind {
		return nil, fmt.Errorf("%s does not hold the seed of an nkey of type %s", path, kind)
	}
	return nkeys.FromSeed(seed)
}

func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))), err
}

// readExternalCA returns the certificates alone. They go into a ConfigMap, so a
// private key in the same file must stay behind.
func readExternalCA(dir string) (bundle []byte, roots *x509.CertPool, err error) {
	path := filepath.Join(dir, bus.CAFile)
	text, err := readText(path)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			bundle = append(bundle, pem.EncodeToMemory(block)...)
		}
	}
	if roots = x509.NewCertPool(); err == nil && !roots.AppendCertsFromPEM(bundle) {
		err = errors.New(path + " holds no PEM certificate")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the CA of the NATS cluster: %w", err)
	}
	return bundle, roots, nil
}
