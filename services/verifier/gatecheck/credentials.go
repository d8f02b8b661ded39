package gatecheck

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

type credentials struct {
	authorization string
	// roots is nil for the system's.
	roots   *x509.CertPool
	secrets []string
}

func (s sources) credentials(ctx context.Context, name string) (credentials, error) {
	if name == "" {
		return credentials{}, nil
	}
	secret, err := s.kube.CoreV1().Secrets(s.namespace).Get(ctx, v1.GateSecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return credentials{}, fmt.Errorf("there is no Secret %s in namespace %s", v1.GateSecret, s.namespace)
	}
	if err != nil {
		return credentials{}, fmt.Errorf("cannot read Secret %s: %w", v1.GateSecret, apiCause(err))
	}
	login, err := readCredentials(name, secret.Data)
	if err != nil {
		return credentials{}, fmt.Errorf("cannot use Secret %s: %w", v1.GateSecret, err)
	}
	return login, nil
}

func readCredentials(name string, data map[string][]byte) (credentials, error) {
	// A value that came from a file usually ends in a line break.
	value := func(key string) string { return strings.TrimRight(string(data[name+"."+key]), "\r\n") }
	token, username, password, ca := strings.TrimSpace(value("token")), value("username"), value("password"), value("ca.crt")

	var login credentials
	switch {
	case token+username+password+ca == "":
		return login, fmt.Errorf("it has none of the keys %[1]s.token, %[1]s.username, %[1]s.password and %[1]s.ca.crt", name)
	case token != "" && username+password != "":
		return login, fmt.Errorf("it has both %s.token and a username or password: keep one", name)
	case (username == "") != (password == ""):
		return login, fmt.Errorf("it needs both %[1]s.username and %[1]s.password", name)
	case strings.ContainsFunc(token, unicode.IsSpace):
		return login, fmt.Errorf("%s.token must be one word, without Bearer", name)
	case token != "":
		login.authorization, login.secrets = "Bearer "+token, []string{token}
	case username != "":
		pair := base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
		login.authorization, login.secrets = "Basic "+pair, []string{pair, password}
	}
	if ca != "" {
		login.roots = x509.NewCertPool()
		if !login.roots.AppendCertsFromPEM([]byte(ca)) {
			return credentials{}, fmt.Errorf("%s.ca.crt holds no PEM certificate", name)
		}
	}
	return login, nil
}

// hide removes the credentials from a message, in case a server has echoed them.
func (c credentials) hide(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return errors.New(text)
}
