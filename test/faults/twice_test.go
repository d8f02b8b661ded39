//go:build faults

package faults

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/labtest"
)

const ledgerPath = "/apis/refit.dev/v1/updateledgers/" + v1.LedgerName

// ownLease tells its caller that the Lease is free, and that each write to it worked.
func ownLease(w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch {
	case !strings.Contains(r.URL.Path, "/leases"):
		next.ServeHTTP(w, r)
	case r.Method == http.MethodGet:
		http.NotFound(w, r)
	default:
		lease, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
		_, _ = w.Write(lease)
	}
}

func TestTwoSchedulersThatBothLeadKeepTheBudget(t *testing.T) {
	s := newStepper(t, 4)
	second, err := s.NewProxy()
	s.Must(err)
	second.Add(ownLease)
	var writes [2]atomic.Int64
	var conflicts atomic.Int64
	for i, proxy := range []*apiproxy.Proxy{s.Proxy, second} {
		proxy.Add(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method != http.MethodPut || r.URL.Path != ledgerPath {
				next.ServeHTTP(w, r)
				return
			}
			labtest.BeforeAnswer(w, r, next, func(answer *httptest.ResponseRecorder) {
				if answer.Code == http.StatusConflict {
					conflicts.Add(1)
				} else {
					writes[i].Add(1)
				}
			})
		})
	}
	schedulers := s.Service(lab.Scheduler)
	schedulers.Start("--api-server=" + second.URL())
	bothLead := func() bool { return schedulers.Metric("refit_scheduler_leading") == 2 }
	s.Wait("both schedulers to lead", bothLead)

	for _, budget := range []string{"1", "2"} {
		s.ApplyPolicy("all", "budget: {maxUnavailable: "+budget+"}")
		s.Case("Budget"+budget, func(*testing.T) {})
	}
	s.Wait("both schedulers still to lead", bothLead)
	t.Logf("%d and %d writes of the ledger, and %d conflicts", writes[0].Load(), writes[1].Load(), conflicts.Load())
	if writes[0].Load() == 0 || writes[1].Load() == 0 || conflicts.Load() == 0 {
		t.Error("the schedulers did not compete")
	}
}

func TestFrozenDrainerCannotCordonAfterTheRestore(t *testing.T) {
	s := newStepper(t, 1)
	s.Publish()
	s.Reach(labtest.Staging)

	own, err := s.NewProxy()
	s.Must(err)
	slow := s.Service(lab.Drainer).Restart("--api-server=" + own.URL())
	var (
		frozen atomic.Bool
		cordon atomic.Int64
	)
	freeze := sync.OnceFunc(func() {
		slow.Freeze()
		frozen.Store(true)
	})
	own.Add(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.URL.Path == ledgerPath:
			// The ledger is its last read before the cordon.
			labtest.BeforeAnswer(w, r, next, func(*httptest.ResponseRecorder) { freeze() })
		case r.Method == http.MethodPatch && frozen.Load():
			labtest.BeforeAnswer(w, r, next, func(answer *httptest.ResponseRecorder) { cordon.CompareAndSwap(0, int64(answer.Code)) })
		default:
			next.ServeHTTP(w, r)
		}
	})
	s.Wait("the drainer to be ready", slow.Ready)
	s.Free()
	s.Wait("the drainer to have read its grant", frozen.Load)

	s.ApplyPolicy("all", "paused: true")
	s.Wait("the drain to be undone", func() bool { return s.Grant("n1").Step == v1.StepRestore })
	s.Service(lab.Drainer).Start()
	s.WaitUntilInService("n1")

	slow.Thaw()
	s.Wait("the late cordon", func() bool { return cordon.Load() != 0 })
	if code := cordon.Load(); code != http.StatusConflict {
		t.Fatalf("the late cordon got %d, want a conflict", code)
	}
	if report := s.Report(); report.MostCordoned > 0 || len(report.Evictions) > 0 {
		t.Errorf("%d cordons and evictions %v without a grant", report.MostCordoned, report.Evictions)
	}
	s.ApplyPolicy("all", "")
	s.Complete()
}
