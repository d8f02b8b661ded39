package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/internal/kube"
	"github.com/refit-operator/refit/internal/steer"
)

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [POLICY]",
		Short: "End a pause or a halt",
		Long: `End a policy's pause, and lift its halt. A halt on a bad release, and the bar on
that release, are lifted only with --lift-bar. A halt for a failed node ends with
"refit retry". The exit code is 2 if the policy stays halted.`,
		Example: `  refit resume workers
  refit resume --all
  refit resume workers --lift-bar`,
		Args: arguments(0, 1),
	}
	all := cmd.Flags().Bool("all", false, "resume every policy")
	liftBar := cmd.Flags().Bool("lift-bar", false, "also let every policy try again a release on which pods failed")
	steerWith(cmd, policyNames, func(ctx context.Context, client *kube.Client, args []string) (steer.Decision, error) {
		facts, err := steer.ReadFacts(ctx, client, nil)
		if err != nil {
			return steer.Decision{}, err
		}
		policies, err := steeredPolicies(ctx, client, args, *all)
		return steer.Resume(facts, policies, *liftBar), err
	})
	return cmd
}
