package scheduler

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/informer"
)

// Dependencies are all that a Scheduler can reach. Run supplies the real ones,
// and test/simulation supplies those of a simulated cluster.
type Dependencies struct {
	// Namespace is where Refit's own pods run.
	Namespace string
	Log       *slog.Logger
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// Plan is planner.Plan. The simulation wraps it to check each decision against its input.
	Plan func(planner.Input) planner.Decision

	Runtime Runtime
	Caches  Caches
	API     API
	Ledgers LedgerClient
	Bus     Bus
}

// Runtime is time, randomness and concurrency.
type Runtime interface {
	Now() time.Time
	// Sleep returns after d, or as soon as ctx ends.
	Sleep(ctx context.Context, d time.Duration)
	// Wake ends the current or the next Await. It never blocks.
	Wake()
	// Await is a Sleep that also ends at a Wake, and when the bus connects or
	// disconnects. It reports whether it ended early.
	Await(ctx context.Context, d time.Duration) (early bool)
	WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc)
	// Parallel runs the functions in any order, at most limit at once. It waits for all, and returns the first error.
	Parallel(limit int, work []func() error) error
	// Jitter lengthens d by a random part, of up to a half.
	Jitter(d time.Duration) time.Duration
	NewID() string
}

// Cache is an informer's copy of one kind of object.
type Cache[T any] interface {
	// Get returns nil for an object that the cache lacks.
	Get(key string) T
	List() []T
	// OnChange gets nil as before for an added object, and as after for a deleted one.
	OnChange(changed func(before, after T))
	// Lively reports whether the cache has had data from the API server just now.
	Lively() bool
}

// StaleError says that a cache must not be acted on.
type StaleError = informer.StaleError

// Caches may each be behind the API server, and behind one another.
type Caches struct {
	Nodes         Cache[*corev1.Node]
	Policies      Cache[*v1.UpdatePolicy]
	NodeUpdates   Cache[*v1.NodeUpdate]
	Overrides     Cache[*v1.UpdateOverride]
	Ledgers       Cache[*v1.UpdateLedger]
	PatchSets     Cache[*v1.PatchSet]
	UpdateBudgets Cache[*v1.UpdateBudget]
	Requests      Cache[*v1.MaintenanceRequest]
	Records       Cache[*v1.PromotionRecord]
	Pods          interface {
		Cache[*cluster.Pod]
		cluster.Pods
	}
	Budgets   Cache[*cluster.Budget]
	BudgetsIn cluster.Budgets
	// Volumes may be nil.
	Volumes cluster.Volumes

	// Stale is nil unless a cache has lost touch with the API server.
	Stale func() *StaleError
	// PatchSetsUnusable is the same for PatchSets, which Stale leaves out.
	PatchSetsUnusable func() *StaleError
	// Verify compares all Nodes, all policies, all overrides and the named NodeUpdates with the API server, and
	// also the UpdateBudgets, the MaintenanceRequests and the PromotionRecords if it has any. It returns a StaleError if a cache differs.
	Verify func(ctx context.Context, nodeUpdates []string) error
}

// API is the scheduler's uncached reads, and its writes besides the ledger. A missing object is a NotFound error.
type API interface {
	PodsOn(ctx context.Context, node string) ([]*cluster.Pod, error)
	Node(ctx context.Context, name string) (*corev1.Node, error)
	Policy(ctx context.Context, name string) (*v1.UpdatePolicy, error)
	Request(ctx context.Context, name string) (*v1.MaintenanceRequest, error)
	Overrides(ctx context.Context) ([]*v1.UpdateOverride, error)
	// DeleteOverride deletes that very object, and no later one of its name.
	DeleteOverride(ctx context.Context, override *v1.UpdateOverride) error
	CreatePatchSet(ctx context.Context, set *v1.PatchSet) error
	DeletePatchSet(ctx context.Context, set *v1.PatchSet) error
	Catalogs(ctx context.Context) ([]v1.UpdateCatalog, error)
	// StoreCatalog creates one that has no resourceVersion, and otherwise updates it.
	StoreCatalog(ctx context.Context, catalog *v1.UpdateCatalog) (*v1.UpdateCatalog, error)
}

// LedgerClient is the part of the generated client that the scheduler uses.
type LedgerClient interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (*v1.UpdateLedger, error)
	Create(ctx context.Context, ledger *v1.UpdateLedger, options metav1.CreateOptions) (*v1.UpdateLedger, error)
	Update(ctx context.Context, ledger *v1.UpdateLedger, options metav1.UpdateOptions) (*v1.UpdateLedger, error)
}

// Bus is all that the scheduler publishes. What it receives comes through Scheduler.Inbox.
type Bus interface {
	Session() bus.Session
	PublishCommand(bus.Node, bus.Command) error
	PublishTask(bus.Node, bus.Task) error
	PublishNodeStatus(bus.Topic, bus.View[v1.NodeUpdateStatus]) error
	PublishPolicyStatus(bus.Topic, bus.View[v1.UpdatePolicyStatus]) error
	PublishBudgetStatus(bus.Topic, bus.View[v1.UpdateBudgetStatus]) error
	PublishRequestStatus(bus.Topic, bus.View[v1.MaintenanceRequestStatus]) error
	Announce(bus.Topic, bus.Event)
}
