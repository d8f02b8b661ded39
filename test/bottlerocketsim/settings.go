package bottlerocketsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const latest = "latest"

type settings struct {
	VersionLock string `json:"version-lock"`
	IgnoreWaves bool   `json:"ignore-waves"`
	Seed        int    `json:"seed"`
}

type settingsPatch struct {
	VersionLock *string `json:"version-lock,omitempty"`
	IgnoreWaves *bool   `json:"ignore-waves,omitempty"`
}

type updates[T settings | settingsPatch] struct {
	Updates T `json:"updates"`
}

func (p settingsPatch) keys() []string {
	keys := []string{}
	if p.VersionLock != nil {
		keys = append(keys, "settings.updates.version-lock")
	}
	if p.IgnoreWaves != nil {
		keys = append(keys, "settings.updates.ignore-waves")
	}
	return keys
}

func transaction(r *http.Request) string { return cmp.Or(r.URL.Query().Get("tx"), "default") }

func (h *Host) getSettings(r *http.Request) reply {
	for _, name := range []string{"prefix", "keys"} {
		if query := r.URL.Query(); query.Has(name) && query.Get(name) == "" {
			return reply{http.StatusBadRequest, "Input '" + name + "' cannot be empty"}
		}
	}
	return jsonReply(updates[settings]{h.committed})
}

func (h *Host) patchSettings(r *http.Request) reply {
	if r.Header.Get("Content-Type") != "application/json" {
		return reply{http.StatusBadRequest, "Content type error"}
	}
	var body updates[settingsPatch]
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return reply{http.StatusBadRequest, "Json deserialize error: " + err.Error()}
	}
	if lock := body.Updates.VersionLock; lock != nil && *lock != latest {
		if _, err := semver.StrictNewVersion(strings.TrimPrefix(*lock, "v")); err != nil {
			return reply{http.StatusBadRequest, "Json deserialize error: invalid version " + *lock}
		}
	}
	before := h.pending[transaction(r)]
	h.pending[transaction(r)] = settingsPatch{
		VersionLock: cmp.Or(body.Updates.VersionLock, before.VersionLock),
		IgnoreWaves: cmp.Or(body.Updates.IgnoreWaves, before.IgnoreWaves),
	}
	return reply{code: http.StatusNoContent}
}

func (h *Host) getTransaction(r *http.Request) reply {
	return jsonReply(updates[settingsPatch]{h.pending[transaction(r)]})
}

func (h *Host) deleteTransaction(r *http.Request) reply {
	keys := h.pending[transaction(r)].keys()
	delete(h.pending, transaction(r))
	return jsonReply(keys)
}

func (h *Host) commit(r *http.Request) reply {
	patch := h.pending[transaction(r)]
	if len(patch.keys()) == 0 {
		return reply{http.StatusUnprocessableEntity, "Tried to commit with no pending changes"}
	}
	h.committed.VersionLock = *cmp.Or(patch.VersionLock, &h.committed.VersionLock)
	h.committed.IgnoreWaves = *cmp.Or(patch.IgnoreWaves, &h.committed.IgnoreWaves)
	return h.deleteTransaction(r)
}

func (h *Host) apply(*http.Request) reply {
	h.later(h.config.SettingsTime, func() { h.applied = h.committed })
	return reply{code: http.StatusNoContent}
}

func (h *Host) commitAndApply(r *http.Request) reply {
	answer := h.commit(r)
	if answer.code == http.StatusOK {
		h.apply(r)
	}
	return answer
}
