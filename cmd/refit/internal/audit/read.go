package audit

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Query says what a Report is about.
type Query struct {
	// Policy and Selector may each be empty, for all nodes.
	Policy   string
	Selector labels.Selector
	// DeletedSince is how far back to list deleted nodes. The default covers each policy's open or last rollout, and at least a day.
	DeletedSince time.Time
	// Vulnerability has no ID unless one is asked about.
	Vulnerability compliance.Vulnerability
}

// Cluster is what a Report is made from.
type Cluster struct {
	Policies []v1.UpdatePolicy
	Nodes    []metav1.PartialObjectMetadata
	Updates  []v1.NodeUpdate
	Deleted  []history.DeletedNode
	// Catalogs and Sets are read only for a vulnerability.
	Catalogs []v1.UpdateCatalog
	Sets     []v1.PatchSet
	// Stale says why the statuses cannot be relied on, if they cannot. Missing says what else could not be read.
	Stale   string
	Missing []string
}

// Read goes by the Nodes, so that one which Refit has never reported on is not left out.
func Read(ctx context.Context, client *kubeclient.Client, q Query, now time.Time) (c Cluster, err error) {
	if c.Policies, err = client.Policies(ctx); err != nil {
		return c, err
	}
	// The second list is only for its error, which names the policies that exist.
	if q.Policy != "" && !slices.ContainsFunc(c.Policies, func(p v1.UpdatePolicy) bool { return p.Name == q.Policy }) {
		if _, err := client.Policy(ctx, q.Policy); err != nil {
			return c, err
		}
	}
	nodes, err := client.NodeMetadata().List(ctx, metav1.ListOptions{})
	if err != nil {
		return c, fmt.Errorf("cannot list the Nodes: %w", err)
	}
	if c.Updates, err = client.NodeUpdates(ctx); err != nil {
		return c, err
	}
	c.Nodes = nodes.Items
	c.Deleted, c.Missing = history.DeletedNodes(ctx, client, q.deletedSince(c.Policies, now))
	if q.Vulnerability.ID == "" || !slices.ContainsFunc(c.Updates, func(u v1.NodeUpdate) bool { return u.Status.Packages.Group != "" }) {
		return c, nil
	}
	catalogs, err := client.Refit.RefitV1().UpdateCatalogs().List(ctx, metav1.ListOptions{})
	if err != nil {
		return c, fmt.Errorf("cannot list the UpdateCatalogs, which hold the hosts' advisories: %w", err)
	}
	sets, err := client.Refit.RefitV1().PatchSets().List(ctx, metav1.ListOptions{})
	if err != nil {
		return c, fmt.Errorf("cannot list the PatchSets: %w", err)
	}
	c.Catalogs, c.Sets = catalogs.Items, sets.Items
	return c, nil
}

func (q Query) deletedSince(policies []v1.UpdatePolicy, now time.Time) time.Time {
	if !q.DeletedSince.IsZero() {
		return q.DeletedSince
	}
	since := now.Add(-24 * time.Hour)
	for _, policy := range policies {
		// Open rollouts come first.
		for i, r := range policy.Status.Rollouts {
			if (i == 0 || r.Finished == nil) && (q.Policy == "" || q.Policy == policy.Name) && r.Started.Time.Before(since) {
				since = r.Started.Time
			}
		}
	}
	return since
}
