package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Explanation says why one node is where it is.
type Explanation struct {
	Node
	// Stale says why the rest may be out of date.
	Stale []string `json:"stale,omitempty"`
	// Evidence is the policy's suspicion, or its halt on a bad release.
	Evidence v1.Cause `json:"evidence,omitzero"`
	advice.Advice
	// Overrides are those in force for the node and its policy.
	Overrides   []Override  `json:"overrides,omitempty"`
	LastAttempt *v1.Attempt `json:"lastAttempt,omitempty"`
}

// Why explains one node. It needs permission only to read the NodeUpdate, and says more if it can also
// read the policy and the services.
func Why(ctx context.Context, client *kubeclient.Client, node string, now time.Time) (Explanation, error) {
	update, err := client.NodeUpdate(ctx, node)
	if err != nil {
		return Explanation{}, err
	}
	policy, err := client.Refit.RefitV1().UpdatePolicies().Get(ctx, update.Status.Policy, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		policy = nil
	} else if err != nil {
		policy = &v1.UpdatePolicy{}
	}
	return explain(update, policy, readServices(ctx, client), now), nil
}

// Why explains a node from a snapshot that a Mirror keeps. It reports false if the node has no NodeUpdate.
func (s *Snapshot) Why(node string, now time.Time) (Explanation, bool) {
	update := s.updates[node]
	if update == nil {
		return Explanation{}, false
	}
	policy := s.Policies[update.Status.Policy]
	if update.Status.Policy == "" {
		policy = &v1.UpdatePolicy{}
	}
	return explain(update, policy, s.Services, now), true
}

// explain takes nil for a policy that was deleted.
func explain(update *v1.NodeUpdate, policy *v1.UpdatePolicy, services Services, now time.Time) Explanation {
	gone, policy := policy == nil, cmp.Or(policy, &v1.UpdatePolicy{})
	e := Explanation{Node: nodeOf(update), Stale: append(services.Faults(now), staleStatus(policy)...)}
	p := headline(policy)
	subject := advice.Subject{
		Reason: e.Reason, Phase: e.Phase, Node: e.Name, Policy: e.Policy, Namespace: services.Namespace,
		RollingBack: p.steered.Rollback() != nil, PolicyGone: gone, Packages: update.Status.Packages.Group != "",
	}
	e.Advice, e.Overrides = advice.For(subject), slices.DeleteFunc(overridesOf(policy), func(o Override) bool { return o.Node != "" && o.Node != e.Name })
	if e.Evidence = p.Suspicion; p.Halted && p.Reason == v1.ReasonBadRelease {
		e.Evidence = p.Cause
	}
	if e.Phase == v1.PhaseUpToDate && names(e.Evidence.Message, e.Name) {
		subject.Reason, subject.Phase = e.Evidence.Reason, ""
		about := advice.ForNodeInEvidence(subject)
		e.Next, e.Actions = about.Next, about.Actions
	}
	// A halt that a retry of one node would not end decides what happens next, whatever this node's own reason.
	if p.Halted && p.Reason != v1.ReasonNodeFailed && (e.Reason == v1.ReasonHalted || e.Phase == v1.PhaseFailed) {
		subject.Reason, subject.Phase = p.Reason, ""
		halt := advice.For(subject)
		e.Next = halt.Next
		e.Actions = append(slices.DeleteFunc(e.Actions, func(a advice.Action) bool { return slices.Contains(halt.Actions, a) }), halt.Actions...)
	}
	if command := e.SelfUpdate.DisableCommand; command != "" {
		e.Actions = append(e.Actions, advice.Action{Text: "To stop the host from updating itself, run as root on it", Command: command})
	}
	if len(update.Status.History) > 0 {
		a := update.Status.History[0]
		a.Grant, a.Policy, a.From, a.Target = shortText(a.Grant), term.Text(a.Policy), shortText(a.From), shortText(a.Target)
		a.Request = term.Text(a.Request)
		a.Cause = v1.Cause{Reason: shortText(a.Reason), Message: term.Text(a.Message)}
		e.LastAttempt = &a
	}
	return e
}

