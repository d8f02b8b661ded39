// Package advice says what each reason means, what Refit does next, and what a
// person can do. "refit why" prints it, and docs/reference/reasons.md lists it. It does no I/O.
package advice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Advice explains one reason.
type Advice struct {
	Meaning string `json:"meaning"`
	// Next is what Refit does if nobody acts.
	Next    string   `json:"next"`
	Actions []Action `json:"actions,omitempty"`
}

// Action is one thing that a person can do.
type Action struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

// Subject is the node or policy that shows a reason. A policy has no phase. A missing name stays a
// placeholder in commands.
type Subject struct {
	Reason                  v1.Reason
	Phase                   v1.Phase
	Node, Policy, Namespace string
	// RollingBack is set while a rollback of the policy is in force, and PolicyGone if the policy was deleted.
	RollingBack, PolicyGone bool
	// Packages is set for a host with the apt or dnf driver, and InstallFailed for a policy whose failed node shows that reason.
	Packages, InstallFailed bool
}

// entry is the advice for a reason in one phase. An entry without a phase applies to all other phases.
type entry struct {
	reason v1.Reason
	phase  v1.Phase
	Advice
}

func when(reason v1.Reason, meaning, next string, actions ...Action) entry {
	return entry{reason: reason, Advice: Advice{meaning, next, actions}}
}

func (e entry) in(phase v1.Phase) entry {
	e.phase = phase
	return e
}

var entries = slices.Concat(unknownNeeds, notStarted, ofPackages, inFlight, outcomes, ofPolicies, ofIntegrations, ofMaintenance)

// ForNodeInEvidence returns the advice for an updated node that a policy's suspicion or halt names. The subject has the policy's reason.
func ForNodeInEvidence(s Subject) Advice {
	advice := For(s)
	advice.Actions = slices.Insert(advice.Actions, 0, s.fill(pods))
	return advice
}

// ForStatus returns the actions for "refit status" to show, which leaves out the advice to run that command.
func ForStatus(s Subject) []Action {
	return slices.DeleteFunc(For(s).Actions, func(a Action) bool { return a.Command == s.fill(status).Command })
}

// For returns the advice for a subject, with its names filled in. A reason from a later release gets
// general advice.
func For(s Subject) Advice {
	advice := lookUp(s.Reason, s.Phase)
	switch {
	case s.Reason == v1.ReasonBadRelease && s.PolicyGone:
		advice.Next, advice.Actions = ofDeletedPolicy.Next, slices.Clone(ofDeletedPolicy.Actions)
	case s.Reason == v1.ReasonBadRelease && s.RollingBack:
		advice.Next, advice.Actions = ofRollback.Next, slices.Clone(ofRollback.Actions)
	case s.Reason == v1.ReasonNotOffered && s.Packages:
		advice = setNotOffered
		advice.Actions = slices.Clone(advice.Actions)
	case s.Reason == v1.ReasonNodeFailed && s.InstallFailed && !s.RollingBack:
		advice.Actions = slices.Insert(advice.Actions, 1, undoInstall)
	case s.RollingBack && slices.Contains(advice.Actions, expedite):
		advice.Actions = []Action{ofRollback.Actions[0]}
	case s.Phase == v1.PhaseFailed && s.Reason != v1.ReasonBadRelease && s.Reason != v1.ReasonLedgerUnusable:
		advice.Next = halts + " Until then, the node counts against budget.maxUnavailable."
		advice.Actions = append(slices.DeleteFunc(advice.Actions, func(a Action) bool { return a == retryNow }), giveUp)
	case s.Phase == v1.PhaseRestoring && !slices.Contains(whileRestoring, s.Reason):
		// In this phase, the reason says why the update was aborted.
		advice.Next = "Refit has aborted the update, and is returning the node to service."
	}
	for i, action := range advice.Actions {
		advice.Actions[i] = s.fill(action)
	}
	return advice
}

func (s Subject) fill(action Action) Action {
	names := strings.NewReplacer("NODE", word(s.Node, "NODE"), "POLICY", word(s.Policy, "POLICY"), "NAMESPACE", word(s.Namespace, "refit-system"))
	action.Command = names.Replace(action.Command)
	return action
}

var whileRestoring = []v1.Reason{v1.ReasonUncordoning, v1.ReasonNoAnswer, v1.ReasonAPIError, v1.ReasonCacheStale, v1.ReasonHookRunning}

func lookUp(reason v1.Reason, phase v1.Phase) Advice {
	for _, phase := range []v1.Phase{phase, ""} {
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.reason == reason && e.phase == phase }); i >= 0 {
			advice := entries[i].Advice
			advice.Actions = slices.Clone(advice.Actions)
			return advice
		}
	}
	if reason == "" {
		return Advice{"Refit has not written a status yet.", "If its services are running, one appears within seconds.", []Action{doctor}}
	}
	return Advice{"This version of the refit command does not know the reason.", "Read the message for what happens next.",
		[]Action{{"Check that the command and the services are of the same release", "refit doctor"}}}
}

// word quotes a name, so that it stays one word of a shell command.
func word(name, placeholder string) string { return shellquote.Join(cmp.Or(name, placeholder)) }

func edit(text string) Action { return Action{text, "kubectl edit updatepolicy POLICY"} }

// The actions that several reasons share.
var (
	doctor     = Action{"Check the installation", "refit doctor"}
	status     = Action{"See the state of the whole rollout", "refit status POLICY"}
	history    = Action{"See what Refit did to the node", "refit history NODE"}
	describe   = Action{"Look at the Node's conditions and events", "kubectl describe node NODE"}
	pods       = Action{"Look at the node's pods", "kubectl get pods -A -o wide --field-selector spec.nodeName=NODE"}
	agentPod   = Action{"Find the agent's pod, and read its log", "kubectl -n NAMESPACE get pods -l app.kubernetes.io/component=agent --field-selector spec.nodeName=NODE"}
	services   = Action{"Check that Refit's services are ready", "kubectl -n NAMESPACE get deployments"}
	budgets    = Action{"Look for a PodDisruptionBudget that allows 0 disruptions", "kubectl get poddisruptionbudgets -A"}
	ignore     = Action{"To have Refit neither update the node nor count it against a budget", "kubectl label node NODE " + v1.IgnoreLabel + "=true --overwrite"}
	hold       = Action{"To abort the drain, and keep the node from being updated", "refit hold NODE"}
	retryNow   = Action{"When that is fixed, have Refit try again now", "refit retry NODE"}
	giveUp     = Action{"To return the node to service as it is, and let the rollout continue", "refit retry NODE"}
	outOfHours = Action{"To update this node now, ignoring the schedule", "refit reboot NODE --ignore-schedule"}
	expedite   = Action{"For an urgent fix, pass over the windows, freezes and minimum age for a while", "refit expedite POLICY --for 6h --reason TEXT"}
	dismiss    = Action{"If the operating system is not the cause, go on despite the failure", "refit resume POLICY"}
	openGate   = Action{Text: "Fix what keeps the gate closed, which the message names"}
)
