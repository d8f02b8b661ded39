package gates

import (
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestOnlyFiringAlertsThatThePatternsPickBlock(t *testing.T) {
	const answer = `{"status":"success","data":{"alerts":[
		{"labels":{"alertname":"Watchdog"},"annotations":{},"state":"firing","value":"1e+00"},
		{"labels":{"alertname":"CephOSDDown","osd":"1"},"state":"firing"},
		{"labels":{"alertname":"CephOSDDown","osd":"2"},"state":"firing"},
		{"labels":{"alertname":"CephNearFull"},"state":"firing"},
		{"labels":{"alertname":"SlowBurn"},"state":"pending"}]}}`
	for patterns, want := range map[string]string{
		"":                                       "alerts: CephNearFull, CephOSDDown, Watchdog",
		"exclude: [watchdog]":                    "alerts: CephNearFull, CephOSDDown",
		"exclude: [Ceph, 'Watch|Down']":          "alerts: CephNearFull, CephOSDDown, Watchdog",
		"include: [Ceph.*], exclude: ['.*Full']": "alerts: CephOSDDown",
		"includePending: true, exclude: [Ceph.*]": "firing or pending alerts: SlowBurn, Watchdog",
		"include: [SlowBurn]":                     "",
	} {
		t.Run(patterns, func(t *testing.T) {
			gate := gateOf(t, "prometheusAlerts: {url: 'http://p', "+patterns+"}")
			expect(t, gate.PrometheusAlerts.JudgePrometheus([]byte(answer)), want)
		})
	}
}

func TestSuppressedAlertsDoNotBlock(t *testing.T) {
	gate := gateOf(t, "alertmanagerAlerts: {url: 'http://a', exclude: [Watchdog]}").AlertmanagerAlerts
	expect(t, gate.JudgeAlertmanager([]byte(`[]`)), "")
	expect(t, gate.JudgeAlertmanager([]byte(`[
		{"labels":{"alertname":"Silenced"},"status":{"state":"suppressed","silencedBy":["1"],"inhibitedBy":[]}},
		{"labels":{"alertname":"Inhibited"},"status":{"state":"suppressed","silencedBy":[],"inhibitedBy":["2"]}},
		{"labels":{"alertname":"Watchdog"},"status":{"state":"active"}},
		{"labels":{"alertname":"New"},"status":{"state":"unprocessed"}},
		{"labels":{"alertname":"Active"},"status":{"state":"active"}}]`)), "alerts: Active, New")
}

func TestRefitsOwnSilenceOpensNoGate(t *testing.T) {
	gate := gateOf(t, "alertmanagerAlerts: {url: 'http://a'}").AlertmanagerAlerts
	author := func(id string) ([]byte, error) { return []byte(`{"createdBy":"` + id + `"}`), nil }
	expect(t, gate.JudgeSilencedToo([]byte(`[
		{"labels":{"alertname":"Ours"},"status":{"state":"suppressed","silencedBy":["refit/a","refit/b"]}},
		{"labels":{"alertname":"Both"},"status":{"state":"suppressed","silencedBy":["refit/a","alice"]}},
		{"labels":{"alertname":"Inhibited"},"status":{"state":"suppressed","silencedBy":["refit/a"],"inhibitedBy":["2"]}},
		{"labels":{"alertname":"Muted"},"status":{"state":"suppressed"}}]`), author), "alerts: Ours")
}

func TestAQueryOpensOnlyWithOnes(t *testing.T) {
	for data, want := range map[string]string{
		`"vector","result":[{"metric":{},"value":[1.5,"1"]}]`: "",
		`"scalar","result":[1.5,"1"]`:                         "",
		`"scalar","result":[1.5,"0"]`:                         "does not return 1",
		`"scalar","result":[1.5,"NaN"]`:                       "does not return 1",
		`"vector","result":[{"metric":{},"value":[1.5,"7"]}]`: "does not return 1",
		`"vector","result":[{"metric":{},"histogram":[]}]`:    "does not return 1",
		`"vector","result":[]`:                                "returns nothing, and must return 1",
		`"string","result":[1.5,"1"]`:                         "== bool 1 does",
		`"matrix","result":[]`:                                "== bool 1 does",

		`"vector","result":[{"metric":{"job":"a"},"value":[1,"1"]},{"metric":{"__name__":"up","job":"b","az":"c"},"value":[1,"0"]}]`: `for up{az="c",job="b"}`,
	} {
		t.Run(data, func(t *testing.T) {
			expect(t, new(Query).Judge([]byte(`{"status":"success","data":{"resultType":`+data+`}}`)), want)
		})
	}
}

func TestAPartialOrForeignAnswerCloses(t *testing.T) {
	alerts := new(Alerts)
	for _, body := range []string{``, `null`, `{}`, `<html>Sign in</html>`, `{"status":"success"}`, `{"status":"error","data":{}}`} {
		for _, judge := range []func([]byte) error{func(body []byte) error { return alerts.JudgePrometheus(body) }, alerts.JudgeAlertmanager, new(Query).Judge} {
			expect(t, judge([]byte(body)), "check the url")
		}
	}
	const good = `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"alertstate":"pending"},"value":[1,"1"]}]},"warnings":`
	for _, judge := range []func([]byte) error{func(body []byte) error { return alerts.JudgePrometheus(body) }, new(Query).Judge} {
		expect(t, judge([]byte(good+`[],"isPartial":true}`)), "did not answer")
		expect(t, judge([]byte(good+`["a store is down"]}`)), "may be incomplete")
		expect(t, judge([]byte(good+`["PromQL info: metric might not be a counter"]}`)), "")
	}
}

func TestOnlyAlertsThatMeetEveryMatcherBlock(t *testing.T) {
	const answer = `{"status":"success","data":{"resultType":"vector","result":[
		{"metric":{"alertname":"Disk","alertstate":"firing","severity":"critical","disk":"sda1"}},
		{"metric":{"alertname":"Noise","alertstate":"firing","severity":"info","namespace":"test"}},
		{"metric":{"alertname":"RefitRolloutStalled","alertstate":"firing","severity":"warning"}}]}}`
	for matchers, want := range map[string]string{
		`severity=~"warning|critical"`:            "alerts: Disk",
		` { namespace != "test" } `:               "alerts: Disk",
		`severity=info`:                           "alerts: Noise",
		`namespace=""`:                            "alerts: Disk",
		`disk=~"sda\d"`:                           "alerts: Disk",
		`severity=~"crit"`:                        "",
		`severity=".*"`:                           "",
		`severity!~"critical"; namespace!="test"`: "",
	} {
		gate, err := readAlerts(v1.AlertsGate{GateServer: v1.GateServer{URL: "http://p"}, Matchers: strings.Split(matchers, ";")})
		if err != nil {
			t.Fatal(err)
		}
		t.Run(matchers, func(t *testing.T) { expect(t, gate.JudgePrometheus([]byte(answer)), want) })
	}
}

func TestAMatcherThatWouldMatchNothingByMistakeIsRefused(t *testing.T) {
	for _, text := range []string{``, `critical`, `severity='critical'`, `severity=="critical"`, `a="b", c="d"`, `a=b,c=d`, `a="b`, `a=~"("`, `severity: critical`} {
		if _, err := readMatchers([]string{text}); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}
