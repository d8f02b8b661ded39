package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback [POLICY]",
		Short: "Take the nodes back to the version before the last rollout",
		Long: `Pin the version that the nodes ran before the policy's last rollout, and deny the
one that the rollout installed. This also ends the policy's pause and halt, and
retries the nodes that failed on that release. If the release was barred, the bar
is lifted, and the other policies that could install it deny it instead.

The nodes go back in an ordinary rollout, within the budget and the schedule. The
command is safe to run again. Hosts that only ask for reboots, and have no
versions to choose from, cannot be rolled back.`,
		Example: `  refit rollback workers --dry-run
  refit rollback workers --to 1.20.0`,
		Args: arguments(0, 1),
	}
	to := cmd.Flags().String("to", "", "the `version` to go back to (default: the one before the last rollout)")
	_ = cmd.RegisterFlagCompletionFunc("to", cobra.NoFileCompletions)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cmd.Flags().Changed("to") {
			if *to, err = control.ParseVersion(*to); err != nil {
				return fmt.Errorf("--to %w", err)
			}
		}
		return nil
	}
	runDecision(cmd, policyNames, func(ctx context.Context, client *kubeclient.Client, args []string) (control.Decision, error) {
		policies, err := chosenPolicies(ctx, client, args, false)
		if err != nil {
			return control.Decision{}, err
		}
		facts, err := control.ReadFacts(ctx, client, func() ([]v1.NodeUpdate, error) { return client.NodeUpdates(ctx) })
		if err != nil {
			return control.Decision{}, err
		}
		return control.Rollback(facts, policies[0].Name, *to)
	})
	return cmd
}
