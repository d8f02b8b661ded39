package e2e

import (
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestWhyExplainsANodeAndItsCommandsWork(t *testing.T) {
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{statusOddHost(t, "n1")}})
	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", On: []string{"n1"}, MaxUnavailable: "0"})
	l.PatchNode("n1", `{"metadata":{"labels":{"refit.dev/ignore":"true"}}}`)
	l.ApplyPolicy("all", "drain: {timeout: 2s}")
	l.WaitForNode("n1", v1.PhaseUnmanaged, v1.ReasonIgnored)

	_, advised, _ := strings.Cut(refit(t, l, 0, "why", "n1").stdout, "    kubectl ")
	l.Kubectl(strings.Fields(advised)...)
	l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout)
	statusSettle(t, l, "all")
	golden(t, "why-blocked", refit(t, l, 0, "why", "n1").stdout)

	l.Service(lab.StatusWriter).Kill()
	statusWriteOddText(t, l, "n1")
	golden(t, "why-odd-text", refit(t, l, 0, "why", "n1").stdout)
	expectMentions(t, refit(t, l, 0, "why", "n1", "-o", "yaml").stdout, "command: refit retry n1\n", "\nmessage: one two\n", "\nversion: <b>9</b>*bold*!\n", "lastAttempt:")
}
