package bottlerocket

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	callTimeout = 30 * time.Second
	// changeGrace gives a request that changes the host time to finish after a cancel, before its caller undoes it.
	changeGrace  = 2 * time.Second
	maxReplySize = 1 << 20
)

// apiError is a reply with a status other than success.
type apiError struct {
	code int
	text string
}

func (e *apiError) Error() string {
	// These errors are the only sign that the host's settings are locked down.
	if strings.Contains(e.text, "Live datastore missing") || strings.Contains(e.text, "Required key not available") {
		return "the host's settings cannot be reached, as after apiclient lockdown. Such a host cannot be updated in place: replace it, or label its Node refit.dev/ignore=true"
	}
	return fmt.Sprintf("the host answered %d: %s", e.code, e.text)
}

func hasCode(err error, code int) bool {
	reply, ok := errors.AsType[*apiError](err)
	return ok && reply.code == code
}

// call makes one request on a connection of its own, so that no request is retried implicitly, and a
// restarted server is found again.
func (d *Driver) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reply, err := d.exchange(ctx, method, path, body)
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", method, path, cmp.Or(ctx.Err(), err))
	}
	return reply, nil
}

func (d *Driver) exchange(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	conn, err := d.config.Dial(ctx, socket)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	grace := changeGrace
	if method == http.MethodGet {
		grace = 0
	}
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(grace)) })()
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxReplySize)), request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		return nil, &apiError{code: response.StatusCode, text: strings.TrimSpace(string(reply))}
	}
	return reply, err
}

func get[T any](ctx context.Context, d *Driver, path string) (T, error) {
	var value T
	reply, err := d.call(ctx, http.MethodGet, path, nil)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(reply, &value); err != nil {
		return value, fmt.Errorf("cannot read the answer to GET %s: %w", path, err)
	}
	return value, nil
}

// poller spaces out polls: quickly at first, then twice a second.
type poller struct{ delay time.Duration }

func (p *poller) wait(ctx context.Context) error {
	p.delay = min(max(2*p.delay, 10*time.Millisecond), 500*time.Millisecond)
	sleep(ctx, p.delay)
	return ctx.Err()
}

// sleep returns after d, or as soon as ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
