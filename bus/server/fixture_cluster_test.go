package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/refit-operator/refit/bus"
)

func newKey(t testing.TB) jose.JSONWebKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	return jose.JSONWebKey{Key: key, KeyID: rand.Text()}
}

// cluster is as much of an API server as the bus uses.
type cluster struct {
	kube kubernetes.Interface

	mu       sync.Mutex
	key      jose.JSONWebKey
	objects  map[string][]byte
	requests []string
	// reviewed maps the tokens that a TokenReview accepts to their user.
	reviewed map[string]string
	down     bool
}

func newCluster(t testing.TB) *cluster {
	c := &cluster{key: newKey(t), objects: map[string][]byte{}, reviewed: map[string]string{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	var err error
	c.kube, err = kubernetes.NewForConfig(&rest.Config{Host: server.URL, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"}})
	check(t, err)
	return c
}

func (c *cluster) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *cluster) count(part string) (n int) {
	c.locked(func() { n = strings.Count(strings.Join(c.requests, "\n"), part) })
	return n
}

func (c *cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = append(c.requests, r.Method+" "+r.URL.Path)
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case c.down:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case r.URL.Path == "/.well-known/openid-configuration":
		body = []byte(`{"issuer":"` + issuer + `","jwks_uri":"` + issuer + `/keys"}`)
	case r.URL.Path == "/openid/v1/jwks":
		body, _ = json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{c.key.Public()}})
	case path.Base(r.URL.Path) == "tokenreviews":
		var review authenticationv1.TokenReview
		_ = json.Unmarshal(body, &review)
		review.Status.User.Username, review.Status.Authenticated = c.reviewed[review.Spec.Token]
		review.Status.Audiences = review.Spec.Audiences
		body, _ = json.Marshal(review)
	case r.Method == http.MethodPost:
		var object metav1.PartialObjectMetadata
		_ = json.Unmarshal(body, &object)
		c.objects[r.URL.Path+"/"+object.Name] = body
	case r.Method == http.MethodPut:
		c.objects[r.URL.Path] = body
	default:
		if body = c.objects[r.URL.Path]; body == nil {
			w.WriteHeader(http.StatusNotFound)
		}
	}
	_, _ = w.Write(body)
}

// draft is a token before it is signed.
type draft struct {
	jwt.Claims
	Kubernetes struct {
		Node struct {
			Name string `json:"name,omitempty"`
			UID  string `json:"uid,omitempty"`
		} `json:"node"`
	} `json:"kubernetes.io"`
	key jose.JSONWebKey
}

func (c *cluster) token(t testing.TB, role bus.Role, node bus.Node, edits ...func(*draft)) string {
	d := draft{Claims: jwt.Claims{
		Issuer:   issuer,
		Subject:  "system:serviceaccount:" + namespace + ":refit-" + string(role),
		Audience: jwt.Audience{bus.Audience},
		Expiry:   jwt.NewNumericDate(time.Now().Add(time.Hour)),
	}}
	d.Kubernetes.Node.Name, d.Kubernetes.Node.UID = node.Name, node.UID
	c.locked(func() { d.key = c.key })
	for _, edit := range edits {
		edit(&d)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: d.key}, nil)
	check(t, err)
	token, err := jwt.Signed(signer).Claims(d).Serialize()
	check(t, err)
	return token
}
