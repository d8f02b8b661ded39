package bottlerocket

import (
	"regexp"
	"slices"

	"github.com/refit-operator/refit/internal/version"
)

type updateState string

const (
	stateStaged updateState = "Staged"
	stateReady  updateState = "Ready"
)

type command string

const (
	refresh    command = "refresh"
	prepare    command = "prepare"
	activate   command = "activate"
	deactivate command = "deactivate"
)

func (c command) path() string {
	if c == refresh {
		return "/actions/refresh-updates"
	}
	return "/actions/" + string(c) + "-update"
}

// status is the answer to GET /updates/status. What is null there is zero here.
type status struct {
	State     updateState `json:"update_state"`
	Available []string    `json:"available_updates"`
	Chosen    image       `json:"chosen_update"`
	Staging   partition   `json:"staging_partition"`
	Last      outcome     `json:"most_recent_command"`
}

type image struct {
	Version string `json:"version"`
}

type partition struct {
	Image image `json:"image"`
}

type outcome struct {
	Command command `json:"cmd_type"`
	Status  string  `json:"cmd_status"`
	// Timestamp tells outcomes apart. It is never compared with our clock.
	Timestamp string `json:"timestamp"`
	Stderr    string `json:"stderr"`
}

func (o outcome) succeeded() bool { return o.Status == "Success" }

// label is the version that the host reports for its staged image. It is what the refresh before the
// prepare chose, which need not be what the prepare wrote.
func (s status) label() string {
	if s.State != stateStaged && s.State != stateReady {
		return ""
	}
	return s.Staging.Image.Version
}

var startingUpdate = regexp.MustCompile(`Starting update to v?(\S+)`)

// written returns the version that the other partition is known to hold, given
// what was known before this status. Only a prepare's own output proves it.
func (s status) written(known string) string {
	if s.label() == "" {
		return ""
	}
	if s.Last.Command != prepare {
		return known
	}
	if !s.Last.succeeded() {
		return ""
	}
	if match := startingUpdate.FindStringSubmatch(s.Last.Stderr); match != nil {
		return match[1]
	}
	// The prepare found nothing to do, and called that success.
	return known
}

// follows reports whether the host's choice could come from the lock. If not,
// the updater is still working from earlier settings.
func (s status) follows(lock, running string) bool {
	choice := s.Chosen.Version
	switch {
	case lock != "" && lock != running && slices.Contains(s.Available, lock):
		return choice == lock
	case lock != "" || len(s.Available) == 0:
		return choice == ""
	case version.Newer(s.Available[0], running):
		return choice == s.Available[0]
	default:
		// A host that runs a withdrawn release goes back to the newest listed.
		return choice == "" || choice == s.Available[0] && choice != running
	}
}
