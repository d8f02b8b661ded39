package e2e

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
)

// reportMarkup leaves a page's words. The ticks of an axis go too, since they follow the clock.
var reportMarkup = regexp.MustCompile(`(?s)<head>.*</head>|<span style="left[^/]*/span>|<[^>]*>`)

func reportText(page string) string {
	var text strings.Builder
	for line := range strings.Lines(reportMarkup.ReplaceAllString(page, " ")) {
		if fields := strings.Fields(line); len(fields) > 0 {
			text.WriteString(html.UnescapeString(strings.Join(fields, " ")) + "\n")
		}
	}
	return text.String()
}

func TestReportShowsWhatHaltsAnOpenRolloutAndKeepsMarkupAsText(t *testing.T) {
	t.Parallel()
	l := historyLab(t, lab.Options{}, lab.NodeSpec{Name: "n1"}, lab.NodeSpec{Name: "n2"})
	l.Host("n1").Bottlerocket.FallBack(lab.NewVersion)
	l.Observer.ExpectFailed("n1")
	l.ApplyPolicy("all", "nodeSelector: {matchLabels: {kubernetes.io/hostname: n1}}")
	l.WaitForNode("n1", v1.PhaseFailed, v1.ReasonWrongVersion)
	l.ApplyPolicy("all", "")
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonHalted)
	l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonNodeFailed)
	expectMentions(t, refit(t, l, 0, "history", "n1").stdout, "rebooted it once. It is Failed now.", "Failed (WrongVersion)")

	l.Service(lab.StatusWriter).Kill()
	path := filepath.Join(t.TempDir(), "rollout.html")
	if got := refit(t, l, 0, "report", "all", "--target", lab.NewVersion, "--file", path); got.stdout+got.stderr != "" {
		t.Errorf("it printed beside its file: %+v", got)
	}
	page, err := os.ReadFile(path)
	l.Must(err)
	golden(t, "report-halted", reportText(string(page)))
	expectMentions(t, refit(t, l, 1, "report", "--rollout", "2").stderr, "policy all has no rollout 2")
	expectMentions(t, refit(t, l, 1, "report", "--file", filepath.Join(path, "below")).stderr, "cannot write the report")

	const marked = `"\u001b[31m1.0<b>x</b>\u0007"`
	l.Kubectl("patch", "updatepolicy", "all", "--subresource=status", "--type=json", "--patch",
		`[{"op": "replace", "path": "/status/rollouts/0/from", "value": `+marked+`}]`)
	l.Kubectl("patch", "nodeupdate", "n2", "--subresource=status", "--type=merge", "--patch", `{"status": {"message": `+marked+`}}`)
	asPage, asText := refit(t, l, 0, "report").stdout, refit(t, l, 0, "history").stdout
	expectMentions(t, asText, "1.0<b>x</b>")
	if strings.ContainsAny(asPage+asText, "\x1b\a") || strings.Count(asPage, "1.0&lt;b&gt;x&lt;/b&gt;") != 2 {
		t.Errorf("a version or a message is not plain text:\n%q\n%s", asText, asPage)
	}
}
