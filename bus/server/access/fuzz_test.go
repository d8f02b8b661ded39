package access

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"

	"github.com/refit-operator/refit/bus"
)

const agentClaims = `{"iss":"i","aud":"refit-bus","exp":99999999999,"sub":"system:serviceaccount:ns:refit-agent","kubernetes.io":{"node":{"uid":"u","name":"n"}}}`

func FuzzOnlyTheSignedClaimsAreAccepted(f *testing.F) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		f.Fatal(err)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: jose.JSONWebKey{Key: key, KeyID: "k"}}, nil)
	if err != nil {
		f.Fatal(err)
	}
	signed, err := signer.Sign([]byte(agentClaims))
	if err != nil {
		f.Fatal(err)
	}
	good, _ := signed.CompactSerialize() // It has one signature, so this cannot fail.
	// It has no API server: no review is allowed, and no refetch is due.
	v := NewVerifier(nil, "ns")
	v.agentReviews.failed, v.serviceReviews.failed = rate.NewLimiter(0, 0), rate.NewLimiter(0, 0)
	v.keys.refetchedAt = time.Now().Add(1000 * time.Hour)
	v.keys.current.Store(&keySet{issuer: "i", keys: jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), KeyID: "k"}}}})
	if _, refusal := v.Verify(f.Context(), good); refusal != nil {
		f.Fatal(refusal.Detail)
	}

	const header = `{"alg":"ES256","kid":"k"}`
	f.Add(header, agentClaims, "")
	f.Add(header, strings.Replace(agentClaims, "agent", "scheduler", 1), "")
	f.Add(`{"alg":"none","kid":"k"}`, agentClaims, "")
	f.Add(`{"alg":"HS256","kid":"other"}`, agentClaims, "..")
	signature, encode := good[strings.LastIndex(good, "."):], base64.RawURLEncoding.EncodeToString
	f.Fuzz(func(t *testing.T, head, claims, tail string) {
		_, refusal := v.Verify(t.Context(), encode([]byte(head))+"."+encode([]byte(claims))+signature+tail)
		if refusal == nil && (head != header || claims != agentClaims) || refusal != nil && strings.Contains(refusal.Detail, signature) {
			t.Errorf("%s %s gave %+v", head, claims, refusal)
		}
	})
}

func FuzzNoClaimsGiveAnAgentAWildcard(f *testing.F) {
	f.Add(agentClaims)
	f.Add(strings.Replace(agentClaims, `"n"`, `">"`, 1))
	f.Add(strings.Replace(agentClaims, `"u"`, `"policy"`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		var c claims
		if json.Unmarshal([]byte(text), &c) != nil {
			return
		}
		id, refusal := c.identity("ns", time.Now())
		if refusal != nil || id.Role != bus.RoleAgent {
			return
		}
		for _, allowed := range slices.Concat(id.Permissions().Publish, id.Permissions().Subscribe) {
			if subject, err := bus.ParseSubject(allowed); err != nil || subject.Node != id.Node {
				t.Errorf("%s may use %q", text, allowed)
			}
		}
	})
}
