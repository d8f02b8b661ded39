//go:build faults

package faults

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// What each service may do in a minute of a lasting outage, in a fleet of any size.
const (
	outageRequestCap = 100
	outageLogLineCap = 20
	freshWithin      = time.Minute
)

// expectQuiet watches for a while, and holds each service to a minute's caps.
func expectQuiet(t *testing.T, l *labtest.Lab, tally *apiproxy.Tally, window time.Duration) {
	t.Helper()
	began, before := time.Now(), map[lab.ServiceName]string{}
	for _, name := range lab.ServiceNames {
		before[name] = l.Service(name).Replicas()[0].Output()
	}
	time.Sleep(window)
	requests := map[lab.ServiceName]int{}
	for _, call := range tally.Since(began) {
		requests[lab.ServiceName(call.Caller)]++
	}
	for _, name := range lab.ServiceNames {
		replicas := l.Service(name).Replicas()
		if len(replicas) == 0 {
			t.Fatalf("the %s has exited", name)
		}
		if _, err := replicas[0].Get("/healthz"); err != nil {
			t.Errorf("the %s is not alive: %v", name, err)
		}
		log := strings.TrimPrefix(replicas[0].Output(), before[name])
		lines := strings.Count(log, "\n")
		t.Logf("%s: %d requests and %d log lines in %s", name, requests[name], lines, window)
		if requests[name] > outageRequestCap || lines > outageLogLineCap {
			t.Errorf("the %s is over its caps:\n%s", name, log)
		}
	}
}

// waitUntilFresh returns how long after a fault's end all caches were back in their normal range.
func waitUntilFresh(t *testing.T, l *labtest.Lab, mended time.Time) time.Duration {
	t.Helper()
	for _, name := range lab.ServiceNames[1:] {
		l.Wait("the caches of the "+string(name), func() bool {
			time.Sleep(200 * time.Millisecond)
			return !slices.ContainsFunc([]string{
				"nodes", "pods", "poddisruptionbudgets", "persistentvolumes", "volumeattachments", "updatepolicies", "nodeupdates", "updateledgers",
			}, func(resource string) bool { return stalenessOf(l, name, resource) > 25 })
		})
	}
	took := time.Since(mended).Round(time.Second)
	if took > freshWithin {
		t.Errorf("the caches took %s to be fresh", took)
	}
	return took
}

func stalenessOf(l *labtest.Lab, service lab.ServiceName, resource string) float64 {
	return l.Service(service).Metric("refit_cache_staleness_seconds", `resource="`+resource+`"`)
}
