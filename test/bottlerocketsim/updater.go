package bottlerocketsim

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// Command is an update command, spelled as in the status.
type Command string

// The update commands.
const (
	Refresh    Command = "refresh"
	Prepare    Command = "prepare"
	Activate   Command = "activate"
	Deactivate Command = "deactivate"
)

const (
	stateIdle      = "Idle"
	stateAvailable = "Available"
	stateStaged    = "Staged"
	stateReady     = "Ready"
)

var allowedFrom = map[Command][]string{
	Refresh:    {stateIdle, stateAvailable, stateStaged, stateReady},
	Prepare:    {stateAvailable, stateStaged},
	Activate:   {stateStaged},
	Deactivate: {stateReady},
}

type status struct {
	State     string   `json:"update_state"`
	Available []string `json:"available_updates"`
	Chosen    *image   `json:"chosen_update"`
	Active    *slot    `json:"active_partition"`
	Staging   *slot    `json:"staging_partition"`
	Last      *outcome `json:"most_recent_command"`
}

type image struct {
	Arch    string `json:"arch"`
	Version string `json:"version"`
	Variant string `json:"variant"`
}

type slot struct {
	Image      *image `json:"image"`
	NextToBoot bool   `json:"next_to_boot"`
}

type outcome struct {
	Command    Command   `json:"cmd_type"`
	Status     string    `json:"cmd_status"`
	Timestamp  time.Time `json:"timestamp"`
	ExitStatus int       `json:"exit_status"`
	Stderr     string    `json:"stderr"`
}

func (h *Host) image(version string) *image {
	return &image{Arch: h.config.Arch, Version: version, Variant: h.config.Variant}
}

func (h *Host) freshStatus() *status {
	return &status{State: stateIdle, Available: []string{}, Active: &slot{Image: h.image(h.version), NextToBoot: true}}
}

func (h *Host) record(command Command, ok bool, stderr string) {
	h.status.Last = &outcome{Command: command, Status: "Success", Timestamp: time.Now().UTC(), Stderr: stderr}
	if !ok {
		h.status.Last.Status, h.status.Last.ExitStatus = "Failed", 1
	}
}

// start answers an action. The command reads its settings and the repository
// now, and its result shows when it releases the lock.
func (h *Host) start(command Command) reply {
	if h.busy {
		return reply{http.StatusLocked, "Update lock held"}
	}
	if h.status == nil {
		h.status = h.freshStatus()
	}
	if !slices.Contains(allowedFrom[command], h.status.State) {
		return reply{http.StatusConflict, "Update action not allowed according to update state"}
	}
	if command == Prepare && h.status.Chosen == nil {
		return reply{http.StatusNotFound, "Previously chosen Update no longer exists"}
	}
	finish := h.begin(command)
	h.busy = true
	h.later(h.config.CommandTime, func() {
		ok, stderr := finish()
		if !ok && command == Refresh && h.status.State == stateAvailable {
			h.status.State = stateIdle
		}
		h.record(command, ok, stderr)
		h.busy = false
	})
	return reply{code: http.StatusNoContent}
}

type finisher func() (ok bool, stderr string)

func failure(stderr string) finisher { return func() (bool, string) { return false, stderr } }

func (h *Host) begin(command Command) finisher {
	// Even activate and deactivate load the repository first.
	m, reachable := h.config.Repository.load(h.version)
	if !reachable {
		return failure("Failed to load repository: connection timed out\n")
	}
	available, choice := h.choose(m)
	if command == Prepare {
		return h.beginPrepare(choice)
	}
	if stderr := h.failing[command]; stderr != "" {
		return failure(stderr)
	}
	if command == Activate && !h.inactive.bootable {
		return failure("Inactive partition is not valid for upgrade\n")
	}
	return func() (bool, string) {
		if command == Refresh {
			h.refreshed(available, choice)
		} else {
			h.arm(command == Activate)
		}
		return true, ""
	}
}

// beginPrepare writes its own choice, but labels it with the last refresh's.
func (h *Host) beginPrepare(choice string) finisher {
	stderr := "No update required\n"
	if choice != "" {
		stderr = "Starting update to " + choice + "\n"
		h.inactive = partition{}
		h.downloads++
	}
	if cause := h.failing[Prepare]; cause != "" {
		return failure(stderr + cause)
	}
	return func() (bool, string) {
		if choice != "" {
			h.inactive = partition{version: choice, bootable: true}
		}
		h.status.State = stateStaged
		h.status.Staging = &slot{Image: h.status.Chosen}
		return true, stderr
	}
}

func (h *Host) choose(m manifest) (available []string, choice string) {
	available = []string{}
	lock := strings.TrimPrefix(h.applied.VersionLock, "v")
	for _, version := range m.listed {
		if h.closedWaves[version] && !h.applied.IgnoreWaves {
			continue
		}
		available = append(available, version)
		pinned := version == lock && version != h.version
		follows := lock == latest && (compare(version, h.version) > 0 || m.mustLeave)
		if choice == "" && (pinned || follows) {
			choice = version
		}
	}
	return available, choice
}

func (h *Host) refreshed(available []string, choice string) {
	state := stateIdle
	h.status.Available, h.status.Chosen = available, nil
	if choice != "" {
		state, h.status.Chosen = stateAvailable, h.image(choice)
	}
	if h.status.State == stateIdle || h.status.State == stateAvailable {
		h.status.State = state
	}
}

func (h *Host) arm(armed bool) {
	h.inactive.armed = armed
	h.status.Active.NextToBoot, h.status.Staging.NextToBoot = !armed, armed
	h.status.State = stateStaged
	if armed {
		h.status.State = stateReady
	}
}
