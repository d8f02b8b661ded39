package integrator

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/endpoint"
	"github.com/refit-operator/refit/services/internal/worker"
)

// maxQuoted is how much of a receiver's or a container's own words a status shows.
const maxQuoted = 200

// askAgainOn are the answers of a receiver that is still at work, or is not there just now.
var askAgainOn = []int{
	http.StatusAccepted, http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// call cannot know whether a request that got no answer has had its effect, so every repeat has the same key.
func (i *Integrator) call(ctx context.Context, hook hookRun) bus.Result {
	server, err := policy.HookServer(*hook.HTTP)
	if err != nil {
		return worker.Failed(v1.ReasonHookFailed, "Its "+err.Error())
	}
	body, _ := json.Marshal(hook.facts()) // Plain data, which always encodes.
	code, answer, err := i.api.Send(ctx, server, Request{Method: http.MethodPost, URL: server.URL, Header: http.Header{"Idempotency-Key": {`"` + hook.id() + `"`}}, Body: body})
	if err != nil {
		return worker.Waiting(v1.ReasonHookRunning, "The integrator keeps trying: "+err.Error())
	}
	message := server.URL.String() + " answered " + endpoint.Status(code)
	// Only this field is quoted, since a policy must not become a way to read other servers.
	var said struct {
		Message string `json:"refitMessage"`
	}
	if json.Unmarshal(answer, &said) == nil && said.Message != "" {
		message += ": " + bus.CleanText(said.Message, maxQuoted)
	}
	switch {
	case slices.Contains(askAgainOn, code):
		return worker.Waiting(v1.ReasonHookRunning, message)
	case code/100 == 2:
		return worker.Done("", message)
	default:
		return worker.Failed(v1.ReasonHookFailed, message)
	}
}
