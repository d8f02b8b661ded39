package kured

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

const (
	notificationSecret = "refit-notifications"
	nodeMark           = "{node}"
)

// notifications never reads a URL: it is a secret.
func (im *conversion) notifications() {
	to := &im.Values.Notifications
	to.Templates = importer.Templates{
		Drain:    im.template("message-template-drain"),
		Reboot:   im.template("message-template-reboot"),
		Uncordon: im.template("message-template-uncordon"),
	}
	im.noteUsed(importer.NoEquivalent, "kured 1.23 ignores it too. A shoutrrr URL names the channel and the user.", "slack-channel", "slack-username")

	name, form := "notify-url", "Check it against the forms in docs/guides/notifications.md, as Refit has a later shoutrrr."
	if im.used(name) {
		im.noteUsed(importer.NoEquivalent, "It has no effect beside --notify-url.", "slack-hook-url")
	} else if name, form = "slack-hook-url", "Rewrite it in the Slack form of docs/guides/notifications.md."; !im.used(name) {
		return
	}
	to.SecretName, to.NodeSteps = notificationSecret, true
	im.Note(importer.ToDo, "--"+name, "The URL is a secret, so it is left out. Copy it from %s to a file named urls. %s Then run: kubectl -n refit-system create secret generic %s --from-file=urls",
		cmp.Or(im.hidden[name], "kured's settings"), form, notificationSecret)
	im.Note(importer.Differs, "notifications", "Refit also tells of rollouts and failures. A step without a template is in Refit's words.")
}

func (im *conversion) template(name string) string {
	if im.text(name) == "" {
		return ""
	}
	// kured formats it with the node's name, and Go appends a complaint if there is no place for that.
	text := strings.TrimSuffix(fmt.Sprintf(im.text(name), nodeMark), "%!(EXTRA string="+nodeMark+")")
	if strings.Contains(text, "%!") {
		im.Note(importer.ToDo, "--"+name, "It is no text with one %%s, so it is left out. Write it under notifications.templates, with %s for the node.", nodeMark)
		return ""
	}
	return text
}

func (im *conversion) visibility() {
	im.Values.Log.Format = "text"
	if im.text("log-format") == "json" {
		im.Values.Log.Format = "json"
	}
	im.Values.Compatibility.KuredMetrics = true
	im.Note(importer.Differs, "kured_reboot_required", "Refit's scheduler serves it for all nodes, so scrape that.")
	im.noteUsed(importer.NoEquivalent, "Refit's agent binds no port.", "metrics-host", "metrics-port")
	if im.on("annotate-nodes") {
		im.Note(importer.NoEquivalent, "--annotate-nodes", "Refit sets none of kured's annotations. Have other tools read the node's NodeUpdate, or a label from nodeLabels.during.")
	}
	im.noteUsed(importer.Differs, "The taint is always refit.dev/update-pending.", "prefer-no-schedule-taint")
	if !im.used("prefer-no-schedule-taint") {
		im.Note(importer.Differs, "--prefer-no-schedule-taint", "Refit puts the taint refit.dev/update-pending:PreferNoSchedule on nodes that wait their turn. drain.pendingTaint: false turns that off.")
	}
}
