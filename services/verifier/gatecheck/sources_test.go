package gatecheck

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/endpoint"
)

const one = `{"status":"success","data":{"resultType":"scalar","result":[1,"1"]}}`

// expectLook takes the end of what blocks or, for an open gate, nothing.
func expectLook(ctx context.Context, t *testing.T, s sources, spec v1.Gate, want string) {
	t.Helper()
	spec.Name = "g"
	read, err := gates.Read([]v1.Gate{spec}, false)
	if err != nil {
		t.Fatal(err)
	}
	if got := s.check(ctx, read[0]); (got == nil) != (want == "") || got != nil && !strings.HasSuffix(got.Error(), want) {
		t.Errorf("got %v, want %q", got, want)
	}
}

func query(url, credentials string) v1.Gate {
	return v1.Gate{PrometheusQuery: &v1.QueryGate{GateServer: v1.GateServer{URL: url, Credentials: credentials}, Query: "a + b & c"}}
}

func TestAServerThatFailsClosesTheGateInFixedWords(t *testing.T) {
	answer := func(code int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
			_, _ = io.WriteString(w, body)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"":                                   answer(200, one),
		"answered 500 Internal Server Error": answer(500, one),
		"redirects are not followed":         answer(307, one),
		"400 Bad Request: parse error":       answer(400, `{"status":"error","errorType":"bad_data","error":"parse error"}`),
		"larger than 32 MiB":                 answer(200, one+strings.Repeat(" ", endpoint.MaxAnswer)),
		"the answer is malformed":            func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(want, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/prefix/api/v1/query" || r.FormValue("query") != "a + b & c" {
					t.Errorf("got a request for %s", r.URL)
				}
				handler(w, r)
			}))
			defer server.Close()
			expectLook(t.Context(), t, sources{}, query(server.URL+"/prefix/", ""), want)
		})
	}
}

func TestAnAnswerThatNeverEndsClosesTheGate(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, one)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	expectLook(ctx, t, sources{}, query(server.URL, ""), "no answer within 8s")
}

func TestCredentialsReachTheServerAndNoMessage(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := r.Header.Get("Authorization")
		username, password, _ := r.BasicAuth()
		switch {
		case header == "Bearer right", username == "me" && password == "right":
			_, _ = io.WriteString(w, one)
		case header == "":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprintf(w, `{"errorType":"bad_data","error":"%s(%s)"}`, header, password)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))

	for name, test := range map[string]struct {
		keys map[string]string
		want string
	}{
		"Token":          {map[string]string{"ca.crt": ca, "token": "right\r\n"}, ""},
		"Password":       {map[string]string{"ca.crt": ca, "username": "me\n", "password": "right\n"}, ""},
		"OnlyCA":         {map[string]string{"ca.crt": ca}, "check the gate's credentials"},
		"EchoedToken":    {map[string]string{"ca.crt": ca, "token": "hunter2"}, "Bearer [hidden]()"},
		"EchoedPassword": {map[string]string{"ca.crt": ca, "username": "me", "password": "hunter2"}, "Basic [hidden]([hidden])"},
		"NoCA":           {map[string]string{"token": "right"}, "unknown CA"},
		"BadCA":          {map[string]string{"ca.crt": "text"}, "no PEM certificate"},
		"NoKeys":         {nil, "p.password and p.ca.crt"},
		"NoPassword":     {map[string]string{"username": "me"}, "both p.username and p.password"},
		"Both":           {map[string]string{"token": "a", "username": "b", "password": "c"}, "keep one"},
		"WholeHeader":    {map[string]string{"token": "Bearer right"}, "without Bearer"},
	} {
		t.Run(name, func(t *testing.T) {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ours", Name: v1.GateSecret}, Data: map[string][]byte{"p.url": []byte(server.URL)}}
			for key, value := range test.keys {
				secret.Data["p."+key] = []byte(value)
			}
			expectLook(t.Context(), t, sources{kube: fake.NewClientset(secret), namespace: "ours"}, query(server.URL, "p"), test.want)
		})
	}
	expectLook(t.Context(), t, sources{kube: fake.NewClientset(), namespace: "ours"}, query(server.URL, "p"), "no Secret refit-gates in namespace ours")
}

