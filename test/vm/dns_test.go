//go:build vm

package vm

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
	admissionv1 "k8s.io/api/admission/v1"
)

type query struct{ from, name string }

// serveDNS is the name server of the pods and of the guests. A dead one never
// answers, and a live one knows no name. It returns a way to get the queries so far.
func serveDNS(t *testing.T, alive bool) func() []query {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(hostIP), Port: 53})
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	var mu sync.Mutex
	var queries []query
	go func() {
		buffer := make([]byte, 4096)
		for {
			n, from, err := conn.ReadFromUDP(buffer)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			_ = message.Unpack(buffer[:n])
			mu.Lock()
			for _, question := range message.Questions {
				queries = append(queries, query{from.IP.String(), question.Name.String()})
			}
			mu.Unlock()
			message.Response, message.RCode = true, dnsmessage.RCodeNameError
			if answer, err := message.Pack(); alive && err == nil {
				_, _ = conn.WriteToUDP(answer, from)
			}
		}
	}()
	return func() []query {
		mu.Lock()
		defer mu.Unlock()
		return queries
	}
}

const ndotsWebhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: ndots}, webhooks: [{
  name: ndots.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30, clientConfig: {url: %q, caBundle: %s},
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}`

// injectNdots has a webhook set ndots to 2 in every new pod.
func (c *cluster) injectNdots(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op": "add", "path": "/spec/dnsConfig", "value": {"options": [{"name": "ndots", "value": "2"}]}}]`),
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	authority, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	check(t, err)
	_, err = c.Apply(t.Context(), fmt.Sprintf(ndotsWebhook, server.URL, authority))
	check(t, err)
}
