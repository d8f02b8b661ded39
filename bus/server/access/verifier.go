package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/time/rate"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-operator/refit/bus"
)

const (
	maxTokenSize = 8 << 10
	// clockSkew is how far the API server's clock may run ahead of the bus's.
	clockSkew = 5 * time.Minute
	// Anyone can cause a review that fails, so few of those are allowed.
	failedReviewsPerSecond = 5
	failedReviewBurst      = 20
	reviewsPerSecond       = 60
	// reviewQueue is how long a login waits for the rate limit on reviews. It is short, since an auth
	// callout has few workers.
	reviewQueue = 50 * time.Millisecond
)

// algorithms are those with which Kubernetes signs tokens.
var algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.ES256, jose.ES384, jose.ES512}

// Cause is why a token was refused. It is a metric's label.
type Cause string

// The causes of a refusal.
const (
	CauseMissing     Cause = "missing"
	CauseMalformed   Cause = "malformed"
	CauseExpired     Cause = "expired"
	CauseNotYetValid Cause = "not_yet_valid"
	CauseAudience    Cause = "audience"
	CauseAccount     Cause = "account"
	CauseNoNode      Cause = "no_node"
	CauseIssuer      Cause = "issuer"
	CauseSignature   Cause = "signature"
	// CauseUnverifiable means that the token's key is unknown, and that the API
	// server could not be asked about it.
	CauseUnverifiable Cause = "unverifiable"
)

// Causes lists every Cause.
var Causes = []Cause{
	CauseMissing, CauseMalformed, CauseExpired, CauseNotYetValid, CauseAudience,
	CauseAccount, CauseNoNode, CauseIssuer, CauseSignature, CauseUnverifiable,
}

// Refusal says why a token is no good. It never quotes the token.
type Refusal struct {
	Cause  Cause
	Detail string
}

func refuse(cause Cause, format string, args ...any) *Refusal {
	return &Refusal{Cause: cause, Detail: bus.CleanText(fmt.Sprintf(format, args...), 512)}
}

// Verifier checks ServiceAccount tokens. While it knows their keys, it asks
// nothing of the API server. It is safe for concurrent use.
type Verifier struct {
	kube      kubernetes.Interface
	namespace string
	keys      keyCache
	// Services have limits of their own, so that they never wait behind a fleet of agents.
	agentReviews, serviceReviews reviewLimit
	// unlisted is the ID of the last key that only a review could vouch for.
	unlisted atomic.Pointer[string]
}

type reviewLimit struct{ all, failed *rate.Limiter }

func newReviewLimit() reviewLimit {
	return reviewLimit{rate.NewLimiter(reviewsPerSecond, reviewsPerSecond), rate.NewLimiter(failedReviewsPerSecond, failedReviewBurst)}
}

// NewVerifier accepts Refit's accounts in namespace.
func NewVerifier(kube kubernetes.Interface, namespace string) *Verifier {
	return &Verifier{kube: kube, namespace: namespace, agentReviews: newReviewLimit(), serviceReviews: newReviewLimit()}
}

type claims struct {
	jwt.Claims
	Kubernetes struct {
		Node struct {
			UID  string `json:"uid"`
			Name string `json:"name"`
		} `json:"node"`
	} `json:"kubernetes.io"`
}

// Verify returns either the token's bearer or a refusal.
func (v *Verifier) Verify(ctx context.Context, token string) (Identity, *Refusal) {
	token = strings.TrimSpace(token)
	if token == "" {
		return Identity{}, refuse(CauseMissing, "no token was given")
	}
	if len(token) > maxTokenSize {
		return Identity{}, refuse(CauseMalformed, "the token is longer than %d bytes", maxTokenSize)
	}
	var claimed claims
	parsed, err := jwt.ParseSigned(token, algorithms)
	if err != nil || parsed.UnsafeClaimsWithoutVerification(&claimed) != nil {
		return Identity{}, refuse(CauseMalformed, "the token is not a signed ServiceAccount token")
	}
	// Claims come first, so that a token that is no good anyway costs no request.
	identity, refusal := claimed.identity(v.namespace, time.Now())
	if refusal == nil {
		refusal = v.prove(ctx, token, parsed, claimed, identity.Role)
	}
	if refusal != nil {
		return Identity{}, refusal
	}
	return identity, nil
}

