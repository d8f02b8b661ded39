package history

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/busclient"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const busWithin = 30 * time.Second

// OfNode returns one node's history. It needs the NodeUpdate, a record in the NodeHistory or some events, and
// notes other sources that it could not read.
func OfNode(ctx context.Context, client *kubeclient.Client, name string, since, now time.Time) (Node, error) {
	r := records{name: name}
	r.grants, r.missing = readGrants(ctx, client)
	found, err := client.Refit.RefitV1().NodeUpdates().List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		return Node{}, fmt.Errorf("cannot read the node's updates: %w", err)
	}
	if len(found.Items) > 0 {
		r.status = &found.Items[0]
	}
	r.record = readRecord(ctx, client.Refit.RefitV1().NodeHistories(), name, since)
	if r.policies, err = client.Policies(ctx); err != nil {
		r.missing = append(r.missing, fmt.Sprintf("Who steered the node's policy is missing: %v", kubeclient.Explain(err)))
	}
	// Kubernetes Events are read before the bus. Each event reaches the bus first, so none that is read
	// here is too new to be there.
	events, err := client.Kube.CoreV1().Events(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{
		FieldSelector: fields.SelectorFromSet(fields.Set{"involvedObject.kind": "NodeUpdate", "involvedObject.name": name}).String(),
	})
	if err == nil {
		r.events = events.Items
	} else {
		r.missing = append(r.missing, fmt.Sprintf("Kubernetes Events are missing: %v", kubeclient.Explain(err)))
	}
	inNamespaces, evictionsErr := eventsOfWorkloads(ctx, client, name)
	r.events = append(r.events, inNamespaces...)
	if busErr := r.readBus(ctx, client); busErr != nil {
		r.missing = append(r.missing, fmt.Sprintf("The bus's events are missing, so %s: %v", whileEventsLast, kubeclient.Explain(busErr)))
		if err == nil && evictionsErr != nil {
			r.missing = append(r.missing, fmt.Sprintf("Evictions are missing, since their Events are in the pods' namespaces: %v", kubeclient.Explain(evictionsErr)))
		}
	}
	if r.status == nil && len(r.record.nodes) == 0 && !since.IsZero() {
		// The node may have been deleted before that time.
		r.record = readRecord(ctx, client.Refit.RefitV1().NodeHistories(), name, time.Time{})
	}
	if r.status == nil && len(r.stored) == 0 && len(r.events) == 0 && len(r.record.nodes) == 0 {
		if r.status, err = client.NodeUpdate(ctx, name); err != nil {
			if lacks := r.record.lacksOfAll(since, now, now); len(lacks) > 0 {
				err = fmt.Errorf("%w. It may have been deleted. %s", err, strings.Join(lacks, " "))
			}
			return Node{}, err
		}
	}
	return r.nodeHistory(since, now), ctx.Err()
}

// eventsOfWorkloads returns the drainer's Events about a node's pods and their PodDisruptionBudgets. Their
// messages are worded as on the bus, so that an event which both have shows once.
func eventsOfWorkloads(ctx context.Context, client *kubeclient.Client, node string) (events []corev1.Event, _ error) {
	// The API server cannot select by the related object.
	list, err := client.Kube.CoreV1().Events(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "source=refit-drainer,involvedObject.kind!=NodeUpdate"})
	if err != nil {
		return nil, err
	}
	for _, e := range list.Items {
		if e.Related != nil && e.Related.Kind == "NodeUpdate" && e.Related.Name == node {
			e.Message = strings.TrimPrefix(e.Message, "Refit, on node "+node+": ")
			events = append(events, e)
		}
	}
	return events, nil
}

func (r *records) readBus(ctx context.Context, client *kubeclient.Client) error {
	ctx, cancel := context.WithTimeout(ctx, busWithin)
	defer cancel()
	busClient := busclient.New(client, busclient.ShortestToken)
	defer busClient.Close()
	conn, err := busClient.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	log, err := conn.EventLog(ctx)
	if err != nil {
		return err
	}
	var stored []bus.StoredEvent
	err = conn.ReadEvents(ctx, bus.EventQuery{Node: r.name}, func(e bus.StoredEvent) error {
		stored = append(stored, e)
		return nil
	})
	if err == nil {
		r.log, r.stored = &log, stored
	}
	return err
}

// readGrants must be called before the statuses are read, so that an update that ends in between shows
// in one of the two.
func readGrants(ctx context.Context, client *kubeclient.Client) (_ []v1.Grant, missing []string) {
	ledger, err := client.Refit.RefitV1().UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
	switch {
	case err == nil:
		return ledger.Spec.Grants, nil
	case apierrors.IsNotFound(err):
		return nil, nil
	default:
		return nil, []string{fmt.Sprintf("The steps of updates under way are missing: %v", kubeclient.Explain(err))}
	}
}

// Nodes is the history of all nodes, as far as their NodeUpdates, the NodeHistory and the ledger hold it.
type Nodes struct {
	Statuses []v1.NodeUpdate
	Deleted  []DeletedNode
	Updates  []Update
	Missing  []string
}

// ReadNodes reads the NodeHistory back to since. It needs no bus.
func ReadNodes(ctx context.Context, client *kubeclient.Client, since, now time.Time) (Nodes, error) {
	nodes, r, err := readNodes(ctx, client, since, now)
	nodes.Missing = append(nodes.Missing, r.lacks(since, now)...)
	return nodes, err
}

func readNodes(ctx context.Context, client *kubeclient.Client, since, now time.Time) (Nodes, record, error) {
	grants, missing := readGrants(ctx, client)
	statuses, err := client.NodeUpdates(ctx)
	if err != nil {
		return Nodes{}, record{}, err
	}
	r := readRecord(ctx, client.Refit.RefitV1().NodeHistories(), "", since)
	statuses, others := r.join(statuses)
	nodes := Nodes{Statuses: statuses, Deleted: r.deleted(since), Updates: append(Updates(statuses, grants, now), others...), Missing: missing}
	sortUpdates(nodes.Updates)
	return nodes, r, ctx.Err()
}

// OfFleet returns the policies' rollouts, and the newest updates and deleted nodes, up to limit of each. A limit of 0 returns all.
func OfFleet(ctx context.Context, client *kubeclient.Client, since, now time.Time, limit int) (Fleet, error) {
	policies, err := client.Policies(ctx)
	if err != nil {
		return Fleet{}, err
	}
	nodes, r, err := readNodes(ctx, client, since, now)
	fleet, known := fleetOf(policies, nodes, since, limit), now
	for _, rollout := range fleet.Rollouts {
		known = earlier(known, rollout.Started.Time)
	}
	fleet.Missing = append(fleet.Missing, r.lacksOfAll(since, known, now)...)
	return fleet, err
}