// names reports whether a message has a node's name as a word.
func names(message, node string) bool {
	return slices.ContainsFunc(strings.Fields(message), func(word string) bool { return strings.TrimRight(word, ".,") == node })
}

// Text formats the explanation for a terminal.
func (e Explanation) Text(out term.Screen, now time.Time) (written string) {
	if len(e.Stale) > 0 {
		written = staleText(out, e.Stale) + "\n"
	}
	var f form
	f.add("Node:", e.Name, term.Bold)
	return written + append(f, e.Fields(now)...).text(out) + actionsText(out, e.Actions)
}

// Fields are the lines that follow the node's name.
func (e Explanation) Fields(now time.Time) []Field {
	var f form
	f.add("Policy:", e.Policy, term.Plain)
	f.add("Version:", e.Version, term.Plain)
	if e.Target != e.Version {
		f.add("Target:", e.Target, term.Plain)
	}
	f.add("Phase:", string(e.Phase), e.phaseCell().Colour)
	f.add("Reason:", strings.TrimPrefix(string(e.Reason)+": "+e.Meaning, ": "), term.Plain)
	f.add("Message:", e.Message, term.Plain)
	if !e.Since.IsZero() {
		f.add("Since:", fmt.Sprintf("%s (%s ago)", Clock(e.Since, now), age(e.Since, now)), term.Plain)
	}
	switch {
	case e.Evidence.Reason != v1.ReasonBadRelease:
		f.add("Suspect:", causeText(e.Evidence), term.Yellow)
	case !strings.Contains(e.Message, e.Evidence.Message):
		f.add("Bad release:", e.Evidence.Message, term.Red)
	}
	for _, o := range e.Overrides {
		if described := steering.Describe(o.OverrideRecord); !strings.Contains(e.Message, described) {
			f.add("In force:", described, term.Yellow)
		}
	}
	f.add("Next:", e.Next, term.Plain)
	f.addComplianceOf(e.Compliance, now)
	f.addPackagesOf(e.Node, now)
	if programs := e.SelfUpdate.Programs; programs != "" {
		f.add("Self-update:", "The host patches or reboots itself with "+programs+", past Refit's canary, budget and schedule", term.Yellow)
	}
	if a := e.LastAttempt; a != nil {
		f.addPrevious(*a, now)
	}
	return f
}

// addPrevious shows the newest entry of a node's history. It is worded as the past, so that an
// update which succeeded is not taken for the state of a node that has died since.
func (f *form) addPrevious(a v1.Attempt, now time.Time) {
	at, detail := Clock(a.Finished.Time, now), causeText(a.Cause)
	if strings.HasPrefix(a.Grant, v1.UnplannedPrefix) {
		f.add("Previous reboot:", "Noticed at "+at, term.Plain)
		f.add("", detail, term.Plain)
		return
	}
	if a.Request != "" {
		f.add("Previous maintenance:", fmt.Sprintf("Ended at %s, after %s, for MaintenanceRequest %s", at, text.Duration(a.Finished.Sub(a.Started.Time)), a.Request), term.Plain)
		f.add("", detail, term.Plain)
		return
	}
	if a.Reason == v1.ReasonPlainReboot {
		f.add("Previous reboot:", "Succeeded at "+at+", on request and without an update", term.Plain)
		return
	}
	ended, rebooted := "Ended", "without a reboot"
	if a.Reason == v1.ReasonUpdated {
		ended, detail = "Succeeded", a.Message
	}
	if a.Rebooted {
		rebooted = "with a reboot"
	}
	f.add("Previous update:", fmt.Sprintf("%s at %s, after %s, %s", ended, at, text.Duration(a.Finished.Sub(a.Started.Time)), rebooted), term.Plain)
	f.add("", detail, term.Plain)
}
