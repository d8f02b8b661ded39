//go:build real

package real

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

const prometheusOperator = "github.com/prometheus-operator/prometheus-operator@v0.93.0"

func TestMonitorsAndRulesFitThePrometheusOperatorsCRDs(t *testing.T) {
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{})
	found, err := process.Run(t.Context(), "/", "", "go", "mod", "download", "-json", prometheusOperator)
	l.Must(err)
	var module struct{ Dir string }
	l.Must(json.Unmarshal([]byte(found), &module))
	for _, plural := range []string{"servicemonitors", "prometheusrules"} {
		l.Kubectl("apply", "--server-side", "-f", module.Dir+"/example/prometheus-operator-crd/monitoring.coreos.com_"+plural+".yaml")
		l.Kubectl("wait", "--for=condition=Established", "crd/"+plural+".monitoring.coreos.com")
	}
	manifests := labtest.Manifests(t, "metrics: {serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}}\ncompatibility: {kuredMetrics: true}")
	apply := func(text string) (string, error) {
		return l.ControlPlane.Kubectl(t.Context(), text, "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "-f", "-")
	}
	applied, err := apply(manifests)
	l.Must(err)
	for _, object := range []string{"servicemonitor.monitoring.coreos.com/refit-metrics", "prometheusrule.monitoring.coreos.com/refit-alerts"} {
		if !strings.Contains(applied, object) {
			t.Errorf("%s was not applied:\n%s", object, applied)
		}
	}
	if _, err := apply(strings.Replace(manifests, "honorLabels", "honourLabels", 1)); err == nil {
		t.Error("a misspelt field passes, so the CRDs check nothing")
	}
}
