package notify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxEventAge keeps a status writer that was down from sending notices about old events.
const maxEventAge = time.Hour

// policyNews are the events of a policy that are sent as they are. A brief suspicion is not among them.
var policyNews = []string{
	bus.ReasonRolloutStarted, bus.ReasonRolloutFinished, bus.ReasonRolloutSuperseded, bus.ReasonRolloutResumed, bus.ReasonSuspicionEnded,
	bus.ReasonOverrideApplied, bus.ReasonOverrideEnded, bus.ReasonPolicyPaused, bus.ReasonPolicyUnpaused,
}

// notice is one line for people.
type notice struct {
	text string
	// step is set for a notice about one step of a node. Those are dropped first when a queue is full.
	step bool
	// hold is set for the start or the end of a hold.
	hold bool
}

// noticeOf returns the notice for an event, and whether to send it.
func noticeOf(opts Options, about bus.Topic, event bus.Event, now time.Time) (n notice, wanted bool) {
	// Only the scheduler's events are used. It reports every step, and no node can publish under its name.
	if event.Source != string(bus.RoleScheduler) || now.Sub(event.Time) > maxEventAge {
		return n, false
	}
	switch template := opts.Templates.of(event.Reason); {
	case about.Policy != "" && event.Reason == bus.ReasonRolloutHalted:
		n.text = fmt.Sprintf("policy %s is halted: %s", about.Policy, event.Message)
	case about.Policy != "" && event.Reason == bus.ReasonSuspicionLasts:
		n.text = fmt.Sprintf("policy %s suspects its release: %s", about.Policy, event.Message)
	case about.Policy != "" && slices.Contains(policyNews, event.Reason):
		n.text = fmt.Sprintf("policy %s: %s", about.Policy, event.Message)
	case isOfHold(about, event):
		// Its text is written once the holds have been gathered.
		return notice{hold: true}, true
	case about.Policy == "" && event.Failed:
		n.text = fmt.Sprintf("node %s failed with %s: %s", about.Node.Name, event.Reason, event.Message)
	case about.Policy == "" && template != "":
		n.text, n.step = strings.ReplaceAll(template, "{node}", about.Node.Name), true
		if opts.ClusterName == "" {
			n.text = plain(n.text)
			return n, true
		}
	case about.Policy == "" && opts.NodeSteps:
		n.text, n.step = fmt.Sprintf("node %s: %s", about.Node.Name, event.Message), true
	default:
		return n, false
	}
	n.text = opts.signed(n.text)
	return n, true
}

func (o Options) signed(text string) string {
	sender := "Refit"
	if o.ClusterName != "" {
		sender += " in " + o.ClusterName
	}
	return plain(sender + ": " + text)
}

// of is the user's text for the step that an event reports, if any.
func (t Templates) of(reason string) string {
	switch reason {
	case "DrainStarted":
		return t.Drain
	case "RebootCommitted":
		return t.Reboot
	case string(v1.ReasonUpdated), string(v1.ReasonPlainReboot), string(v1.ReasonReturned):
		return t.Uncordon
	default:
		return ""
	}
}

const maxNoticeBytes = 1500

// Receivers read Markdown, HTML or a markup of their own, and behind a webhook
// it is not known which. No escape suits them all, but a look-alike does.
var (
	lookAlikes = strings.NewReplacer("<", "‹", ">", "›", "[", "⟦", "]", "⟧", "*", "∗", "`", "ˋ", "~", "∼", "|", "∣", "@", "＠", "&", "＆", "://", "∶//")
	// An underscore within a word, as in x86_64, is no markup.
	outerUnderscore = regexp.MustCompile(`\b_+|_+\b`)
)

func plain(text string) string {
	return outerUnderscore.ReplaceAllString(lookAlikes.Replace(bus.CleanText(text, maxNoticeBytes)), "ˍ")
}
