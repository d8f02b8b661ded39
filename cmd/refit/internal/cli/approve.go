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
		Short: "Let a rollout continue after its canaries",
		Long: `Let a rollout continue after its canaries, if the policy sets canary.requireApproval.
You cannot approve in advance: until the canaries are back in service, this
command changes nothing.

It also lets a rollout continue whose nodes wait with the reason NoEvidence.`,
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
