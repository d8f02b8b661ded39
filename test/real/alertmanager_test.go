//go:build real

package real

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/refit-operator/refit/test/lab/labtest"
)

// alertmanager is Debian's Alertmanager, and the webhook receiver that it pages at once for each alert.
type alertmanager struct {
	server
	t *testing.T

	mu    sync.Mutex
	pages map[string]bool
}

func startAlertmanager(t *testing.T, l *labtest.Lab) *alertmanager {
	am, dir := &alertmanager{t: t, pages: map[string]bool{}}, t.TempDir()
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var page struct{ CommonLabels map[string]string }
		if json.NewDecoder(r.Body).Decode(&page) == nil {
			am.mu.Lock()
			defer am.mu.Unlock()
			am.pages[page.CommonLabels["alertname"]] = true
		}
	}))
	t.Cleanup(pager.Close)
	config := writeFile(l, dir, "config.yaml", fmt.Sprintf(`
route: {receiver: pager, group_by: [alertname], group_wait: 0s, group_interval: 1s}
receivers: [{name: pager, webhook_configs: [{url: %q}]}]`, pager.URL))
	am.server = serve(t, l, alertmanagerProgram(l), "--web.listen-address", "/-/ready",
		"--cluster.listen-address=", "--storage.path="+dir, "--config.file="+config)
	return am
}

// alertmanagerProgram is a script, since Debian's build reads its templates from /usr/share. It sees its own there, in a private mount namespace.
func alertmanagerProgram(l *labtest.Lab) string {
	files := debianPackage(l, "prometheus-alertmanager")
	script := writeFile(l, l.LogDir(), "alertmanager", fmt.Sprintf(`#!/bin/sh
exec unshare --map-root-user --mount sh -c 'mount --bind "$0/usr/share" /usr/share && exec "$0/usr/bin/prometheus-alertmanager" "$@"' '%s' "$@"
`, files))
	l.Must(os.Chmod(script, 0o700))
	return script
}

// fire raises an alert with one further label.
func (am *alertmanager) fire(name, label, value string) (resolve func()) {
	am.t.Helper()
	start := time.Now().Add(-time.Minute)
	send := func(end time.Time) {
		am.post(am.t, "/api/v2/alerts", fmt.Sprintf(`[{"labels":{"alertname":%q,%q:%q},"startsAt":%q,"endsAt":%q}]`,
			name, label, value, start.Format(time.RFC3339), end.Format(time.RFC3339Nano)))
	}
	send(start.Add(time.Hour))
	return func() { send(time.Now()) }
}

func (am *alertmanager) paged() []string {
	am.mu.Lock()
	defer am.mu.Unlock()
	return slices.Sorted(maps.Keys(am.pages))
}

func (am *alertmanager) waitForPage(name string) {
	am.t.Helper()
	am.l.Wait("a page for "+name, func() bool { return slices.Contains(am.paged(), name) })
}

// expectPages checks all the pages so far. Two more are sent first, one after the other, so that none is still on its way.
func (am *alertmanager) expectPages(want ...string) {
	am.t.Helper()
	const probe = "Probe"
	for range 2 {
		name := fmt.Sprint(probe, len(am.paged()))
		am.fire(name, "job", "test")
		am.waitForPage(name)
	}
	for _, name := range want {
		am.waitForPage(name)
	}
	got := slices.DeleteFunc(am.paged(), func(name string) bool { return strings.HasPrefix(name, probe) })
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		am.t.Fatalf("the pages were for %q, want %q", got, want)
	}
}

func (am *alertmanager) get(path string, answer any) {
	am.t.Helper()
	text, ok := am.request(http.MethodGet, path, "")
	if !ok || json.Unmarshal([]byte(text), answer) != nil {
		am.t.Fatalf("GET %s: %s", path, text)
	}
}

// expectSilenced checks which of the firing alerts are silenced now.
func (am *alertmanager) expectSilenced(want ...string) {
	am.t.Helper()
	var alerts []struct{ Labels map[string]string }
	am.get("/api/v2/alerts?active=false", &alerts)
	var got []string
	for _, alert := range alerts {
		got = append(got, alert.Labels["alertname"])
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		am.t.Fatalf("the silenced alerts are %q, want %q", got, want)
	}
}

type silence struct {
	ID, CreatedBy, Comment string
	EndsAt, UpdatedAt      time.Time
	Matchers               []struct{ Name string }
	Status                 struct{ State string }
}

// addSilence silences the alerts that have a label, for an hour.
func (am *alertmanager) addSilence(author, comment, label, value string) {
	am.t.Helper()
	now := time.Now()
	am.post(am.t, "/api/v2/silences", fmt.Sprintf(
		`{"matchers":[{"name":%q,"value":%q,"isRegex":false}],"startsAt":%q,"endsAt":%q,"createdBy":%q,"comment":%q}`,
		label, value, now.Format(time.RFC3339), now.Add(time.Hour).Format(time.RFC3339), author, comment))
}

// silences lists, in the order of their IDs, those whose comment has the text. It includes the expired ones.
func (am *alertmanager) silences(comment string) (all []silence) {
	am.t.Helper()
	am.get("/api/v2/silences", &all)
	slices.SortFunc(all, func(a, b silence) int { return strings.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(all, func(s silence) bool { return !strings.Contains(s.Comment, comment) })
}

func (am *alertmanager) inForce(comment string) []silence {
	am.t.Helper()
	return slices.DeleteFunc(am.silences(comment), func(s silence) bool { return s.Status.State == "expired" })
}
