package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/internal/kube"
	"github.com/refit-operator/refit/internal/steer"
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
	steerWith(cmd, policyNames, func(ctx context.Context, client *kube.Client, args []string) (steer.Decision, error) {
		facts, err := steer.ReadFacts(ctx, client, nil)
		if err != nil {
			return steer.Decision{}, err
		}
		policies, err := steeredPolicies(ctx, client, args, false)
		if err != nil {
			return steer.Decision{}, err
		}
		return steer.Approve(facts, policies[0]), nil
	})
	return cmd
}
