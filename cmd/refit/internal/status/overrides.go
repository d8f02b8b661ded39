package status

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	maxOverridesShown = 10
	notYours          = " (add --everyone if the pause is not yours)"
)

// Override is one that is in force.
type Override struct {
	v1.OverrideRecord
	// End is the command that ends it.
	End string `json:"end"`
	// Commit is the YAML that, in the policy's source, has the same effect for good. A hold, and whatever ends by itself, has none.
	Commit string `json:"commit,omitempty"`
}

func inForce(policy *v1.UpdatePolicy) steering.Overrides {
	return steering.Overrides(policy.Status.Overrides).NotEnded()
}

func overridesOf(policy *v1.UpdatePolicy) (overrides []Override) {
	for _, record := range inForce(policy) {
		overrides = append(overrides, Override{record, advice.EndCommand(record), linesToCommit(policy, record)})
	}
	return overrides
}

func linesToCommit(policy *v1.UpdatePolicy, o v1.OverrideRecord) string {
	switch {
	case o.Action == v1.ActionPause && o.Until == nil:
		return "spec:\n  paused: true\n"
	case o.Action == v1.ActionRollback:
		// A list in a manifest replaces the stored one, so it needs the earlier denials too.
		var denied []string
		for _, release := range slices.Concat(policy.Spec.Version.Deny, o.Versions) {
			if quoted := strconv.Quote(release); release != o.To && !slices.Contains(denied, quoted) {
				denied = append(denied, quoted)
			}
		}
		return fmt.Sprintf("spec:\n  version:\n    pin: %q\n    deny: [%s]\n", o.To, strings.Join(denied, ", "))
	default:
		return ""
	}
}

// act is what one command did: an override, or the holds of several nodes.
type act struct {
	Override
	nodes []string
}

// actsOf puts the holds last, and joins those that differ only in their node.
func actsOf(overrides []Override) []act {
	var acts, holds []act
	for _, o := range overrides {
		same := slices.IndexFunc(holds, func(a act) bool { return a.By == o.By && a.Reason == o.Reason && a.For == o.For })
		switch {
		case o.Action != v1.ActionHold:
			acts = append(acts, act{Override: o})
		case same < 0:
			holds = append(holds, act{o, []string{o.Node}})
		default:
			holds[same].nodes, holds[same].End = append(holds[same].nodes, o.Node), "refit release NODE..."
		}
	}
	return append(acts, holds...)
}

func (a act) summary() string {
	return term.Text(strings.TrimSuffix(steering.Describe(a.OverrideRecord)+": "+text.List(a.nodes), ": "))
}

// howToEnd leads up to the command that ends the override.
func (a act) howToEnd() string {
	switch {
	case a.Until != nil:
		return "It ends by itself. To end it sooner"
	case a.Action == v1.ActionRollback:
		return "The policy takes no new release while it lasts. To end it"
	}
	return "To end it"
}

// EndActions describes the overrides, each with the command that ends it.
func EndActions(overrides []Override, now time.Time) (actions []advice.Action) {
	for _, a := range actsOf(overrides) {
		how := a.howToEnd()
		if a.Action == v1.ActionPause {
			how += notYours
		}
		actions = append(actions, advice.Action{Text: fmt.Sprintf("%s ago: %s. %s", age(a.Started.Time, now), a.summary(), how), Command: a.End})
	}
	return actions
}

func overridesText(out term.Screen, overrides []Override, now time.Time) string {
	acts := actsOf(overrides)
	if len(acts) == 0 {
		return ""
	}
	written := "\nOverrides in force:\n"
	for _, a := range acts[:min(len(acts), maxOverridesShown)] {
		written += out.Paragraph("  ", fmt.Sprintf("%s ago: %s", age(a.Started.Time, now), a.summary()))
		written += "    " + a.howToEnd() + ": " + out.Paint(term.Cyan, term.Text(a.End))
		if a.Action == v1.ActionPause {
			written += notYours
		}
		written += "\n"
		if a.Commit != "" {
			written += "    To make it last, commit this to the policy's source:\n      " +
				strings.ReplaceAll(strings.TrimSuffix(a.Commit, "\n"), "\n", "\n      ") + "\n"
		}
	}
	if more := len(acts) - maxOverridesShown; more > 0 {
		written += fmt.Sprintf("  and %d more, which \"kubectl get updateoverrides\" lists\n", more)
	}
	return written
}

func withoutPolicyText(out term.Screen, overrides steering.Overrides) string {
	rows := [][]term.Cell{term.Row("OVERRIDE", "POLICY", "WHAT")}
	for _, o := range overrides {
		rows = append(rows, term.Row(o.Name, o.Policy, steering.Describe(o)))
	}
	return out.Paint(term.Bold, "Overrides whose policy does not exist") + "\n" + out.Folded(rows...) +
		out.Paragraph("", `They apply again if a policy of that name is created. "kubectl delete updateoverride NAME" ends one.`)
}
