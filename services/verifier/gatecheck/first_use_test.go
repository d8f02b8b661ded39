package gatecheck

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/record"
)

func TestOnlyASetupWithoutURLsBindsCredentialsToTheirFirstUse(t *testing.T) {
	const refused = "Add the key p.url to Secret refit-gates"
	hook := func(credentials string) v1.UpdatePolicySpec {
		return v1.UpdatePolicySpec{Hooks: []v1.Hook{{}, {HTTP: &v1.HTTPEndpoint{Credentials: credentials}}}}
	}
	for name, tc := range map[string]struct {
		other                 v1.UpdatePolicySpec
		otherURL, boundBefore string
		want                  string
		warnings              int
	}{
		"OnlyGates":             {warnings: 1},
		"AHookWithAnotherToken": {other: hook("q"), warnings: 1},
		"AHooksToken":           {other: hook("p"), want: refused},
		"ASilencesToken":        {other: v1.UpdatePolicySpec{Silences: []v1.Silence{{GateServer: v1.GateServer{Credentials: "p"}}}}, want: refused},
		"TheSecretListsURLs":    {otherURL: "https://q.example", want: refused},
		"BoundBefore":           {other: hook("p"), otherURL: "https://q.example", boundBefore: "SERVER"},
	} {
		t.Run(name, func(t *testing.T) {
			var asked atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				asked.Store(true)
				_, _ = io.WriteString(w, one)
			}))
			defer server.Close()
			kube := fake.NewClientset(
				&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ours", Name: v1.GateSecret}, Data: map[string][]byte{"p.token": []byte("t"), "q.url": []byte(tc.otherURL)}},
				&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ours", Name: gates.FirstUseRecord}, Data: map[string]string{"p": strings.ReplaceAll(tc.boundBefore, "SERVER", server.URL)}},
			)
			gate := query(server.URL, "p")
			policies := func() []*v1.UpdatePolicy {
				return []*v1.UpdatePolicy{{Spec: v1.UpdatePolicySpec{Gates: []v1.Gate{gate}}}, {Spec: tc.other}}
			}
			var logged strings.Builder
			// The second round is a restart.
			for range 2 {
				bindings := newFirstUse(record.Record{Kube: kube, Namespace: "ours", Name: gates.FirstUseRecord}, policies, slog.New(slog.NewTextHandler(&logged, nil)))
				expectLook(t.Context(), t, sources{kube: kube, namespace: "ours", firstUse: bindings}, gate, tc.want)
			}
			if asked.Load() != (tc.want == "") {
				t.Errorf("the server was asked: %v", asked.Load())
			}
			if log := logged.String(); strings.Count(log, "p.url") != tc.warnings || strings.Count(log, server.URL) != tc.warnings {
				t.Errorf("want %d warnings in %q", tc.warnings, log)
			}
		})
	}
}
