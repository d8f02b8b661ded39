package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// ReadFacts reads the ledger, then the nodes that readNodes gives, if any, then the policies.
func ReadFacts(ctx context.Context, client *kubeclient.Client, readNodes func() ([]v1.NodeUpdate, error)) (f Facts, err error) {
	if f.Ledger, err = readLedger(ctx, client); err != nil {
		return f, err
	}
	if readNodes != nil {
		if f.Nodes, err = readNodes(); err != nil {
			return f, err
		}
	}
	f.Policies, err = client.Policies(ctx)
	f.Now = time.Now()
	return f, err
}

func readLedger(ctx context.Context, client *kubeclient.Client) (v1.UpdateLedgerSpec, error) {
	ledger, err := client.Refit.RefitV1().UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
	switch {
	case err == nil:
		return ledger.Spec, nil
	case apierrors.IsNotFound(err) && !kubeclient.NotInstalled(err):
		return v1.UpdateLedgerSpec{}, nil
	default:
		return v1.UpdateLedgerSpec{}, fmt.Errorf("cannot read the ledger: %w", err)
	}
}

// Policies reads all policies, or the one of that name, or the only one.
func Policies(ctx context.Context, client *kubeclient.Client, name string, all bool) ([]v1.UpdatePolicy, error) {
	if all {
		if policies, err := client.Policies(ctx); err != nil || len(policies) > 0 {
			return policies, err
		}
	}
	policy, err := client.Policy(ctx, name)
	if err != nil {
		return nil, err
	}
	return []v1.UpdatePolicy{*policy}, nil
}

// Nodes reads each named node once, and fails if any is unknown.
func Nodes(ctx context.Context, client *kubeclient.Client, names []string) ([]v1.NodeUpdate, error) {
	listed := map[string]*v1.NodeUpdate{}
	if len(names) > 1 {
		all, err := client.NodeUpdates(ctx)
		if err != nil {
			return nil, err
		}
		for i := range all {
			listed[all[i].Name] = &all[i]
		}
	}
	var nodes []v1.NodeUpdate
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		node := listed[name]
		if node == nil {
			var err error
			if node, err = client.NodeUpdate(ctx, name); err != nil {
				return nil, err
			}
		}
		nodes = append(nodes, *node)
	}
	return nodes, nil
}

// Apply sends the patch. Field validation is strict, since an outdated CRD would otherwise drop a field silently.
func (w Write) Apply(ctx context.Context, client *kubeclient.Client) (err error) {
	body, options := w.body(w.resourceVersion), metav1.PatchOptions{FieldManager: "refit-cli", FieldValidation: metav1.FieldValidationStrict}
	if w.kind == kindPolicy {
		_, err = client.Refit.RefitV1().UpdatePolicies().Patch(ctx, w.name, types.MergePatchType, body, options)
	} else {
		_, err = client.Refit.RefitV1().NodeUpdates().Patch(ctx, w.name, types.MergePatchType, body, options)
	}
	if err != nil {
		return fmt.Errorf("cannot change %s %s: %w", w.kind, w.name, err)
	}
	return nil
}
