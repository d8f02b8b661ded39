package server

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/nats-io/nats.go"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/bus/server/access"
)

func TestBadTokensAreRefusedAndCountedByCause(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		with := func(edit func(*draft)) string { return f.token(t, bus.RoleAgent, n1, edit) }
		good := f.token(t, bus.RoleAgent, n1)
		unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(good, ".")[1] + "."
		for name, c := range map[string]struct {
			token string
			cause access.Cause
		}{
			"missing":          {"", access.CauseMissing},
			"junk":             {"junk", access.CauseMalformed},
			"huge":             {good + strings.Repeat("A", 9000), access.CauseMalformed},
			"unsigned":         {unsigned, access.CauseMalformed},
			"wrongly signed":   {with(func(d *draft) { d.key.Key = newKey(t).Key }), access.CauseSignature},
			"unknown key":      {with(func(d *draft) { d.key = newKey(t) }), access.CauseSignature},
			"expired":          {with(func(d *draft) { d.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Second)) }), access.CauseExpired},
			"eternal":          {with(func(d *draft) { d.Expiry = nil }), access.CauseExpired},
			"early":            {with(func(d *draft) { d.NotBefore = jwt.NewNumericDate(time.Now().Add(time.Hour)) }), access.CauseNotYetValid},
			"other audience":   {with(func(d *draft) { d.Audience = jwt.Audience{"api"} }), access.CauseAudience},
			"other issuer":     {with(func(d *draft) { d.Issuer = "other" }), access.CauseIssuer},
			"other namespace":  {with(func(d *draft) { d.Subject = "system:serviceaccount:default:refit-agent" }), access.CauseAccount},
			"the bus's own":    {f.token(t, "bus", n1), access.CauseAccount},
			"no node":          {f.token(t, bus.RoleAgent, bus.Node{}), access.CauseNoNode},
			"no node UID":      {f.token(t, bus.RoleAgent, bus.Node{Name: "n1"}), access.CauseNoNode},
			"wildcard as node": {f.token(t, bus.RoleAgent, bus.Node{UID: "*", Name: ">"}), access.CauseNoNode},
		} {
			before := f.metric("refit_bus_auth_refusals_total", string(c.cause))
			if _, err := f.dial(c.token); !errors.Is(err, nats.ErrAuthorization) {
				t.Errorf("%s: got %v, want a refusal", name, err)
			}
			expect(t, name+" counted", f.metric("refit_bus_auth_refusals_total", string(c.cause)), before+1)
		}
		_, err := f.dial(good)
		check(t, err)
	})
}

// greeted returns a socket on which the server has sent its INFO line.
func (f *fixture) greeted() net.Conn {
	socket, err := net.Dial("tcp", f.address)
	check(f.t, err)
	f.t.Cleanup(func() { _ = socket.Close() })
	check(f.t, socket.SetDeadline(time.Now().Add(patience)))
	_, err = bufio.NewReader(socket).ReadString('\n')
	check(f.t, err)
	return socket
}

func TestPlainTCPIsRefusedEvenWithAGoodToken(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		socket := f.greeted()
		_, err := fmt.Fprintf(socket, "CONNECT {\"auth_token\":%q}\r\nPING\r\n", f.token(t, bus.RoleViewer, n1))
		check(t, err)
		if answer, err := io.ReadAll(socket); os.IsTimeout(err) || strings.Contains(string(answer), "PONG") {
			t.Errorf("got %q, %v, want a closed connection", answer, err)
		}
	})
}

func TestAMessageAboveThePayloadLimitIsRejected(t *testing.T) {
	inBothModes(t, func(t *testing.T, f *fixture) {
		bundle, err := os.ReadFile(filepath.Join(f.dir, bus.CAFile))
		check(t, err)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(bundle)
		socket := tls.Client(f.greeted(), &tls.Config{RootCAs: roots, ServerName: cmp.Or(f.external().ServerName, "localhost")})
		_, err = fmt.Fprintf(socket, "CONNECT {\"auth_token\":%q}\r\nPUB %s %d\r\n", f.token(t, bus.RoleAgent, n1), subject(bus.KindState, "", n1), bus.MaxPayload+1)
		check(t, err)
		if answer, err := io.ReadAll(socket); !strings.Contains(string(answer), "Maximum Payload Violation") {
			t.Errorf("got %q, %v, want a refusal of the size", answer, err)
		}
		if f.servers == nil {
			eventually(t, "it is counted", func() bool { return f.metric("refit_bus_rejected_messages_total", rejectedSize) == 1 })
		}
	})
}

func TestKnownKeysNeedNoAPIServer(t *testing.T) {
	f := newFixture(t)
	f.locked(func() { f.down, f.requests = true, nil })
	f.raw(bus.RoleAgent, n1)
	expect(t, "requests", f.count(" /"), 0)
}

func TestANewKeyIsFetchedOnceAndOnlyThenAreTokensReviewed(t *testing.T) {
	c := newCluster(t)
	verifier := access.NewVerifier(c.kube, namespace)
	check(t, verifier.Refresh(t.Context()))
	cause := func(token string) access.Cause {
		if _, refusal := verifier.Verify(t.Context(), token); refusal != nil {
			return refusal.Cause
		}
		return "accepted"
	}
	withdrawn := c.token(t, bus.RoleAgent, n1)
	c.locked(func() { c.key, c.requests = newKey(t), nil })
	expect(t, "a token of the new key", cause(c.token(t, bus.RoleAgent, n1)), "accepted")
	expect(t, "reviews", c.count("tokenreviews"), 0)
	expect(t, "a token of the withdrawn key", cause(withdrawn), access.CauseSignature)

	unlisted := c.token(t, bus.RoleAgent, n1, func(d *draft) { d.key = newKey(t) })
	c.locked(func() { c.reviewed[unlisted] = "someone else" })
	expect(t, "a review that names another user", cause(unlisted), access.CauseSignature)
	c.locked(func() { c.reviewed[unlisted] = "system:serviceaccount:" + namespace + ":refit-agent" })
	expect(t, "a review that agrees", cause(unlisted), "accepted")

	if verifier.UnlistedKey() == "" {
		t.Error("the missing key is not reported")
	}
	for range 50 {
		expect(t, "a further review that agrees", cause(unlisted), "accepted")
	}

	migrated := c.token(t, bus.RoleAgent, n1, func(d *draft) { d.Issuer = "https://second.example" })
	expect(t, "a second issuer that the API server refuses", cause(migrated), access.CauseIssuer)
	c.locked(func() { c.reviewed[migrated] = c.reviewed[unlisted] })
	expect(t, "a second issuer that it accepts", cause(migrated), "accepted")

	eventually(t, "failed reviews are limited", func() bool { return cause(withdrawn) == access.CauseUnverifiable })
	scheduler := c.token(t, bus.RoleScheduler, n1, func(d *draft) { d.key = newKey(t) })
	c.locked(func() { c.reviewed[scheduler] = "system:serviceaccount:" + namespace + ":refit-scheduler" })
	expect(t, "a service, while agents are limited", cause(scheduler), "accepted")
	expect(t, "fetches", c.count("jwks"), 1)
}
