package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

func releaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "release NODE...",
		Short:   "End the hold on nodes",
		Long:    `End the hold on nodes. Each is then updated in its turn, like any other.`,
		Example: `  refit release worker-1 worker-2`,
		Args:    arguments(1, -1),
	}
	runDecision(cmd, nodeNames, func(ctx context.Context, client *kubeclient.Client, args []string) (control.Decision, error) {
		nodes, err := control.Nodes(ctx, client, args)
		return control.Release(nodes), err
	})
	return cmd
}
