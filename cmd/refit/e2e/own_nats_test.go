package e2e

import (
	"strings"
	"testing"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestTailAndHistoryReachOwnNATSAndNatsSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	servers := labtest.NewNATS(t)
	l := historyLab(t, lab.Options{ServiceFlags: map[lab.ServiceName][]string{lab.Bus: servers.BusFlags()}}, lab.NodeSpec{Name: "n1"})
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated("n1")

	l.Wait("tail to print the update", func() bool {
		return strings.Contains(refit(t, l, 0, "tail", "--no-follow", "--node", "n1").stdout, "Updated")
	})
	if got := refit(t, l, 0, "history", "n1"); !strings.Contains(got.stdout, "Updated") || strings.Contains(got.stdout+got.stderr, "missing") {
		t.Errorf("history: %+v", got)
	}
	if got := refit(t, l, 1, "nats"); !strings.Contains(got.stderr, "your own NATS cluster") || strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("nats: %+v", got)
	}
}
