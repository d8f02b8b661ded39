package notify

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nicholas-fedor/shoutrrr"
	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/teams"
	"github.com/prometheus/client_golang/prometheus"
)

func urlsFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "urls")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFileAsPeopleSaveItGivesTheSameURLs(t *testing.T) {
	for _, content := range []string{
		"a://1\nb://2#part", "\ufeffa://1\r\nb://2#part\r\n", "# chat\n  a://1  # ours\n\n\"b://2#part\"\na://1\n",
	} {
		addresses, err := readAddresses(urlsFile(t, content))
		var got []string
		for _, a := range addresses {
			got = append(got, a.url)
		}
		if err != nil || !slices.Equal(got, []string{"a://1", "b://2#part"}) {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
}

func TestAnUnusableFileIsRefused(t *testing.T) {
	var many strings.Builder
	for i := range maxReceivers + 1 {
		fmt.Fprintf(&many, "a://%d\n", i)
	}
	for content, want := range map[string]string{"# none\n": "no URL", many.String(): "the limit is 16"} {
		if _, err := readAddresses(urlsFile(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestErrorsGiveTheCauseAndNoSecret(t *testing.T) {
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer refusing.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	for url, cause := range map[string]string{
		"generic+" + refusing.URL + "/hook/s3cretToken":           "403 Forbidden",
		"generic+" + gone.URL + "/hook/s3cretToken?key=s3cretKey": "connection refused",
		"carrierpigeon://s3cretToken@roof":                        "unknown service",
		"slack://s3cret Token@%zz":                                "parse",
		"slack://s3cretToken@channel":                             "initialize",
		"s3cretToken":                                             "not a URL",
	} {
		got := address{url: url}.describe(shoutrrr.Send(url, "text"))
		if !strings.Contains(got, cause) || strings.Contains(got, "s3cret") || strings.Contains(got, "Token") {
			t.Errorf("%s: got %q, want %q and no secret", url, got, cause)
		}
	}
}

func TestTheManualsURLsParse(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/guides/notifications.md")
	if err != nil {
		t.Fatal(err)
	}
	const workflow = "https://a.environment.api.powerplatform.com:443/powerautomate/automations/direct/cu/04/workflows/1/triggers/manual/paths/invoke?api-version=1&sp=%2Frun&sig=x"
	examples := regexp.MustCompile("`([a-z+]+://[^`]+)`").FindAllStringSubmatch(string(manual), -1)
	if len(examples) != 3 {
		t.Fatalf("want a URL each for Slack, Teams and a webhook, got %q", examples)
	}
	for _, example := range examples {
		service, err := new(router.ServiceRouter).Locate(strings.Replace(example[1], "WORKFLOW", url.QueryEscape(workflow), 1))
		if err != nil {
			t.Error(err)
		}
		if card, isTeams := service.(*teams.Service); isTeams && (card.Config.Host != workflow || teams.ValidateWebhookURL(workflow) != nil) {
			t.Errorf("Teams would be sent to at %s, or that would be refused at each notice", card.Config.Host)
		}
	}
}

func TestAURLThatCannotBeUsedIsLoggedBeforeAnyNotice(t *testing.T) {
	var log strings.Builder
	opts := Options{URLsFile: urlsFile(t, "generic+http://127.0.0.1/hook\nhttps://127.0.0.1/services/s3cretToken")}
	n := newNotifier(opts, nil, slog.New(slog.NewTextHandler(&log, nil)), prometheus.NewRegistry())
	n.reload(t.Context())
	n.stop()
	n.running.Wait()
	if got := log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "line 2") || !strings.Contains(got, "unknown service") || strings.Contains(got, "s3cret") {
		t.Errorf("want one warning of line 2, without its secret, got %q", got)
	}
}
