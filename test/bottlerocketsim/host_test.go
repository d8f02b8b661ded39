package bottlerocketsim

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

type session struct {
	*testing.T
	*Host
}

func newSession(t *testing.T, config Config) session {
	config.Root, config.Version, config.Repository = t.TempDir(), "1.0.0", NewRepository("1.0.0", "1.1.0")
	host, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	return session{t, host}
}

func (s session) call(method, path, body string) (int, string) {
	request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	s.handler(s.BootID()).ServeHTTP(reply, request)
	return reply.Code, reply.Body.String()
}

func (s session) want(method, path, body string, code int, text string) {
	s.Helper()
	if gotCode, got := s.call(method, path, body); gotCode != code || !strings.Contains(got, text) {
		s.Fatalf("%s %s: got %d %s, want %d with %s", method, path, gotCode, got, code, text)
	}
}

// act runs an action to its end, and looks for the text in the status.
func (s session) act(action, text string) {
	s.Helper()
	s.want("POST", "/actions/"+action, "", http.StatusNoContent, "")
	for code := http.StatusLocked; code == http.StatusLocked; time.Sleep(time.Millisecond) {
		code, _ = s.call("GET", "/updates/status", "")
	}
	s.want("GET", "/updates/status", "", http.StatusOK, text)
}

func TestARunningCommandHoldsTheLock(t *testing.T) {
	s := newSession(t, Config{CommandTime: time.Hour})
	s.want("GET", "/updates/status", "", http.StatusNotFound, "uninitialized")
	s.want("POST", "/actions/prepare-update", "", http.StatusConflict, "")
	s.want("GET", "/updates/status", "", http.StatusOK, `"most_recent_command":null`)
	s.want("POST", "/actions/refresh-updates", "", http.StatusNoContent, "")
	s.want("GET", "/updates/status", "", http.StatusLocked, "")
	s.want("POST", "/actions/activate-update", "", http.StatusLocked, "")
	s.want("GET", "/os", "", http.StatusOK, `"version_id":"1.0.0"`)
}

func TestCommittedSettingsReachTheUpdaterLater(t *testing.T) {
	s := newSession(t, Config{SettingsTime: time.Hour})
	s.want("PATCH", "/settings?tx=a", `{"updates":{"version-lock":"1.x"}}`, http.StatusBadRequest, "")
	s.want("PATCH", "/settings?tx=a", `{"updates":{"version-lock":"1.0.0"}}`, http.StatusNoContent, "")
	s.want("POST", "/tx/commit_and_apply", "", http.StatusUnprocessableEntity, "")
	s.want("POST", "/tx/commit_and_apply?tx=a", "", http.StatusOK, "version-lock")
	s.want("GET", "/settings?prefix=updates", "", http.StatusOK, `"version-lock":"1.0.0"`)
	s.act("refresh-updates", `"update_state":"Available"`)
}

func TestPrepareChoosesAgainButKeepsTheLabel(t *testing.T) {
	s := newSession(t, Config{})
	s.act("refresh-updates", "Available")
	s.config.Repository.Publish("1.2.0")
	s.act("prepare-update", `"staging_partition":{"image":{"arch":"x86_64","version":"1.1.0"`)
	s.act("activate-update", "Ready")
	s.want("POST", "/actions/activate-update", "", http.StatusConflict, "")
	s.config.Repository.SetReachable(false)
	s.act("deactivate-update", "Failed")
	s.PowerOff()
	if err := s.PowerOn(); err != nil || s.Version() != "1.2.0" {
		t.Errorf("booted %s: %v", s.Version(), err)
	}
	s.want("GET", "/updates/status", "", http.StatusNotFound, "")
}
