package dashboard

import (
	"cmp"
	"context"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/status"
)

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:0": "127.0.0.1:0", "[::1]:80": "[::1]:80", "127.0.0.2:80": "127.0.0.2:80", "LocalHost:80": "127.0.0.1:80",
		":80": "SSH tunnel", "0.0.0.0:80": "SSH tunnel", "[::]:80": "SSH tunnel", "192.0.2.1:80": "SSH tunnel", "localhost.example:80": "SSH tunnel",
		"80": "a host and a port", "127.0.0.1:": "a host and a port", "": "a host and a port",
	} {
		if got, err := loopbackAddress(address); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %q and %v, want %q", address, got, err, want)
		}
	}
}

func emptyHandler() http.Handler {
	return Handler(Cluster{}, func(read func(status.Mirrored)) { read(status.Mirrored{Snapshot: &status.Snapshot{}}) },
		func(context.Context, string) (history.Node, error) { return history.Node{}, nil })
}

func TestWhichRequestsAreAnswered(t *testing.T) {
	for name, test := range map[string]struct {
		method, host, origin, site string
		want                       int
	}{
		"Plain":              {want: 200},
		"Head":               {method: "HEAD", want: 200},
		"AddressBar":         {site: "none", want: 200},
		"OwnScript":          {origin: "http://127.0.0.1:7338", site: "same-origin", want: 200},
		"Tunnel":             {host: "localhost:8080", origin: "http://localhost:8080", want: 200},
		"IPv6":               {host: "[::1]:7338", want: 200},
		"Port80":             {host: "localhost", want: 200},
		"ReboundName":        {host: "other.example:7338", origin: "http://other.example:7338", site: "same-origin", want: 403},
		"NameLikeLoopback":   {host: "127.0.0.1.example:7338", want: 403},
		"OtherOrigin":        {origin: "https://other.example", want: 403},
		"OtherLocalPort":     {origin: "http://127.0.0.1:3000", want: 403},
		"SandboxedFrame":     {origin: "null", want: 403},
		"ImageOnAnotherSite": {site: "cross-site", want: 403},
		"ImageOnAnotherPort": {site: "same-site", want: 403},
		"Post":               {method: "POST", want: 405},
		"Options":            {method: "OPTIONS", want: 405},
	} {
		for _, path := range []string{"/", "/main.js", "/look.css", "/api/fleet", "/api/why?node=n1", "/api/timeline?node=n1"} {
			request, answer := httptest.NewRequest(cmp.Or(test.method, "GET"), path, nil), httptest.NewRecorder()
			request.Host = cmp.Or(test.host, "127.0.0.1:7338")
			request.Header.Set("Origin", test.origin)
			request.Header.Set("Sec-Fetch-Site", test.site)
			emptyHandler().ServeHTTP(answer, request)
			if answer.Code != test.want {
				t.Errorf("%s, %s: got %d, want %d", name, path, answer.Code, test.want)
			}
			policy := answer.Header().Get("Content-Security-Policy")
			if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s, %s: the policy is %q", name, path, policy)
			}
		}
	}
}

func TestATimelineIsOfOneNode(t *testing.T) {
	for _, name := range []string{"", "*", "%3E", "a,b", "../a"} {
		answer := httptest.NewRecorder()
		emptyHandler().ServeHTTP(answer, httptest.NewRequest("GET", "http://localhost/api/timeline?node="+name, nil))
		if answer.Code != http.StatusBadRequest {
			t.Errorf("%q: got %d", name, answer.Code)
		}
	}
}

func TestThePageParsesNoMarkupAndNamesNoOtherHost(t *testing.T) {
	forbidden := regexp.MustCompile(`(inner|outer|Adjacent)HTML|document\.write|\beval\(|https?:|<script>|<style| style=`)
	names, _ := fs.Glob(files, "page/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		if found := forbidden.FindString(strings.Replace(string(content), `xmlns="http:`, "", 1)); found != "" {
			t.Errorf("%s has %s", name, found)
		}
	}
}
