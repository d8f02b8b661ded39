package gatecheck

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/internal/version"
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
	login, err := s.credentials(ctx, server.Credentials)
	if err != nil {
		return err
	}
	body, _, err := answerOf(ctx, server, login, c)
	if err != nil {
		return err
	}
	return login.hide(judge(body))
}

// askForAlerts reads both the list of alerts and the series ALERTS. A rule evaluator such as vmalert
// has only the list, and a store such as VictoriaMetrics has only the series.
func (s sources) askForAlerts(ctx context.Context, gate *gates.Alerts) error {
	login, err := s.credentials(ctx, gate.Credentials)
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
		return login.hide(gate.JudgePrometheus(queried))
	case noQueries:
		return login.hide(gate.JudgePrometheus(listed))
	default:
		return login.hide(gate.JudgePrometheus(listed, queried))
	}
}

// answerOf returns a successful answer. With an error, it also says whether the server has no such path.
func answerOf(ctx context.Context, server gates.Server, login credentials, c call) (_ []byte, unserved bool, _ error) {
	code, body, err := send(ctx, server, c, login)
	switch {
	case err != nil:
		return nil, false, fmt.Errorf("cannot ask %s: %w", server.URL, stableError(err))
	case code != http.StatusOK:
		// VictoriaMetrics' programs answer an unknown path with 400.
		unserved = code == http.StatusNotFound || code == http.StatusNotImplemented || code == http.StatusBadRequest && bytes.Contains(body, []byte("unsupported path"))
		return nil, unserved, login.hide(fmt.Errorf("%s answered %s", server.URL, refusal(code, body)))
	}
	return body, false, nil
}

func send(ctx context.Context, server gates.Server, c call, login credentials) (code int, body []byte, err error) {
	request, err := c.request(ctx, server.URL)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("User-Agent", "refit-verifier/"+version.Version())
	if login.authorization != "" {
		request.Header.Set("Authorization", login.authorization)
	}
	if server.Tenant != "" {
		request.Header.Set("X-Scope-OrgID", server.Tenant)
	}
	client := http.Client{
		// A new connection for each check lets a new CA take effect at once.
		Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: login.roots}, TLSHandshakeTimeout: 2 * checkTimeout,
			Proxy: http.ProxyURL(server.Proxy), DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err = readAnswer(response.Body)
	return response.StatusCode, body, err
}

// refusal quotes only Prometheus's complaint about a query. Other bodies may hold anything.
func refusal(code int, body []byte) string {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
	var complaint struct{ ErrorType, Error string }
	switch {
	case code/100 == 3:
		return status + ", and redirects are not followed"
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return status + ": check the gate's credentials"
	case json.Unmarshal(body, &complaint) == nil && complaint.ErrorType == "bad_data":
		return status + ": " + complaint.Error
	}
	return status
}
