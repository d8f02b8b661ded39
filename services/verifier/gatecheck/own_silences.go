package gatecheck

import (
	"context"
	"net/url"

	"github.com/refit-operator/refit/internal/policy/gates"
)

// askAlertmanager also counts the alerts that only Refit has silenced, or its silences would open its own gates.
func (s sources) askAlertmanager(ctx context.Context, gate *gates.Alerts) error {
	login, err := s.login(ctx, gate.Server)
	if err != nil {
		return err
	}
	alerts := call{path: "api/v2/alerts", values: url.Values{"silenced": {"false"}, "inhibited": {"false"}}}
	if s.anySilences == nil || !s.anySilences() {
		body, _, err := answerOf(ctx, gate.Server, login, alerts)
		if err != nil {
			return err
		}
		return login.Hide(gate.JudgeAlertmanager(body))
	}
	alerts.values.Set("silenced", "true")
	body, _, err := answerOf(ctx, gate.Server, login, alerts)
	if err != nil {
		return err
	}
	return login.Hide(gate.JudgeSilencedToo(body, func(id string) ([]byte, error) {
		silence, _, err := answerOf(ctx, gate.Server, login, call{path: "api/v2/silence/" + url.PathEscape(id)})
		return silence, err
	}))
}
