package gatekeeper

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/refit-operator/refit/internal/gates"
	"github.com/refit-operator/refit/internal/version"
)

// ask judges a server's answer to one request.
func (s sources) ask(ctx context.Context, server gates.Server, path string, query url.Values, judge func([]byte) error) error {
	login, err := s.credentials(ctx, server.Credentials)
	if err != nil {
		return err
	}
	address := server.URL.JoinPath(path)
	address.RawQuery = query.Encode()
	code, body, err := get(ctx, address, login)
	switch {
	case err != nil:
		return fmt.Errorf("cannot ask %s: %w", server.URL, plainly(err))
	case code != http.StatusOK:
		return login.hide(fmt.Errorf("%s answered %s", server.URL, refusal(code, body)))
	}
	return login.hide(judge(body))
}

func get(ctx context.Context, address *url.URL, login credentials) (code int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("User-Agent", "refit-verifier/"+version.Version())
	if login.authorization != "" {
		request.Header.Set("Authorization", login.authorization)
	}
	client := http.Client{
		// A connection to each look lets a new CA take effect at once.
		Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: login.roots}, TLSHandshakeTimeout: 2 * lookTimeout,
			DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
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