func TestAnObjectOnALaterPageClosesTheGate(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const page = `{"apiVersion":"v1","kind":"PodList","metadata":{"continue":%q},"items":[{"metadata":{"name":%q},"ready":%d}]}`
		switch r.URL.Path + " " + r.FormValue("labelSelector") + " " + r.FormValue("continue") {
		case "/api/v1  ":
			_, _ = io.WriteString(w, `{"resources":[{"name":"pods","kind":"Pod","namespaced":true}]}`)
		case "/api/v1/namespaces/db/pods app=db ":
			_, _ = fmt.Fprintf(w, page, "more", "first", 1)
		case "/api/v1/namespaces/db/pods app=db more":
			_, _ = fmt.Fprintf(w, page, "", "second", 0)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	expectLook(t.Context(), t, sources{kube: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})}, v1.Gate{Objects: &v1.ObjectsGate{
		APIVersion: "v1", Kind: "Pod", Namespace: "db", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
		Expression: "object.ready + 1 == 2",
	}}, "not true of Pod second")
}

func TestAnAlertClosesTheGateWhereverTheServerKeepsIt(t *testing.T) {
	const (
		empty   = `200 {"status":"success","data":{"alerts":[],"result":[]}}`
		listed  = `200 {"status":"success","data":{"alerts":[{"labels":{"alertname":"Disk"},"state":"firing"}]}}`
		queried = `200 {"status":"success","data":{"result":[{"metric":{"alertname":"Disk","alertstate":"firing"}}]}}`
	)
	for name, tc := range map[string]struct{ list, query, want string }{
		"Quiet":             {empty, empty, ""},
		"Prometheus":        {listed, queried, "alerts: Disk"},
		"Store":             {empty, queried, "alerts: Disk"},
		"StoreWithNoList":   {"404 ", queried, "alerts: Disk"},
		"RuleEvaluator":     {listed, "400 unsupported path requested", "alerts: Disk"},
		"QuietEvaluator":    {empty, "404 ", ""},
		"QueriesFail":       {empty, "503 ", "Service Unavailable"},
		"QueriesAreRefused": {empty, "400 too many series", "Bad Request"},
		"ListFails":         {"500 ", empty, "Server Error"},
		"WrongURL":          {"404 ", "404 ", "Not Found"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				status, body, _ := strings.Cut(map[string]string{"/api/v1/alerts": tc.list, "/api/v1/query": tc.query}[r.URL.Path], " ")
				code, _ := strconv.Atoi(status)
				w.WriteHeader(code)
				_, _ = io.WriteString(w, body)
			}))
			defer server.Close()
			expectLook(t.Context(), t, sources{}, v1.Gate{PrometheusAlerts: &v1.AlertsGate{GateServer: v1.GateServer{URL: server.URL}}}, tc.want)
		})
	}
}

func TestTheTenantAndTheProxyAreUsed(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host == "127.0.0.1:1" && r.Header.Get("X-Scope-OrgID") == "team-a" {
			_, _ = io.WriteString(w, one)
		}
	}))
	defer proxy.Close()
	gate := query("http://127.0.0.1:1", "")
	gate.PrometheusQuery.Tenant, gate.PrometheusQuery.Proxy = "team-a", proxy.URL
	expectLook(t.Context(), t, sources{}, gate, "")
}

func TestAQueryWithNodeNamesIsPosted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" && r.PostFormValue("query") == `up{node=~"(?:n1|n2)"}` {
			_, _ = io.WriteString(w, one)
		}
	}))
	defer server.Close()
	spec := query(server.URL, "")
	spec.Name, spec.Before, spec.PrometheusQuery.Query = "g", []v1.GateMoment{v1.GateBeforeProof}, `up{node=~"$updatedNodes"}`
	read, err := gates.ReadProof([]v1.Gate{spec}, []string{"n1", "n2"})
	if err == nil {
		err = sources{}.check(t.Context(), read[0])
	}
	if err != nil {
		t.Error(err)
	}
}
