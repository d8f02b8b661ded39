package dashboard

import (
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

// Cluster is the one that the page shows.
type Cluster struct {
	Name string
	// Flags make refit and kubectl choose it.
	Flags []string
	// Namespace is Refit's, if the user had to name it.
	Namespace string
}

// action has a command only if that is safe to paste.
type action struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

func (c Cluster) actions(advised []advice.Action) (actions []action) {
	for _, a := range advised {
		actions = append(actions, action{term.Text(a.Text), c.command(a.Command)})
	}
	return actions
}

// command points a quoted command at this cluster. One with a line break or a hidden character is
// dropped rather than cleaned, since cleaning could remove a quote.
func (c Cluster) command(command string) string {
	program, _, _ := strings.Cut(command, " ")
	if program == "refit" && c.Namespace != "" {
		command += " " + shellquote.Join("--namespace", c.Namespace)
	}
	if len(c.Flags) > 0 && (program == "refit" || program == "kubectl") {
		command += " " + shellquote.Join(c.Flags...)
	}
	if term.Text(command) != command {
		return ""
	}
	return command
}
