package advice

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var update = flag.Bool("update", false, "write the table of reasons in docs/reference/reasons.md")

func declaredReasons(t *testing.T) (reasons []v1.Reason) {
	file, err := parser.ParseFile(token.NewFileSet(), "../../../../../pkg/apis/refit/v1/reasons.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && strings.HasPrefix(spec.Names[0].Name, "Reason") {
			reasons = append(reasons, v1.Reason(strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`)))
		}
	}
	return reasons
}

func TestEveryReasonHasAdviceOnce(t *testing.T) {
	var advised []v1.Reason
	for _, e := range entries {
		if e.phase == "" {
			advised = append(advised, e.reason)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(declaredReasons(t))), slices.Sorted(slices.Values(advised))); diff != "" {
		t.Errorf("reasons (-declared +advised):\n%s", diff)
	}
}

const tableHead = "| Reason | Meaning, and what follows | What you can do |\n|---|---|---|\n"

func table() string {
	var rows []string
	for _, e := range entries {
		advice, name := For(Subject{Reason: e.reason, Phase: e.phase}), "`"+string(e.reason)+"`"
		if e.phase != "" {
			name += " when " + string(e.phase)
		}
		var actions []string
		for _, action := range advice.Actions {
			if action.Command != "" {
				action.Text += ": `" + action.Command + "`"
			}
			actions = append(actions, action.Text)
		}
		if actions == nil {
			actions = []string{"Nothing is needed"}
		}
		rows = append(rows, fmt.Sprintf("| %s | %s %s | %s |\n", name, advice.Meaning, advice.Next, strings.Join(actions, ". ")))
	}
	slices.Sort(rows)
	return strings.Join(slices.Insert(rows, 0, tableHead), "")
}

func TestTheManualListsTheSameAdvice(t *testing.T) {
	const path = "../../../../../docs/reference/reasons.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	guide, _, _ := strings.Cut(string(page), tableHead)
	want := guide + table()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(string(page), "\n")); diff != "" {
		t.Errorf("run go test ./cmd/refit/internal/status/advice -update (-code +page):\n%s", diff)
	}
}

func TestAdviceFollowsThePhaseAndNamesItsSubject(t *testing.T) {
	for name, test := range map[string]struct {
		subject           Subject
		next, lastCommand string
	}{
		"NotReadyBeforeItsTurn": {Subject{Reason: v1.ReasonNodeNotReady, Phase: v1.PhaseBlocked, Node: "a"}, "leaves it alone", "kubectl label node a refit.dev/ignore=true --overwrite"},
		"NotReadyAfterReboot":   {Subject{Reason: v1.ReasonNodeNotReady, Phase: v1.PhaseVerifying, Node: "a"}, "verify.timeout", "kubectl describe node a"},
		"AnyFailureOffersRetry": {Subject{Reason: v1.ReasonProbeFailed, Phase: v1.PhaseFailed, Node: "a"}, "is halted", "refit retry a"},
		"BadReleaseNeedsResume": {Subject{Reason: v1.ReasonBadRelease, Phase: v1.PhaseFailed, Policy: "p"}, "is barred", "refit resume p --lift-bar"},
		"UndoneByAPause":        {Subject{Reason: v1.ReasonPaused, Phase: v1.PhaseRestoring, Policy: "p"}, "returning the node", "refit resume p"},
		"NameStaysOneWord":      {Subject{Reason: v1.ReasonPaused, Policy: "p; NODE", Node: "a"}, "No node starts", "refit resume 'p; NODE'"},
		"OfALaterRelease":       {Subject{Reason: "Novel"}, "the message", "refit doctor"},
	} {
		got := For(test.subject)
		if !strings.Contains(got.Next, test.next) || got.Actions[len(got.Actions)-1].Command != test.lastCommand {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
