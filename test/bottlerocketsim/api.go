package bottlerocketsim

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
)

type reply struct {
	code int
	body string
}

func jsonReply[T any](value T) reply {
	body, err := json.Marshal(value)
	if err != nil {
		return reply{http.StatusInternalServerError, err.Error()}
	}
	return reply{http.StatusOK, string(body)}
}

// handler serves one boot. Like the real server, it handles one call at a time.
func (h *Host) handler(bootID string) http.Handler {
	action := func(command Command) func(*http.Request) reply {
		return func(*http.Request) reply { return h.start(command) }
	}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) reply{
		"GET /os":                         h.getOS,
		"GET /updates/status":             h.getStatus,
		"POST /actions/refresh-updates":   action(Refresh),
		"POST /actions/prepare-update":    action(Prepare),
		"POST /actions/activate-update":   action(Activate),
		"POST /actions/deactivate-update": action(Deactivate),
		"POST /actions/reboot":            h.reboot,
		"GET /settings":                   h.getSettings,
		"PATCH /settings":                 h.patchSettings,
		"GET /tx":                         h.getTransaction,
		"DELETE /tx":                      h.deleteTransaction,
		"POST /tx/commit":                 h.commit,
		"POST /tx/apply":                  h.apply,
		"POST /tx/commit_and_apply":       h.commitAndApply,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			var answer reply
			h.locked(func() {
				if err == nil && h.isUp(bootID) {
					answer = handle(r)
				}
			})
			if answer.code == 0 {
				panic(http.ErrAbortHandler)
			}
			if h.config.OnRequest != nil {
				h.config.OnRequest(r.Method, r.URL.Path)
			}
			w.WriteHeader(answer.code)
			_, _ = io.WriteString(w, answer.body)
		})
	}
	return mux
}

func (h *Host) getOS(*http.Request) reply {
	return jsonReply(map[string]string{
		"pretty_name": h.prettyName(),
		"variant_id":  h.config.Variant,
		"version_id":  h.version,
		"build_id":    "00000000",
		"arch":        h.config.Arch,
	})
}

func (h *Host) getStatus(*http.Request) reply {
	switch {
	case h.busy:
		return reply{http.StatusLocked, "Unable to obtain shared lock for reading update status: lock held"}
	case h.status == nil:
		return reply{http.StatusNotFound, "Update status is uninitialized, refresh-updates to initialize it"}
	}
	return jsonReply(h.status)
}

// reboot looks at neither the update state nor the lock.
func (h *Host) reboot(*http.Request) reply {
	h.rebootRequests++
	if !h.ignoreReboots && !h.goingDown && h.config.OnReboot != nil {
		h.goingDown = true
		go h.config.OnReboot()
	}
	return reply{code: http.StatusNoContent}
}
