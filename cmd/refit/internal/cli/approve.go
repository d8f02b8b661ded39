package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

func approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [POLICY]",
		Short: "Let a rollout go on past its canaries",
		Long: `Let a rollout go on past its canaries, under a policy with canary.requireApproval.
Nothing can be approved ahead: until the canaries are back, it writes nothing.`,
		Example: `  refit approve workers`,
		Args:    arguments(0, 1),
	}
	runDecision(cmd, policyNames, func(ctx context.Context, client *kubeclient.Client, args []string) (control.Decision, error) {
		facts, err := control.ReadFacts(ctx, client, nil)
		if err != nil {
			return control.Decision{}, err
		}
		policies, err := chosenPolicies(ctx, client, args, false)
		if err != nil {
			return control.Decision{}, err
		}
		return control.Approve(facts, policies[0]), nil
	})
	return cmd
}
