//go:build faults

package faults

import (
	"net/http"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestStaleCachesMendThemselvesAndExpireNoDeadline(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{}), Proxied: true, Stopped: lab.ServiceNames[1:], Timeout: 2 * time.Minute})
	var muffler apiproxy.Muffler
	l.Proxy.Add(muffler.Fault)
	for _, name := range lab.ServiceNames[1:] {
		l.Wait("the "+string(name), l.Service(name).Start().Ready)
	}
	l.WaitForNode("n1", v1.PhaseUnmanaged, "")
	// The fault stays on, so only a new list can bring the change.
	expectSeen := func(fault, spec string, phase v1.Phase, reason v1.Reason) {
		began := time.Now()
		l.ApplyPolicy("all", spec)
		l.WaitForNode("n1", phase, reason)
		took := time.Since(began).Round(time.Second)
		if t.Logf("%s: a change was acted on after %s", fault, took); took > freshWithin {
			t.Errorf("that is more than %s", freshWithin)
		}
	}

	muffler.Mute(func(*http.Request) bool { return true })
	expectSeen("every watch silent", "paused: true", v1.PhaseWaiting, v1.ReasonPaused)
	muffler.Unmute()

	tooLarge := apierrors.NewTimeoutError("Too large resource version: 900, current: 800", 0).ErrStatus
	tooLarge.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
	mend := l.Proxy.Add(apiproxy.Answer(tooLarge, func(r *http.Request) bool { return r.URL.Query().Get("resourceVersion") != "" }))
	l.Proxy.DropConnections()
	expectSeen("every version too large", "nodeSelector: {matchLabels: {pool: none}}", v1.PhaseUnmanaged, v1.ReasonNoPolicy)
	mend()
	waitUntilFresh(t, l, time.Now())

	blind := func(service lab.ServiceName, resource string) (mend func()) {
		mend = l.Proxy.Add(apiproxy.Answer(apierrors.NewServiceUnavailable("away").ErrStatus, func(r *http.Request) bool {
			return apiproxy.Caller(r) == string(service) && strings.HasSuffix(r.URL.Path, "/"+resource)
		}))
		l.Proxy.DropConnections()
		return mend
	}
	mendScheduler, mendVerifier := blind(lab.Scheduler, "poddisruptionbudgets"), blind(lab.Verifier, "nodes")
	l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionFalse, v1.ReasonCacheStale)
	l.ApplyPolicy("all", "verify: {timeout: 20s}")
	l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionFalse, v1.ReasonCacheStale)
	l.Wait("the verifier to be stale", func() bool { return stalenessOf(l, lab.Verifier, "nodes") > 35 })
	if grants := l.Ledger().Grants; len(grants) > 0 {
		t.Errorf("granted on a stale view: %v", grants)
	}

	mendScheduler()
	l.WaitForNode("n1", v1.PhaseVerifying, v1.ReasonCacheStale)
	for until := time.Now().Add(25 * time.Second); time.Now().Before(until); time.Sleep(100 * time.Millisecond) {
		if status := l.Status("n1"); status.Phase == v1.PhaseFailed {
			t.Fatalf("a deadline expired for want of a cache: %s", status.Message)
		}
	}
	mendVerifier()
	l.WaitUntilUpdated()
}
