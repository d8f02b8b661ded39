package bottlerocket

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzOnlyAPreparesOwnOutputNamesANewImage(f *testing.F) {
	const staged = `{"update_state":"Staged","available_updates":["1.2.0"],"staging_partition":{"image":{"version":"1.2.0"}},"most_recent_command":`
	f.Add([]byte(staged + `{"cmd_type":"prepare","cmd_status":"Success","stderr":"Starting update to v1.1.0\n"}}`))
	f.Add([]byte(staged + `{"cmd_type":"prepare","cmd_status":"Failed","stderr":"Starting update to 1.1.0"}}`))
	f.Add([]byte(staged + `null}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var s status
		if json.Unmarshal(body, &s) != nil {
			return
		}
		if got := s.written(""); got != "" && (s.Last.Command != prepare || !s.Last.succeeded() || !strings.Contains(s.Last.Stderr, got)) {
			t.Errorf("%s proves %q", body, got)
		}
		if s.follows("1.1.0", "1.0.0") && s.Chosen.Version != "" && s.Chosen.Version != "1.1.0" {
			t.Errorf("%s follows a lock to 1.1.0", body)
		}
	})
}
