package doctor

import (
	"errors"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/cmd/refit/internal/surge"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestEachFaultOfAnIntegrationIsNamedByItsCheckAlone(t *testing.T) {
	spec := func(text string) change {
		return func(f *Facts) { f.policies.got[0].Spec = *parse[v1.UpdatePolicySpec]("%s", text) }
	}
	cronJob := func(suspended bool) change {
		return func(f *Facts) {
			f.cronJobs = map[cache.ObjectName]result[*batchv1.CronJob]{cache.NewObjectName("ops", "c"): {got: parse[batchv1.CronJob]("spec: {suspend: %v}", suspended)}}
		}
	}
	review := func(role, namespace string, err error) change {
		return func(f *Facts) { f.bound = map[binding]result[bool]{{role, namespace}: {err: err}} }
	}
	keys := func(keys ...string) change { return func(f *Facts) { f.secretKeys.got = keys } }
	record := func(exported string) change {
		return func(f *Facts) {
			f.records.got = []v1.PromotionRecord{*parse[v1.PromotionRecord]("{metadata: {name: eu}, spec: {exported: %q}}", exported)}
		}
	}
	forbidden := apierrors.NewForbidden(batchv1.Resource("x"), "", errors.New("no"))
	hook, surging, follows := spec("hooks: [{name: h, at: BeforeDrain, job: {namespace: ops, cronJob: c}}]"), spec("drain: {surge: [{selector: {}}]}"), spec("version: {after: {record: eu}}")
	gate, silence := spec("gates: [{name: g, prometheusAlerts: {url: 'https://p.example', credentials: c}}]"), spec("silences: [{url: 'https://a.example', credentials: c}]")
	single := all(surging, budgeted("selector: {matchLabels: {app: web}}, minAvailable: 1", "currentHealthy: 1, desiredHealthy: 1"), func(f *Facts) { f.pods.got[0].Workload = "Deployment//web" })
	for name, c := range map[string]struct {
		change     change
		want, says string
	}{
		"sound hook":            {all(hook, cronJob(true)), "", ""},
		"no CronJob":            {hook, "integrations=failed", "ops/c does not exist"},
		"running CronJob":       {all(hook, cronJob(false)), "integrations=failed", "not suspended"},
		"hook in own namespace": {spec("hooks: [{name: h, at: BeforeDrain, job: {namespace: refit, cronJob: c}}]"), "integrations=failed", "own namespace"},
		"hooks unbound":         {all(hook, cronJob(true), review(hooksRole, "ops", nil)), "integrations=failed", "--clusterrole refit-hooks --serviceaccount refit:refit-integrator"},
		"may not ask":           {all(hook, cronJob(true), review(hooksRole, "ops", forbidden)), "integrations=skipped", ""},
		"room unbound":          {all(spec("drain: {spareRoom: {namespace: room}}"), review(spareRoomRole, "room", nil)), "integrations=failed", "refit-spare-room"},

		"surge opens the budget": {single, "", ""},
		"surge unbound":          {all(single, review(surgeRole, "", nil)), "budgets=failed integrations=failed", "refit-surge"},
		"surge forbidden":        {all(single, func(f *Facts) { f.surge.got = surge.Obstacles{"Deployment//web": "of this"} }), "budgets=failed integrations=warning", "since of this"},
		"one more is too few":    {all(single, func(f *Facts) { f.budgets.got[0].Status.DesiredHealthy = 2 }), "budgets=failed", ""},
		"no Deployment":          {surging, "integrations=warning", "belongs to no Deployment"},

		"gate without URL":    {all(gate, keys("c.token")), "credentials=warning", "c.url"},
		"silence without URL": {all(silence, keys("c.token")), "credentials=failed", "does not send them"},
		"hook without URL":    {all(spec("hooks: [{name: h, at: AfterDrain, http: {url: 'https://h.example', credentials: c}}]"), keys("c.username", "c.password")), "credentials=failed", "https://h.example"},
		"with URL":            {all(silence, keys("c.token", "c.url")), "", ""},
		"only a CA":           {all(silence, keys("c.ca.crt")), "", ""},
		"no credentials":      {all(silence, keys("other.token")), "credentials=failed", "does not have"},

		"gate beside a URL": {all(gate, keys("c.token", "d.url")), "credentials=failed", "does not send them"},
		"gate bound before": {all(gate, keys("c.token", "d.url"), func(f *Facts) { f.firstUses.got = map[string]string{"c": "https://first.example"} }), "credentials=warning", "https://first.example"},
		"binding unknown":   {all(gate, keys("c.token", "d.url"), func(f *Facts) { f.firstUses.err = forbidden }), "credentials=warning", "could not be read"},

		"follows nothing": {spec("version: {after: {policy: gone}}"), "promotion=failed", "policy gone"},
		"follows itself":  {spec("version: {after: {policy: p}}"), "promotion=failed", "back to itself"},
		"no record":       {follows, "promotion=failed", "refit export"},
		"fresh record":    {all(follows, record("2026-12-31T12:00:00Z")), "", ""},
		"expired record":  {all(follows, record("2026-12-30T12:00:00Z")), "promotion=failed", "expired"},

		"borrowed and down":  {all(shows("phase: Maintenance, reason: Borrowed"), func(f *Facts) { f.nodes.got[0].Status.Conditions = nil }), "", ""},
		"overdue":            {shows(`phase: Maintenance, reason: MaintenanceOverdue, message: "by \e[2Jx"`), "shared-budgets=warning", "Ask the requester"},
		"borrowed with pods": {shows("phase: Maintenance, reason: " + string(v1.ReasonUncordoned)), "shared-budgets=failed", "no longer safe"},
		"invalid budget": {func(f *Facts) {
			f.updateBudgets.got = []v1.UpdateBudget{*parse[v1.UpdateBudget]("{metadata: {name: b}, spec: {topologyKey: a b}}")}
		}, "shared-budgets=failed", "kubectl edit updatebudget b"},
	} {
		t.Run(name, func(t *testing.T) {
			f := sound()
			c.change(f)
			report := Examine(f)
			text := report.Text(term.Screen{})
			if got := verdicts(report); got != c.want || !strings.Contains(text, c.says) || strings.Contains(text, "\x1b") {
				t.Errorf("got %q, want %q and %q in:\n%s", got, c.want, c.says, text)
			}
		})
	}
}
