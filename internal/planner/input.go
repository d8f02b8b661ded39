package planner

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/patchset"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Input is all that a decision depends on. Plan changes none of it but the Memo.
type Input struct {
	Now time.Time
	// Outage is the latest outage, if the Ledger does not record it yet.
	Outage Outage
	// Listening is since when agents have been able to reach the scheduler.
	Listening time.Time
	// Epoch changes with each new leader and each connection to the bus. Results of another epoch do not count.
	Epoch string
	// Term changes with each new leader.
	Term string
	// NewID returns a random grant ID.
	NewID func() string
	// Namespace is where Refit's own pods run.
	Namespace string

	// Ledger is nil if the cluster has none.
	Ledger *v1.UpdateLedgerSpec
	// Frozen, if set, says why the ledger cannot be written. Plan then only explains.
	Frozen string
	// FrozenReason is what policies show for Frozen. The default is LedgerUnusable.
	FrozenReason v1.Reason

	Policies      []*v1.UpdatePolicy
	Nodes         []*corev1.Node
	NodeUpdates   []*v1.NodeUpdate
	Overrides     []*v1.UpdateOverride
	UpdateBudgets []*v1.UpdateBudget
	Requests      []*v1.MaintenanceRequest
	Records       []*v1.PromotionRecord
	PatchSets     []*v1.PatchSet
	// PatchSetsUnavailable, if set, says why PatchSets cannot be read. Hosts with packages then start nothing.
	PatchSetsUnavailable string
	// PatchSetRefused, if set, says why the last of Decision.NewSets could not be created.
	PatchSetRefused string
	// Lists has the update lists that have been read from agents, by their digest. If it is nil, as in a
	// preview, no set is made or deleted, and a host that needs no set keeps the status that it shows.
	Lists map[string]*patchset.List
	// Catalogs has what each group of hosts has been offered so far.
	Catalogs map[string]*compliance.Catalog
	// Previous is the Nodes of the last Decision, which the NodeUpdates lag behind. It may be nil.
	Previous []NodeView
	// Pods may change while Plan runs. It reads the pods of each node and of each workload once.
	Pods    cluster.Pods
	Budgets cluster.Budgets
	// Volumes is nil if the caller knows of none.
	Volumes cluster.Volumes
	// NothingFails is set by a preview. Decision.Wake then leaves out the regular search for failures.
	NothingFails bool
	// Agents has each agent's latest state in each of its last few boots.
	Agents  map[types.UID][]Agent
	Results map[bus.Ticket]bus.Result
	// Live answers the LiveChecks of a Decision made a moment ago.
	Live map[types.UID]Live

	// Memo, if set, saves work from one call to the next. It changes no decision.
	Memo *Memo
}

// Outage is a time without a scheduler, the bus or the API server. It counts toward no timeout.
type Outage struct {
	// Began is zero if there was none, and Ended while it lasts.
	Began, Ended time.Time
}

// Agent is an agent's state, and when it was heard.
type Agent struct {
	bus.State
	Heard time.Time
}

// LiveCheck asks for a node, its pods, a policy and the overrides, read from the API server and not from a cache.
type LiveCheck struct {
	Node bus.Node
	// Policy is empty for a node that has none.
	Policy string
	// Request, if set, names a MaintenanceRequest to read too.
	Request string
	// Key changes when a new answer is needed at once. Under the same key, the scheduler repeats the read at its own pace.
	Key string
	// KeepAlive is set if the read only keeps an accepted command from expiring, so that it may be repeated less often.
	KeepAlive bool
}

// Live answers a LiveCheck. Node and Policy are nil if they do not exist.
type Live struct {
	Node      *corev1.Node
	Policy    *v1.UpdatePolicy
	Pods      []*cluster.Pod
	Overrides []*v1.UpdateOverride
	// Request is the UID of the MaintenanceRequest, or empty if there is none.
	Request types.UID
	// RequestName is the name that was looked up. An answer to another check has none, and says nothing of any request.
	RequestName string
}
