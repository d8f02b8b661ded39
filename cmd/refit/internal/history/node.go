package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Node is what Refit did to one node.
type Node struct {
	Name string `json:"node"`
	// Since is the start of the period that the history covers.
	Since   time.Time `json:"since"`
	Answer  string    `json:"answer"`
	Acts    []Act     `json:"acts"`
	Updates []Update  `json:"updates"`
	// Overrides is what people did to steer the node and its policy, oldest first.
	Overrides []v1.OverrideRecord `json:"overrides,omitempty"`
	// Deleted is set if the Node has gone, and the NodeHistory has it.
	Deleted *DeletedNode `json:"deleted,omitempty"`
	// Earlier has the nodes that had this name before, and EarlierUpdates their updates. The answer counts neither.
	Earlier        []DeletedNode `json:"earlier,omitempty"`
	EarlierUpdates []Update      `json:"earlierUpdates,omitempty"`
	// Missing says which sources could not be read, and why.
	Missing []string `json:"missing,omitempty"`
}

// Act is a cordon, eviction, reboot or uncordon, what began or ended an update, or the start or end of a hold.
type Act struct {
	Time    time.Time `json:"time"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Warning bool      `json:"warning,omitempty"`
	Grant   string    `json:"grant,omitempty"`
}

// The reasons of events that the answer counts.
const (
	reasonStarted        = "DrainStarted"
	reasonInstallStarted = "InstallStarted"
	reasonCordoned       = "Cordoned"
	reasonRebooted       = "Rebooted"
)

// isAct reports whether an event belongs in the history. It goes by the sender, so that an agent
// cannot report a cordon or an eviction.
func isAct(source, reason string) bool {
	switch bus.Role(source) {
	case bus.RoleDrainer:
		return true
	case bus.RoleScheduler:
		return reason != "Drained" && reason != "Verified" && reason != "FurtherCanary"
	default:
		return reason == "Rebooting" || reason == string(v1.ReasonRebootRefused)
	}
}

// records is all that could be read about a node.
type records struct {
	name string
	// status is nil if the Node is deleted, and log if the bus could not be read.
	status   *v1.NodeUpdate
	log      *bus.EventLog
	grants   []v1.Grant
	policies []v1.UpdatePolicy
	stored   []bus.StoredEvent
	events   []corev1.Event
	record   record
	missing  []string

	// history is all attempts of the newest node of the name. from is when that joined, if another had the name before.
	history []v1.Attempt
	from    time.Time
}

// attempts fills in the updates and the deleted nodes. It narrows the records to the newest node of the name, and
// returns since when all attempts of that node are known.
func (r *records) attempts(n *Node, since, now time.Time) (known time.Time) {
	var statuses []v1.NodeUpdate
	if r.status != nil {
		statuses = append(statuses, *r.status)
		known = r.status.CreationTimestamp.Time
		if history := r.status.Status.History; len(history) >= v1.KeptAttempts {
			known = history[len(history)-1].Started.Time
		}
	}
	statuses, others := r.record.join(statuses)
	n.Earlier = r.record.deleted(time.Time{})
	var uid types.UID
	var joined time.Time
	switch last := len(n.Earlier) - 1; {
	case len(statuses) > 0:
		r.status = &statuses[0]
		uid, joined, r.history = r.status.NodeUID(), cmp.Or(r.status.Status.Joined.Time(), r.status.CreationTimestamp.Time), r.status.Status.History
	case last >= 0:
		r.status, n.Deleted, n.Earlier, known = nil, new(n.Earlier[last]), n.Earlier[:last], now
		uid, joined, r.history = n.Deleted.UID, n.Deleted.Joined, r.record.nodes[n.Deleted.UID].Attempts
	default:
		n.Updates = append(n.Updates, endedSince(others, since)...)
		return now
	}
	n.Updates = endedSince(Updates(statuses, r.grants, now), since)
	for _, u := range endedSince(others, since) {
		if u.NodeUID == uid {
			n.Updates = append(n.Updates, u)
		} else {
			n.EarlierUpdates = append(n.EarlierUpdates, u)
		}
	}
	if len(n.Earlier) > 0 {
		// Kubernetes Events and the bus's query know a node only by its name.
		r.from = joined
		r.stored = slices.DeleteFunc(slices.Clone(r.stored), func(e bus.StoredEvent) bool { return e.About.Node.UID != string(uid) })
		r.events = slices.DeleteFunc(slices.Clone(r.events), func(e corev1.Event) bool {
			return e.FirstTimestamp.Time.Before(joined) || e.Reason == string(v1.ReasonNodeDeleted) && n.Deleted == nil
		})
	}
	n.Earlier = slices.DeleteFunc(n.Earlier, func(d DeletedNode) bool { return d.Deleted.Before(since) })
	if recorded := r.record.index.Since.Time; !recorded.IsZero() {
		known = earlier(known, later(recorded, joined))
	}
	return known
}

func (r records) nodeHistory(since, now time.Time) Node {
	n := Node{Name: r.name, Updates: []Update{}, Missing: r.missing}
	known := r.attempts(&n, since, now)
	n.Missing = append(n.Missing, r.record.lacksOfAll(since, now, now)...)
	n.Overrides = slices.DeleteFunc(Overrides(since, r.policies...), func(o v1.OverrideRecord) bool {
		return o.Node != r.name && (r.status == nil || o.Policy == "" || o.Policy != r.status.Status.Policy)
	})
	n.Acts = slices.DeleteFunc(r.acts(), func(a Act) bool { return a.Time.Before(since) })
	if r.log != nil {
		onBus := r.log.Since
		if len(r.stored) >= r.log.PerTopic {
			onBus = r.stored[0].Stored
		}
		if slices.ContainsFunc(n.Updates, func(u Update) bool { return u.Started.Before(onBus) && !r.busSawStart(u) }) {
			n.Missing = append(n.Missing, "The bus has this node's events only since "+text.Time(onBus)+". Earlier "+whileEventsLast+".")
		}
		known = earlier(known, onBus)
	}
	if len(n.Acts) > 0 {
		known = earlier(known, n.Acts[0].Time)
	}
	n.Since = later(later(known, r.from), since).UTC()
	n.Answer = n.answer()
	if r.status == nil {
		n.Answer += " The node is no longer in the cluster."
	}
	if len(n.Earlier) > 0 {
		n.Answer += " This does not count the " + text.Count(len(n.Earlier), "earlier node") + " of that name."
	}
	return n
}

const whileEventsLast = "cordons and evictions show only while Kubernetes keeps their Events"

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func endedSince(updates []Update, since time.Time) []Update {
	return slices.DeleteFunc(updates, func(u Update) bool { return !u.Open() && u.Finished.Before(since) })
}

func (r records) busSawStart(u Update) bool {
	return slices.ContainsFunc(r.stored, func(e bus.StoredEvent) bool {
		return e.Grant == u.Grant && (e.Reason == reasonStarted || e.Reason == reasonInstallStarted)
	})
}

// acts merges the bus's events with the Kubernetes Events that the bus no longer has. Both keep the
// newest, so duplicates can be matched from the end, without comparing their clocks.
func (r records) acts() []Act {
	type content struct{ reason, message string }
	acts, onBus := []Act{}, map[content]int{}
	for _, e := range r.stored {
		if isAct(e.Source, e.Reason) {
			onBus[content{e.Reason, e.Message}]++
			acts = append(acts, Act{Time: e.Stored.UTC(), Reason: e.Reason, Message: e.Message, Warning: e.Warning, Grant: e.Grant})
		}
	}
	// Timestamps have whole seconds. Within one second, the Events' names sort by the senders' clocks.
	newestFirst := slices.SortedFunc(slices.Values(r.events), func(a, b corev1.Event) int {
		return cmp.Or(b.FirstTimestamp.Compare(a.FirstTimestamp.Time), cmp.Compare(sentAt(b), sentAt(a)))
	})
	for _, e := range newestFirst {
		source, ours := strings.CutPrefix(e.Source.Component, "refit-")
		if key := (content{e.Reason, e.Message}); onBus[key] > 0 {
			onBus[key]--
		} else if ours && isAct(source, e.Reason) {
			acts = slices.Insert(acts, 0, Act{Time: e.FirstTimestamp.UTC(), Reason: e.Reason, Message: e.Message, Warning: e.Type == corev1.EventTypeWarning})
		}
	}
	acts = r.withUnplannedReboots(acts)
	slices.SortStableFunc(acts, func(a, b Act) int { return a.Time.Compare(b.Time) })
	return acts
}

// sentAt is the part of an Event's name after that of its object, which may be a pod or the node.
func sentAt(e corev1.Event) string { return e.Name[strings.LastIndexByte(e.Name, '.')+1:] }

// withUnplannedReboots adds the unplanned reboots that the node's history has and the events lack.
func (r records) withUnplannedReboots(acts []Act) []Act {
	listed := len(slices.DeleteFunc(slices.Clone(acts), func(a Act) bool { return !a.unplanned() }))
	for _, a := range r.history {
		if strings.HasPrefix(a.Grant, v1.UnplannedPrefix) {
			if listed--; listed < 0 {
				acts = append(acts, Act{Time: a.Started.UTC(), Reason: string(a.Reason), Message: a.Message, Warning: true})
			}
		}
	}
	return acts
}

func (a Act) unplanned() bool { return a.Reason == string(v1.ReasonUnplannedReboot) }

func (n Node) answer() string {
	seen := map[string]int{}
	for _, act := range n.Acts {
		seen[act.Reason]++
	}
	rebooted, lost, lent, now := 0, 0, 0, ""
	for _, u := range n.Updates {
		if u.Maintenance {
			lent++
		}
		if u.Rebooted {
			rebooted++
		}
		if u.Reason == v1.ReasonDidNotReturn {
			lost++
		}
		if u.Phase == v1.PhaseMaintenance {
			now = " It is borrowed now."
		} else if u.Open() {
			now = fmt.Sprintf(" It is %s now.", u.Phase)
		}
	}
	if lent = max(lent, seen[string(v1.ReasonBorrowed)]); lent > 0 {
		now = " It was drained for a MaintenanceRequest " + times(lent) + ", and the requester may have rebooted it." + now
	}
	since := text.Time(n.Since)
	unplanned := seen[string(v1.ReasonUnplannedReboot)]
	if unplanned > 0 {
		now = " Something else rebooted it " + times(unplanned) + "." + now
	}
	// A hold is a person's act, and none of Refit's.
	if len(n.Acts) == unplanned+seen[bus.ReasonOverrideApplied]+seen[bus.ReasonOverrideEnded] && len(n.Updates) == 0 {
		return fmt.Sprintf("Refit has not cordoned, drained or rebooted %s since %s.%s", n.Name, since, now)
	}
	// A host that never came back has no new boot ID to prove a reboot, but it was Refit that took it down.
	rebooted, lost = max(rebooted, seen[reasonRebooted]), max(lost, seen[string(v1.ReasonDidNotReturn)])
	reboots := "has seen no reboot that it asked for"
	switch {
	case lost > 0 && rebooted > 0:
		reboots = "rebooted it " + times(rebooted) + ". It did not come back in time from " + text.Count(lost, "reboot") + " that Refit asked for"
	case lost > 0:
		reboots = "asked for " + text.Count(lost, "reboot") + " from which it did not come back in time"
	case rebooted > 0:
		reboots = "rebooted it " + times(rebooted)
	}
	return fmt.Sprintf("Since %s, Refit worked on %s %s, and %s.%s",
		since, n.Name, times(max(1, len(n.Updates), seen[reasonStarted]+seen[reasonInstallStarted], seen[reasonCordoned])), reboots, now)
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return text.Count(n, "time")
}
