package endpoint

import (
	"testing"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestWhereCredentialsMayGo(t *testing.T) {
	const listed = "\ufeff# production\r\nhttps://Prom.example.com/tenant/a/, http://alerts:9093\r\n\r\nhttp://proxy:3128 # ours\r\n"
	login, err := readCredentials("p", map[string][]byte{"p.token": []byte("t"), "p.url": []byte(listed)})
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		url, proxy string
		allowed    bool
	}{
		{"https://prom.example.com/tenant/a", "", true},
		{"HTTPS://PROM.example.com:443/tenant/a/prometheus/", "", true},
		{"http://alerts:9093/any/path", "", true},
		{"http://alerts:9093", "http://proxy:3128", true},
		{"https://prom.example.com/tenant/a", "http://elsewhere", true},
		{"http://alerts:9093", "http://elsewhere", false},
		{"http://prom.example.com/tenant/a", "", false},
		{"https://prom.example.com:8443/tenant/a", "", false},
		{"https://prom.example.com.evil.test/tenant/a", "", false},
		{"https://prom.example.com/tenant/ab", "", false},
		{"https://prom.example.com/tenant", "", false},
		{"https://prom.example.com/tenant/a/../b", "", false},
		{"https://prom.example.com/tenant/a/%2e%2e/b", "", false},
		{"https://prom.example.com/tenant/a/..;/b", "", false},
	} {
		server, err := gates.ReadServer(v1.GateServer{URL: tc.url, Proxy: tc.proxy, Credentials: "p"})
		if err != nil {
			t.Fatal(err)
		}
		if err := login.MayGoTo(server); (err == nil) != tc.allowed {
			t.Errorf("%s through %q: got %v, want allowed to be %v", tc.url, tc.proxy, err, tc.allowed)
		}
	}
}

func TestOnlyASecretNeedsAListOfURLs(t *testing.T) {
	server, _ := gates.ReadServer(v1.GateServer{URL: "http://anywhere", Credentials: "p"})
	if err := (Login{}).MayGoTo(server); err != nil {
		t.Error(err)
	}
	if login, _ := readCredentials("p", map[string][]byte{"p.token": []byte("t")}); login.MayGoTo(server) == nil {
		t.Error("a token with no list may go anywhere")
	}
	if _, err := readCredentials("p", map[string][]byte{"p.token": []byte("t"), "p.url": []byte("prometheus:9090")}); err == nil {
		t.Error("an entry that is no URL is passed over")
	}
}
