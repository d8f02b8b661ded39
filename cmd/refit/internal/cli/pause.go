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

The pause lasts until "refit resume", or for the time in --for. A sync from Git does
not end it, and each person's pause is their own.
If the cluster has only one policy, you can leave out its name.`,
		Example: `  refit pause workers
  refit pause workers --for 2h --reason "database failover"
  refit pause --all`,
		Args: arguments(0, 1),
	}
	all := cmd.Flags().Bool("all", false, "pause every policy")
	var policies []v1.UpdatePolicy
	c := runDecision(cmd, policyNames, func(ctx context.Context, client *kubeclient.Client, args []string, r control.Request) (control.Decision, error) {
		facts, chosen, err := factsWithPolicies(ctx, client, args, *all)
		if err != nil {
			return control.Decision{}, err
		}
		policies = chosen
		return control.Pause(facts, policies, r)
	})
	c.takeReason()
	c.takeFor(control.MaxPause)
	c.reportInFlight(func(g v1.Grant) bool {
		return *all && g.Policy != "" || slices.ContainsFunc(policies, func(p v1.UpdatePolicy) bool { return p.Name == g.Policy })
	})
	return cmd
}
