package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func isLent(g v1.Grant) bool { return g.Request != nil && g.Step == v1.StepReboot }

// borrowers lists the requests that have their node. The ledger may be ahead of a request's status, or be lost.
func borrowers(requests []v1.MaintenanceRequest, grants []v1.Grant) []v1.MaintenanceRequest {
	return slices.DeleteFunc(slices.Clone(requests), func(r v1.MaintenanceRequest) bool {
		lent := slices.ContainsFunc(grants, func(g v1.Grant) bool { return isLent(g) && g.Request.UID == r.UID })
		return !lent && !meta.IsStatusConditionTrue(r.Status.Conditions, v1.RequestReady)
	})
}

func (u *uninstaller) readBorrowers(ctx context.Context) ([]v1.MaintenanceRequest, error) {
	ledger, err := u.readLedger(ctx)
	if err != nil {
		return nil, err
	}
	requests, err := u.client.MaintenanceRequests(ctx)
	return borrowers(requests.Items, ledger.Grants), cmp.Or(err, requests.Forbidden)
}

// refuseIfBorrowed keeps pods off a node that someone is working on. state says how far the uninstall has come.
func (u *uninstaller) refuseIfBorrowed(ctx context.Context, state string) error {
	found, err := u.readBorrowers(ctx)
	if err != nil || len(found) == 0 || u.UncordonBorrowed {
		return err
	}
	var nodes []string
	for _, r := range found {
		nodes = append(nodes, fmt.Sprintf("%s (MaintenanceRequest %s of %q)", r.Spec.NodeName, r.Name, r.Spec.Requester))
	}
	return fmt.Errorf(`these nodes are borrowed, and an uninstall would uncordon them: %s; %s. When the work is over, run "kubectl delete maintenancerequest %s" and then this again, or add --uncordon-borrowed`,
		text.List(nodes), state, found[0].Name)
}

// endRequests comes before any uncordon, so that no request says Ready of a node that takes pods.
func (u *uninstaller) endRequests(ctx context.Context) error {
	if err := u.refuseIfBorrowed(ctx, "Refit's services are deleted, and the Nodes are unchanged"); err != nil {
		return err
	}
	found, err := u.readBorrowers(ctx)
	if err != nil {
		return err
	}
	for _, r := range found {
		u.note("Warning: node %s returns to service, although %q has borrowed it with MaintenanceRequest %s; if the work goes on, cordon it", r.Spec.NodeName, r.Spec.Requester, r.Name)
	}
	_, err = u.deleteAll(ctx, requestKind)
	return err
}
