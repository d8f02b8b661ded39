package kured

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

const (
	notificationSecret = "refit-notifications"
	nodePlaceholder    = "{node}"
)

// notifications never reads a URL: it is a secret.
func (conv *conversion) notifications() {
	to := &conv.Values.Notifications
	to.Templates = importer.Templates{
		Drain:    conv.template("message-template-drain"),
		Reboot:   conv.template("message-template-reboot"),
		Uncordon: conv.template("message-template-uncordon"),
	}
	conv.noteUsed(importer.NoEquivalent, "kured 1.23 ignores it too. A shoutrrr URL names the channel and the user.", "slack-channel", "slack-username")

	name, form := "notify-url", "Check it against the forms in docs/guides/notifications.md, as Refit has a later shoutrrr."
	if conv.used(name) {
		conv.noteUsed(importer.NoEquivalent, "It has no effect beside --notify-url.", "slack-hook-url")
	} else if name, form = "slack-hook-url", "Rewrite it in the Slack form of docs/guides/notifications.md."; !conv.used(name) {
		return
	}
	to.SecretName, to.NodeSteps = notificationSecret, true
	conv.Note(importer.ToDo, "--"+name, "The URL is a secret, so it is left out. Copy it from %s to a file named urls. %s Then run: kubectl -n refit-system create secret generic %s --from-file=urls",
		cmp.Or(conv.hidden[name], "kured's settings"), form, notificationSecret)
	conv.Note(importer.Differs, "notifications", "Refit also notifies about rollouts and failures. A step without a template gets Refit's default text.")
}

func (conv *conversion) template(name string) string {
	if conv.text(name) == "" {
		return ""
	}
	// kured passes the template to Sprintf with the node's name, and Go appends an error if it has no %s.
	text := strings.TrimSuffix(fmt.Sprintf(conv.text(name), nodePlaceholder), "%!(EXTRA string="+nodePlaceholder+")")
	if strings.Contains(text, "%!") {
		conv.Note(importer.ToDo, "--"+name, "It is not a template with a single %%s, so it is left out. Write it under notifications.templates, with %s for the node.", nodePlaceholder)
		return ""
	}
	return text
}

func (conv *conversion) visibility() {
	conv.Values.Log.Format = "text"
	if conv.text("log-format") == "json" {
		conv.Values.Log.Format = "json"
	}
	conv.Values.Compatibility.KuredMetrics = true
	conv.Note(importer.Differs, "kured_reboot_required", "Refit's scheduler serves it for all nodes, so scrape that.")
	conv.noteUsed(importer.NoEquivalent, "Refit's agent binds no port.", "metrics-host", "metrics-port")
	if conv.on("annotate-nodes") {
		conv.Note(importer.NoEquivalent, "--annotate-nodes", "Refit sets none of kured's annotations. Have other tools read the node's NodeUpdate, or a label from nodeLabels.during.")
	}
	conv.noteUsed(importer.Differs, "The taint is always refit.dev/update-pending.", "prefer-no-schedule-taint")
	if !conv.used("prefer-no-schedule-taint") {
		conv.Note(importer.Differs, "--prefer-no-schedule-taint", "Refit puts the taint refit.dev/update-pending:PreferNoSchedule on nodes that wait their turn. drain.pendingTaint: false turns that off.")
	}
}
