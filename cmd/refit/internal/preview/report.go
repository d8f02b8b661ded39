package preview

import (
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/patches"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Report is the preview of one policy's rollout.
type Report struct {
	Policy string `json:"policy"`
	// Targets is empty if the hosts only reboot.
	Targets        []string `json:"targets"`
	Nodes          Counts   `json:"nodes"`
	MaxUnavailable int      `json:"maxUnavailable"`

	From time.Time `json:"from"`
	// Finish is nil if there is no wave.
	Finish *time.Time `json:"finish,omitempty"`
	// Seconds runs from the start of the first wave to Finish.
	Seconds     int64 `json:"seconds"`
	NodeSeconds int64 `json:"nodeSeconds"`
	// Windows are the openings of the schedule in which waves start.
	Windows []Window `json:"windows"`

	Waves          []Wave             `json:"waves"`
	NotUpdated     []NotUpdated       `json:"notUpdated"`
	Unschedulable  []UnschedulablePod `json:"podsWithNowhereToGo"`
	SingleReplicas []SingleReplica    `json:"singleReplicas"`
	DrainNotes     []DrainNote        `json:"drainNotes"`
	Assumptions    []string           `json:"assumptions"`

	UpdateBudgets []SharedBudget `json:"updateBudgets,omitempty"`
	// Maintenance lists the borrowed nodes that count against the same budgets.
	Maintenance []Loan `json:"maintenance,omitempty"`

	// PatchSets are those that the waves install.
	PatchSets []patches.Set `json:"patchSets,omitempty"`
	NoWayBack []NoWayBack   `json:"noWayBack,omitempty"`
}

// NoWayBack is a node that has downloaded its update, and found that it could not roll that back.
type NoWayBack struct {
	Node    string `json:"node"`
	Message string `json:"message"`
}

// Counts divides the selected nodes.
type Counts struct {
	Selected   int `json:"selected"`
	ToUpdate   int `json:"toUpdate"`
	UpToDate   int `json:"upToDate"`
	NotUpdated int `json:"notUpdated"`
	// WithoutDrain counts those of ToUpdate that keep their pods, and do not reboot.
	WithoutDrain int `json:"withoutDrain,omitempty"`
}

// Stage says why a wave is smaller than the budget allows.
type Stage string

// The stages.
const (
	StageCanary Stage = "canary"
	StageRamp   Stage = "ramp"
)

// Wave is a set of nodes that are updated together. It starts once the previous wave is back in service.
type Wave struct {
	Number int       `json:"number"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	Stage  Stage     `json:"stage,omitempty"`
	// Domain is the nodes' value of the policy's topology key, or else of an UpdateBudget's.
	Domain string   `json:"domain,omitempty"`
	Nodes  []string `json:"nodes"`
	// WithoutDrain lists those of Nodes that keep their pods, and do not reboot.
	WithoutDrain []string `json:"withoutDrain,omitempty"`
	// Soak is set if the wave's reboots wait for the soak. Witness is the node that is drained first, so
	// that its pods test the release.
	Soak    bool   `json:"soak,omitempty"`
	Witness string `json:"witness,omitempty"`
	// GivenUp lists the nodes whose drain times out. They count against the budget until then.
	GivenUp      []string `json:"givenUp,omitempty"`
	Extrapolated bool     `json:"extrapolated,omitempty"`
}

// Window is an opening of the schedule.
type Window struct {
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end"`
}

// NotUpdated is a node that the rollout will leave as it is.
type NotUpdated struct {
	Node     string `json:"node"`
	v1.Cause `json:",inline"`
}

// DrainNote is something in a node's drain that is worth knowing, and does not block it.
type DrainNote struct {
	Node    string `json:"node"`
	Message string `json:"message"`
}

// UnschedulablePod is a pod that fits no other node, so it is down for as long as Node is.
type UnschedulablePod struct {
	Pod     string `json:"pod"`
	Node    string `json:"node"`
	Message string `json:"message"`
}

// SingleReplica is a workload whose only pod will be evicted.
type SingleReplica struct {
	Workload string `json:"workload"`
	Pod      string `json:"pod"`
	Node     string `json:"node"`
}