func (c claims) identity(namespace string, now time.Time) (Identity, *Refusal) {
	name, ours := strings.CutPrefix(c.Subject, "system:serviceaccount:"+namespace+":refit-")
	identity := Identity{Role: bus.Role(name), Expires: c.Expiry.Time()}
	switch {
	case !c.Audience.Contains(bus.Audience):
		return identity, refuse(CauseAudience, "the token of %s is for %q, not %s", c.Subject, c.Audience, bus.Audience)
	case !now.Before(identity.Expires):
		return identity, refuse(CauseExpired, "the token of %s has expired, or has no expiry", c.Subject)
	case c.NotBefore.Time().After(now.Add(clockSkew)):
		return identity, refuse(CauseNotYetValid, "the token of %s is not valid yet; check the clocks", c.Subject)
	case !ours || !slices.Contains(bus.Roles, identity.Role):
		return identity, refuse(CauseAccount, "%s is not one of Refit's accounts in namespace %s", c.Subject, namespace)
	}
	if identity.Role == bus.RoleAgent {
		identity.Node = bus.Node(c.Kubernetes.Node)
		if err := identity.Node.Validate(); err != nil {
			return identity, refuse(CauseNoNode, "the agent's token is not bound to a pod on a Node: %v", err)
		}
	}
	return identity, nil
}

// prove checks that the cluster issued the token.
func (v *Verifier) prove(ctx context.Context, token string, parsed *jwt.JSONWebToken, claimed claims, role bus.Role) *Refusal {
	keyID := parsed.Headers[0].KeyID
	issuer, keys := v.keys.find(keyID)
	if len(keys) == 0 || issuer != claimed.Issuer {
		v.refetchKeys(ctx)
		issuer, keys = v.keys.find(keyID)
	}
	switch {
	case len(keys) == 0:
		refusal := v.limitedReview(ctx, token, claimed.Subject, role)
		if refusal == nil {
			v.unlisted.Store(&keyID)
		}
		return refusal
	case !slices.ContainsFunc(keys, func(key jose.JSONWebKey) bool { return parsed.Claims(key.Key) == nil }):
		return refuse(CauseSignature, "the token of %s has a wrong signature", claimed.Subject)
	case issuer != claimed.Issuer:
		// During a migration the API server accepts several issuers, and publishes only the first.
		refusal := v.limitedReview(ctx, token, claimed.Subject, role)
		if refusal != nil && refusal.Cause == CauseSignature {
			return refuse(CauseIssuer, "the token of %s is from %q, not %q, and the API server does not accept it", claimed.Subject, claimed.Issuer, issuer)
		}
		return refusal
	}
	return nil
}

// UnlistedKey is the ID of a key that signs valid tokens, and that the API server's list lacks. It is empty if none was met.
func (v *Verifier) UnlistedKey() string {
	if id := v.unlisted.Load(); id != nil {
		if _, keys := v.keys.find(*id); len(keys) == 0 {
			return cmp.Or(*id, "with no ID")
		}
	}
	return ""
}

func (v *Verifier) limitedReview(ctx context.Context, token, subject string, role bus.Role) *Refusal {
	limit := v.serviceReviews
	if role == bus.RoleAgent {
		limit = v.agentReviews
	}
	waitCtx, cancel := context.WithTimeout(ctx, reviewQueue)
	defer cancel()
	if limit.failed.Tokens() < 1 || limit.all.Wait(waitCtx) != nil || limit.failed.Tokens() < 1 {
		return refuse(CauseUnverifiable, "the token needs a review by the API server, and too many such tokens came at once")
	}
	refusal := v.review(ctx, token, subject)
	if refusal != nil {
		limit.failed.Reserve()
	}
	return refusal
}

func (v *Verifier) review(ctx context.Context, token, subject string) *Refusal {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	review, err := v.kube.AuthenticationV1().TokenReviews().Create(ctx, &authenticationv1.TokenReview{
		Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{bus.Audience}},
	}, metav1.CreateOptions{})
	if err != nil {
		return refuse(CauseUnverifiable, "the token needs a review by the API server, which failed: %v", err)
	}
	if status := review.Status; !status.Authenticated || status.User.Username != subject || !slices.Contains(status.Audiences, bus.Audience) {
		return refuse(CauseSignature, "the API server does not accept the token of %s", subject)
	}
	return nil
}
