// Package endpoint sends requests to the HTTP servers that a policy names. It reads their
// credentials from the Secret refit-gates, and decides where those may go.
package endpoint

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/internal/text"
	"github.com/refit-operator/refit/internal/version"
)

const (
	// MaxAnswer is the most bytes in one answer, after decompression.
	MaxAnswer = 32 << 20
	// Timeout is how long a server gets to answer.
	Timeout = 8 * time.Second
)

var errTooLarge = fmt.Errorf("the answer is larger than %d MiB", MaxAnswer>>20)

// Send makes one request in the name of a service, and follows no redirect. The caller must
// have checked that the login may go to the server. The error is from StableError.
func Send(service string, server gates.Server, login Login, request *http.Request) (code int, body []byte, err error) {
	request.Header.Set("User-Agent", "refit-"+service+"/"+version.Version())
	if login.authorization != "" {
		request.Header.Set("Authorization", login.authorization)
	}
	if server.Tenant != "" {
		request.Header.Set("X-Scope-OrgID", server.Tenant)
	}
	client := http.Client{
		// A new connection for each request lets a new CA take effect at once.
		Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: login.roots}, TLSHandshakeTimeout: 2 * Timeout,
			Proxy: http.ProxyURL(server.Proxy), DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		body, err = ReadAnswer(response.Body)
	}
	if err != nil {
		return 0, nil, fmt.Errorf("cannot ask %s: %w", server.URL, StableError(err))
	}
	return response.StatusCode, body, nil
}

// Status describes an HTTP status code.
func Status(code int) string {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
	if code/100 == 3 {
		return status + ", and redirects are not followed"
	}
	return status
}

// ReadAnswer refuses an answer above MaxAnswer.
func ReadAnswer(body io.Reader) ([]byte, error) {
	answer, err := io.ReadAll(io.LimitReader(body, MaxAnswer+1))
	if len(answer) > MaxAnswer {
		return nil, errTooLarge
	}
	return answer, err
}

// StableError describes a failed request in fixed words. The original error can hold ports and times,
// which differ at each request, and whatever the server sent.
func StableError(err error) error {
	var (
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		errno       syscall.Errno
		status      apierrors.APIStatus
	)
	switch {
	case errors.As(err, &status):
		return errors.New("the API server answered " + Status(int(status.Status().Code)))
	case errors.Is(err, errTooLarge):
		return errTooLarge
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no answer within %s", text.Duration(Timeout))
	case errors.As(err, &dns):
		return errors.New("its name does not resolve")
	case errors.As(err, &x509.UnknownAuthorityError{}):
		return errors.New("its certificate is from an unknown CA")
	case errors.As(err, &x509.HostnameError{}):
		return errors.New("its certificate is for another name")
	case errors.As(err, &certificate):
		return errors.New("its certificate has expired or is not valid")
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("it speaks http, not https")
	case errors.As(err, &errno):
		return errno
	default:
		return errors.New("the connection broke, or the answer is malformed")
	}
}
