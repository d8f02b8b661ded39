package integrator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/services/internal/endpoint"
)

// alertmanager is a client of version 2 of Alertmanager's API.
type alertmanager struct {
	api    API
	server gates.Server
}

type silence struct {
	ID        string          `json:"id,omitempty"`
	Matchers  []gates.Matcher `json:"matchers"`
	StartsAt  time.Time       `json:"startsAt"`
	EndsAt    time.Time       `json:"endsAt"`
	CreatedBy string          `json:"createdBy"`
	Comment   string          `json:"comment"`
	Status    struct {
		State string `json:"state"`
	} `json:"status,omitzero"`
}

func (s silence) inForce() bool { return s.Status.State != "expired" }

var errNotAlertmanager = errors.New("the answer is not from Alertmanager's API: check the url")

func ask[Answer any](ctx context.Context, am alertmanager, request Request) (answer Answer, _ error) {
	code, body, err := am.api.Send(ctx, am.server, request)
	switch {
	case err != nil:
		return answer, err
	case code/100 != 2:
		return answer, fmt.Errorf("%s answered %s", am.server.URL, endpoint.Status(code))
	case request.Method != http.MethodDelete && json.Unmarshal(body, &answer) != nil:
		return answer, errNotAlertmanager
	default:
		return answer, nil
	}
}

func (am alertmanager) at(path ...string) *url.URL {
	return am.server.URL.JoinPath("api/v2").JoinPath(path...)
}

// silences includes those that have expired.
func (am alertmanager) silences(ctx context.Context) ([]silence, error) {
	return ask[[]silence](ctx, am, Request{Method: http.MethodGet, URL: am.at("silences")})
}

func (am alertmanager) silence(ctx context.Context, id string) (silence, error) {
	return ask[silence](ctx, am, Request{Method: http.MethodGet, URL: am.at("silence", url.PathEscape(id))})
}

// put creates a silence, or changes the one with its ID.
func (am alertmanager) put(ctx context.Context, s silence) (id string, _ error) {
	s.Status.State, s.StartsAt, s.EndsAt = "", s.StartsAt.UTC(), s.EndsAt.UTC()
	body, err := json.Marshal(s)
	if err != nil {
		return "", err
	}
	answer, err := ask[struct{ SilenceID string }](ctx, am, Request{Method: http.MethodPost, URL: am.at("silences"), Body: body})
	if err == nil && answer.SilenceID == "" {
		err = errNotAlertmanager
	}
	return answer.SilenceID, err
}

func (am alertmanager) expire(ctx context.Context, id string) error {
	_, err := ask[struct{}](ctx, am, Request{Method: http.MethodDelete, URL: am.at("silence", url.PathEscape(id))})
	return err
}

// silencesAtWork lists the IDs of the silences that keep an alert quiet now.
func (am alertmanager) silencesAtWork(ctx context.Context) (ids []string, _ error) {
	address := am.at("alerts")
	address.RawQuery = "active=false"
	alerts, err := ask[[]struct{ Status struct{ SilencedBy []string } }](ctx, am, Request{Method: http.MethodGet, URL: address})
	for _, alert := range alerts {
		ids = append(ids, alert.Status.SilencedBy...)
	}
	return ids, err
}
