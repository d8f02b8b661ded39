package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/internal/kube"
	"github.com/refit-operator/refit/internal/steer"
)

func releaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "release NODE...",
		Short:   "End the hold on nodes",
		Long:    `End the hold on nodes. Each then takes its turn in its policy's rollout.`,
		Example: `  refit release worker-1 worker-2`,
		Args:    arguments(1, -1),
	}
	steerWith(cmd, nodeNames, func(ctx context.Context, client *kube.Client, args []string) (steer.Decision, error) {
		nodes, err := steer.Nodes(ctx, client, args)
		return steer.Release(nodes), err
	})
	return cmd
}
