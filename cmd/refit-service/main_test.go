package main

import (
	"crypto/x509"
	"path/filepath"
	"testing"
)

func TestPublicCAsAreTrustedWhereNoFileHoldsThem(t *testing.T) {
	empty := t.TempDir()
	t.Setenv("SSL_CERT_FILE", filepath.Join(empty, "none"))
	t.Setenv("SSL_CERT_DIR", empty)
	roots, err := x509.SystemCertPool()
	if err != nil || roots.Equal(x509.NewCertPool()) {
		t.Fatalf("the image could verify no https receiver or gate: no roots, error %v", err)
	}
}
