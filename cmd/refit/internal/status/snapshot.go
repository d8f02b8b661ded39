// Package status shows where rollouts stand, for refit status, watch, why and dashboard. It reads policies,
// NodeUpdates, the ledger and the state of Refit's services, and changes nothing.
package status

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/nodetime"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxWordBytes = 64

// Snapshot holds the objects that were read from the cluster, by name.
type Snapshot struct {
	Policies map[string]*v1.UpdatePolicy
	Nodes    map[string]Node
	// Zones and Pools come from the Nodes' labels. Read leaves them empty.
	Zones, Pools map[string]string
	Services     Services
	// Ledger is empty for refit watch, and for a user who may not read it.
	Ledger v1.UpdateLedgerSpec
	// Budgets and Requests are empty then too, and on a cluster without their CRDs.
	Budgets  []v1.UpdateBudget
	Requests []v1.MaintenanceRequest

	// updates has the objects behind Nodes. Read leaves it empty.
	updates map[string]*v1.NodeUpdate
	// uids has every Node. Read leaves it empty too.
	uids map[string]types.UID
}

func newSnapshot() *Snapshot {
	return &Snapshot{
		Policies: map[string]*v1.UpdatePolicy{}, Nodes: map[string]Node{}, Zones: map[string]string{}, Pools: map[string]string{},
		updates: map[string]*v1.NodeUpdate{}, uids: map[string]types.UID{},
	}
}

// Unreported reports whether a Node exists, but has no NodeUpdate, or only that of an earlier Node of its name.
func (s *Snapshot) Unreported(node string) bool {
	uid, exists := s.uids[node]
	update := s.updates[node]
	return exists && (update == nil || !update.IsFor(uid))
}

// Node is a NodeUpdate's status as plain text.
type Node struct {
	Name string `json:"name"`
	v1.NodeFacts
	// Since is when the phase or the reason last changed.
	Since time.Time `json:"since,omitzero"`

	// took is the length of its last update, or 0.
	took time.Duration
}

func nodeOf(update *v1.NodeUpdate) Node {
	status := update.Status
	node := Node{Name: update.Name, took: nodetime.Last(update), NodeFacts: v1.NodeFacts{
		Phase: cmp.Or(shortText(status.Phase), v1.PhaseUnknown), Reason: shortText(status.Reason), Message: term.Text(status.Message),
		Policy: term.Text(status.Policy), Driver: shortText(status.Driver), Version: shortText(status.Version), Target: shortText(status.Target),
		OS: term.Text(status.OS), Kernel: term.Text(status.Kernel), Compliance: plainCompliance(status.Compliance),
		Packages:   plainPackages(status.Packages),
		SelfUpdate: v1.SelfUpdateFacts{Programs: term.Text(status.SelfUpdate.Programs), DisableCommand: term.Text(status.SelfUpdate.DisableCommand)},
	}}
	if status.Since != nil {
		node.Since = status.Since.UTC()
	}
	return node
}

// shortText removes control characters, and cuts the text to fit a column.
func shortText[T ~string](text T) T { return T(bus.CleanText(string(text), maxWordBytes)) }

// state groups phases as a policy's status.nodes counts them. The zone map draws states in this order.
type state int

const (
	upToDate state = iota
	updating
	failed
	blocked
	unknown
	waiting
	unmanaged
)

func (n Node) state() state {
	switch n.Phase {
	case v1.PhaseUpToDate:
		return upToDate
	case v1.PhaseStaging, v1.PhaseWaiting:
		return waiting
	case v1.PhaseBlocked:
		return blocked
	case v1.PhaseFailed:
		return failed
	case v1.PhaseUnmanaged:
		return unmanaged
	}
	if n.Phase.HoldsSlot() {
		return updating
	}
	return unknown
}

// State is done, in flight, failed, blocked, unknown, waiting or unmanaged.
func (n Node) State() string { return styles[n.state()].name }

// Read takes a snapshot. If a policy is named, it must exist.
func Read(ctx context.Context, client *kubeclient.Client, policy string) (*Snapshot, error) {
	if err := checkName(ctx, client, policy); err != nil {
		return nil, err
	}
	policies, err := client.Policies(ctx)
	if err != nil {
		return nil, err
	}
	s := newSnapshot()
	for i, policy := range policies {
		s.Policies[policy.Name] = &policies[i]
	}
	var group errgroup.Group
	group.Go(func() error {
		s.Services = readServices(ctx, client)
		return nil
	})
	group.Go(func() error {
		s.Ledger = client.LedgerIfReadable(ctx)
		return nil
	})
	group.Go(func() error {
		budgets, err := client.UpdateBudgets(ctx)
		s.Budgets = budgets.Items
		return err
	})
	group.Go(func() error {
		requests, err := client.MaintenanceRequests(ctx)
		s.Requests = requests.Items
		return err
	})
	group.Go(func() error {
		updates, err := client.NodeUpdates(ctx)
		if err != nil {
			return err
		}
		for i, update := range updates {
			s.Nodes[update.Name] = nodeOf(&updates[i])
		}
		return nil
	})
	return s, group.Wait()
}

func checkName(ctx context.Context, client *kubeclient.Client, policy string) (err error) {
	if policy != "" {
		_, err = client.Policy(ctx, policy)
	}
	return err
}
