package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func pauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause [POLICY]",
		Short: "Stop starting updates, and return draining nodes to service",
		Long: `Stop starting updates, and return nodes that are draining to service. A node that
was already told to reboot may still do so, and then finishes its update. The
output names the nodes of both kinds.
If the cluster has only one policy, you can leave out its name.`,
		Example: `  refit pause workers
  refit pause --all`,
		Args: arguments(0, 1),
	}
	all := cmd.Flags().Bool("all", false, "pause every policy")
	var policies []v1.UpdatePolicy
	runDecision(cmd, policyNames, func(ctx context.Context, client *kubeclient.Client, args []string) (_ control.Decision, err error) {
		policies, err = chosenPolicies(ctx, client, args, *all)
		return control.Pause(policies), err
	}).reportInFlight(func(g v1.Grant) bool {
		return *all || slices.ContainsFunc(policies, func(p v1.UpdatePolicy) bool { return p.Name == g.Policy })
	})
	return cmd
}
