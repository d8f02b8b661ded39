package gatecheck

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"

	"k8s.io/client-go/kubernetes"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/internal/text"
)

// maxAnswer is the most bytes in one answer, after decompression.
const maxAnswer = 32 << 20

var errTooLarge = fmt.Errorf("the answer is larger than %d MiB", maxAnswer>>20)

// sources fetches what gates judge.
type sources struct {
	kube      kubernetes.Interface
	namespace string
}

// check returns why a gate is closed, or nil if it is open.
func (s sources) check(ctx context.Context, gate gates.Gate) error {
	switch {
	case gate.PrometheusAlerts != nil:
		return s.askForAlerts(ctx, gate.PrometheusAlerts)
	case gate.PrometheusQuery != nil:
		// The names of many nodes do not fit into a URL.
		query := queryCall(gate.PrometheusQuery.Text)
		query.post = gate.PrometheusQuery.HasNodeNames
		return s.ask(ctx, gate.PrometheusQuery.Server, query, gate.PrometheusQuery.Judge)
	case gate.AlertmanagerAlerts != nil:
		active := call{path: "api/v2/alerts", values: url.Values{"silenced": {"false"}, "inhibited": {"false"}}}
		return s.ask(ctx, gate.AlertmanagerAlerts.Server, active, gate.AlertmanagerAlerts.JudgeAlertmanager)
	default:
		return s.checkObjects(ctx, gate.Objects)
	}
}

func readAnswer(body io.Reader) ([]byte, error) {
	answer, err := io.ReadAll(io.LimitReader(body, maxAnswer+1))
	if len(answer) > maxAnswer {
		return nil, errTooLarge
	}
	return answer, err
}

// stableError describes a failed request in fixed words. The original error can hold ports and times,
// which differ at each check, and whatever the server sent.
func stableError(err error) error {
	var (
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		errno       syscall.Errno
	)
	switch {
	case errors.Is(err, errTooLarge):
		return errTooLarge
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no answer within %s", text.Duration(checkTimeout))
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
