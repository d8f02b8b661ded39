package endpoint

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Login is one set of credentials from the Secret. Its zero value is none.
type Login struct {
	// URLs are those in the key NAME.url.
	URLs []*url.URL
	// SecretKeys are all the keys of the Secret that have a value, also those of other credentials.
	SecretKeys []string

	authorization string
	// roots is nil for the system's.
	roots   *x509.CertPool
	secrets []string
}

// ReadLogin reads the credentials of that name, which may be empty.
func ReadLogin(ctx context.Context, kube kubernetes.Interface, namespace, name string) (Login, error) {
	if name == "" {
		return Login{}, nil
	}
	secret, err := kube.CoreV1().Secrets(namespace).Get(ctx, v1.GateSecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Login{}, fmt.Errorf("there is no Secret %s in namespace %s", v1.GateSecret, namespace)
	}
	if err != nil {
		return Login{}, fmt.Errorf("cannot read Secret %s: %w", v1.GateSecret, StableError(err))
	}
	login, err := readCredentials(name, secret.Data)
	if err != nil {
		return Login{}, fmt.Errorf("cannot use Secret %s: %w", v1.GateSecret, err)
	}
	return login, nil
}

func readCredentials(name string, data map[string][]byte) (Login, error) {
	// A value that came from a file usually ends in a line break.
	value := func(key string) string { return strings.TrimRight(string(data[name+"."+key]), "\r\n") }
	token, username, password, ca := strings.TrimSpace(value("token")), value("username"), value("password"), value("ca.crt")

	var login Login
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
	for key, content := range data {
		if len(content) > 0 {
			login.SecretKeys = append(login.SecretKeys, key)
		}
	}
	var err error
	if login.URLs, err = ReadURLs(value("url")); err != nil {
		return Login{}, fmt.Errorf("an entry of %s.%w", name, err)
	}
	if ca != "" {
		login.roots = x509.NewCertPool()
		if !login.roots.AppendCertsFromPEM([]byte(ca)) {
			return Login{}, fmt.Errorf("%s.ca.crt holds no PEM certificate", name)
		}
	}
	return login, nil
}

// HasSecret is false for a login that only names a CA.
func (l Login) HasSecret() bool { return l.authorization != "" }

// Hide removes the credentials from a message, in case a server has echoed them.
func (l Login) Hide(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(l.HideIn(err.Error()))
}

// HideIn is Hide for any text.
func (l Login) HideIn(text string) string {
	for _, secret := range l.secrets {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}
