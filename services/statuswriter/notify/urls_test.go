package notify

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nicholas-fedor/shoutrrr"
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
