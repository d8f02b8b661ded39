package preview

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/overrides"
	"github.com/refit-operator/refit/cmd/refit/internal/patches"
	"github.com/refit-operator/refit/cmd/refit/internal/surge"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const pageSize = 1000

// Cluster is what a preview knows of a cluster.
type Cluster struct {
	// namespace is Refit's, and empty if it is not installed.
	namespace string
	policies  []*v1.UpdatePolicy
	updates   map[string]*v1.NodeUpdate
	ledger    *v1.UpdateLedgerSpec
	overrides overrides.Listing
	sets      patches.Listing
	// supposedPolicies take the place of live ones of their names.
	supposedPolicies []*v1.UpdatePolicy
	updateBudgets    []*v1.UpdateBudget
	requests         []*v1.MaintenanceRequest
	records          []*v1.PromotionRecord
	cannotSurge      surge.Obstacles
	// unreadable names the kinds that the user may not list.
	unreadable []string

	nodes   []*corev1.Node
	pods    []*pod
	budgets []*cluster.Budget
	// attached has each node's volumes, and claimOf each volume's claim.
	attached          map[string][]drain.Volume
	claimOf           map[string]string
	attachmentsHidden bool
	// volumes are the bound volumes that only some nodes can reach, by namespace/name of their claim.
	volumes map[string]*volume
	// requirements holds each distinct set of pod requirements once, to save memory.
	requirements map[string]*requirements
	reducer      cluster.PodReducer
}

func newCluster() *Cluster {
	return &Cluster{
		updates: map[string]*v1.NodeUpdate{}, volumes: map[string]*volume{}, requirements: map[string]*requirements{},
		attached: map[string][]drain.Volume{}, claimOf: map[string]string{},
	}
}

// Read only gets and lists. The cluster need not have Refit.
func Read(ctx context.Context, client *kubeclient.Client, supposed Supposed) (*Cluster, error) {
	c, core := newCluster(), client.Kube.CoreV1()
	if err := c.readRefit(ctx, client); err != nil && !kubeclient.NotInstalled(err) {
		return nil, err
	}
	if err := list(ctx, "nodes", core.Nodes().List, func(l *corev1.NodeList) { each(l.Items, c.addNode) }); err != nil {
		return nil, err
	}
	if err := listPods(ctx, core.RESTClient(), c.addPod); err != nil {
		return nil, err
	}
	c.suppose(supposed)
	if err := c.readSurge(ctx, client); err != nil {
		return nil, err
	}
	if err := list(ctx, "volumes", core.PersistentVolumes().List, func(l *corev1.PersistentVolumeList) { each(l.Items, c.addVolume) }); err != nil {
		return nil, err
	}
	// Roles that were written for an earlier release may not allow this list.
	err := list(ctx, "volume attachments", client.Kube.StorageV1().VolumeAttachments().List, func(l *storagev1.VolumeAttachmentList) { each(l.Items, c.addAttachment) })
	if c.attachmentsHidden = apierrors.IsForbidden(err); err != nil && !c.attachmentsHidden {
		return nil, err
	}
	budgets := client.Kube.PolicyV1().PodDisruptionBudgets("")
	return c, list(ctx, "disruption budgets", budgets.List, func(l *policyv1.PodDisruptionBudgetList) { each(l.Items, c.addBudget) })
}

func (c *Cluster) readRefit(ctx context.Context, client *kubeclient.Client) (err error) {
	if c.overrides, err = overrides.List(ctx, client); err != nil {
		return err
	}
	if c.sets, err = patches.List(ctx, client); err != nil {
		return err
	}
	api := client.Refit.RefitV1()
	if err := list(ctx, "policies", api.UpdatePolicies().List, func(l *v1.UpdatePolicyList) {
		each(l.Items, func(policy *v1.UpdatePolicy) { c.policies = append(c.policies, policy) })
	}); err != nil {
		return err
	}
	if err := list(ctx, "NodeUpdates", api.NodeUpdates().List, func(l *v1.NodeUpdateList) {
		each(l.Items, func(update *v1.NodeUpdate) { c.updates[update.Name] = update })
	}); err != nil {
		return err
	}
	ledger, err := api.UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
	if err == nil {
		c.ledger = &ledger.Spec
	} else if !apierrors.IsNotFound(err) {
		return fmt.Errorf("cannot read the ledger: %w", err)
	}
	if err := c.readShared(ctx, client); err != nil {
		return err
	}
	c.namespace, err = client.Namespace(ctx)
	return err
}

// list passes on one page at a time, so that full objects need not stay in memory.
func list[L metav1.ListInterface](ctx context.Context, what string, get func(context.Context, metav1.ListOptions) (L, error), take func(L)) error {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := get(ctx, options)
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", what, err)
		}
		take(page)
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}

func each[T any](items []T, take func(*T)) {
	for i := range items {
		take(&items[i])
	}
}

func (c *Cluster) addNode(whole *corev1.Node) {
	node := cluster.TrimNode(whole)
	node.Status.Allocatable, node.Status.NodeInfo = whole.Status.Allocatable, whole.Status.NodeInfo
	c.nodes = append(c.nodes, node)
}

func (c *Cluster) addPod(whole *corev1.Pod) {
	trimmed := c.reducer.Reduce(whole)
	if trimmed.Finished {
		return
	}
	p := &pod{Pod: trimmed, requirements: c.requirementsOf(whole, trimmed.Owner), originalNode: trimmed.Node}
	for i := range whole.Spec.Volumes {
		if claim := whole.Spec.Volumes[i].PersistentVolumeClaim; claim != nil {
			p.persistentClaims = append(p.persistentClaims, claim.ClaimName)
		}
	}
	c.pods = append(c.pods, p)
}

func (c *Cluster) addBudget(whole *policyv1.PodDisruptionBudget) {
	c.budgets = append(c.budgets, cluster.NewBudget(whole))
}

// addAttachment must be called after addVolume, which records each volume's claim.
func (c *Cluster) addAttachment(whole *storagev1.VolumeAttachment) {
	a := cluster.NewAttachment(whole)
	c.attached[a.Node] = append(c.attached[a.Node], drain.VolumeOf(a, c.claimOf[a.Volume]))
}
