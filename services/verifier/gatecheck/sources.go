package gatecheck

import (
	"context"

	"k8s.io/client-go/kubernetes"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/services/internal/endpoint"
)

// sources fetches what gates judge.
type sources struct {
	kube      kubernetes.Interface
	namespace string
	firstUse  *firstUse
	// anySilences reports whether a policy has Refit make silences.
	anySilences func() bool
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
		return s.askAlertmanager(ctx, gate.AlertmanagerAlerts)
	default:
		return s.checkObjects(ctx, gate.Objects)
	}
}

// login returns the server's credentials, if they may go there.
func (s sources) login(ctx context.Context, server gates.Server) (endpoint.Login, error) {
	login, err := endpoint.ReadLogin(ctx, s.kube, s.namespace, server.Credentials)
	switch {
	case err != nil:
	case login.HasSecret() && len(login.URLs) == 0:
		err = s.firstUse.mayGoTo(ctx, server, login.SecretKeys)
	default:
		err = login.MayGoTo(server)
	}
	return login, err
}
