package policy

import (
	"encoding/json"
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func FuzzAnySpecGivesUsableRulesAndAFaultNamesItsField(f *testing.F) {
	for _, seed := range []string{
		`{"version":{"pin":"v1.2.3","minAge":"1h","deny":["1.0.0"]},"budget":{"maxUnavailable":"10%"},"canary":{"nodes":-1}}`,
		`{"budget":{"maxUnavailable":0},"drain":{"timeout":"0s"},"nodeSelector":{"matchLabels":{"a b":""}}}`,
		`{"gates":[{"name":"a","prometheusAlerts":{"url":"http://p","include":["Ceph.*"]}}]}`,
		`{"gates":[{"name":"a","objects":{"apiVersion":"v1","kind":"Pod","expression":"object.a == 1"}}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var spec v1.UpdatePolicySpec
		if json.Unmarshal(text, &spec) != nil {
			return
		}
		r, err := Read(spec)
		if err != nil && !strings.HasPrefix(err.Error(), "spec.") {
			t.Errorf("the error names no field: %v", err)
		}
		if r.Selector == nil || r.MaxUnavailable.Of(1) < 1 || r.MaxUnavailable.Percent > 100 || r.CanaryNodes < 0 ||
			min(r.MinAge, r.Soak) < 0 || min(r.Drain.Timeout, r.RebootTimeout, r.VerifyTimeout) <= 0 {
			t.Errorf("%s gave %+v", text, r)
		}
	})
}
