package gatecheck

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/services/internal/endpoint"
)

// call is one request to a server's API.
type call struct {
	path   string
	values url.Values
	// post sends the values as a form, and not in the URL.
	post bool
}

func queryCall(query string) call {
	return call{path: "api/v1/query", values: url.Values{"query": {query}, "timeout": {checkTimeout.String()}}}
}

func (c call) request(ctx context.Context, server *url.URL) (*http.Request, error) {
	address := server.JoinPath(c.path)
	if !c.post {
		address.RawQuery = c.values.Encode()
		return http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), strings.NewReader(c.values.Encode()))
	if err == nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request, err
}

// ask judges a server's answer to one request.
func (s sources) ask(ctx context.Context, server gates.Server, c call, judge func([]byte) error) error {
	login, err := s.login(ctx, server)
	if err != nil {
		return err
	}
	body, _, err := answerOf(ctx, server, login, c)
	if err != nil {
		return err
	}
	return login.Hide(judge(body))
}

// askForAlerts reads both the list of alerts and the series ALERTS. A rule evaluator such as vmalert
// has only the list, and a store such as VictoriaMetrics has only the series.
func (s sources) askForAlerts(ctx context.Context, gate *gates.Alerts) error {
	login, err := s.login(ctx, gate.Server)
	if err != nil {
		return err
	}
	listed, noList, listErr := answerOf(ctx, gate.Server, login, call{path: "api/v1/alerts"})
	if listErr != nil && !noList {
		return listErr
	}
	queried, noQueries, queryErr := answerOf(ctx, gate.Server, login, queryCall("ALERTS"))
	switch {
	case queryErr != nil && (!noQueries || noList):
		return queryErr
	case noList:
		return login.Hide(gate.JudgePrometheus(queried))
	case noQueries:
		return login.Hide(gate.JudgePrometheus(listed))
	default:
		return login.Hide(gate.JudgePrometheus(listed, queried))
	}
}

// answerOf returns a successful answer. With an error, it also says whether the server has no such path.
func answerOf(ctx context.Context, server gates.Server, login endpoint.Login, c call) (_ []byte, unserved bool, _ error) {
	request, err := c.request(ctx, server.URL)
	if err != nil {
		return nil, false, endpoint.StableError(err)
	}
	code, body, err := endpoint.Send("verifier", server, login, request)
	switch {
	case err != nil:
		return nil, false, err
	case code != http.StatusOK:
		// VictoriaMetrics' programs answer an unknown path with 400.
		unserved = code == http.StatusNotFound || code == http.StatusNotImplemented || code == http.StatusBadRequest && bytes.Contains(body, []byte("unsupported path"))
		return nil, unserved, login.Hide(fmt.Errorf("%s answered %s", server.URL, refusal(code, body)))
	}
	return body, false, nil
}

// refusal quotes only Prometheus's complaint about a query. Other bodies may hold anything.
func refusal(code int, body []byte) string {
	status := endpoint.Status(code)
	var complaint struct{ ErrorType, Error string }
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return status + ": check the gate's credentials"
	case json.Unmarshal(body, &complaint) == nil && complaint.ErrorType == "bad_data":
		return status + ": " + complaint.Error
	}
	return status
}
