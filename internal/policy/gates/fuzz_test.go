package gates

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func FuzzOnlyAWholeAnswerOpensAGate(f *testing.F) {
	for _, seed := range []string{
		`{"status":"success","data":{"resultType":"scalar","result":[1,"1"],"alerts":[]}}`,
		`{"status":"success","data":{"resultType":"vector","result":[{"metric":{"a":"b"},"value":[1,"0"]}]}}`,
		`[{"labels":{"alertname":"A"},"status":{"state":"suppressed"}}]`, `<html>`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var answer struct{ Status string }
		_ = json.Unmarshal(body, &answer) // What is no object has no status.
		prometheus := new(Alerts).JudgePrometheus(body) == nil || new(Query).Judge(body) == nil
		alertmanager := new(Alerts).JudgeAlertmanager(body) == nil
		if prometheus && answer.Status != "success" || alertmanager && (!json.Valid(body) || !strings.HasPrefix(strings.TrimSpace(string(body)), "[")) {
			t.Errorf("%q opens a gate", body)
		}
	})
}

func FuzzAnAlertOfAnyNameClosesAGate(f *testing.F) {
	f.Add("")
	f.Add("a\n\"b\xff")
	f.Fuzz(func(t *testing.T, name string) {
		quoted, _ := json.Marshal(name) // Any text encodes.
		alerts := fmt.Sprintf(`[{"labels":{"alertname":%s},"state":"firing","status":{"state":"active"}}]`, quoted)
		if new(Alerts).JudgeAlertmanager([]byte(alerts)) == nil || new(Alerts).JudgePrometheus([]byte(`{"status":"success","data":{"alerts":`+alerts+`}}`)) == nil {
			t.Errorf("alert %q leaves a gate open", name)
		}
	})
}

func FuzzAURLWithAPasswordIsRefusedUnquoted(f *testing.F) {
	f.Add("https://", "@host/path")
	f.Add("http://host/?", "")
	f.Add("", "@%zz")
	f.Fuzz(func(t *testing.T, before, after string) {
		const password = "me:ThePassword"
		server, err := ReadServer(v1.GateServer{URL: before + password + after})
		if strings.Contains(fmt.Sprint(err), password) || err == nil && (server.URL.User != nil || server.URL.RawQuery != "") {
			t.Errorf("got %v, %v", server.URL, err)
		}
	})
}
