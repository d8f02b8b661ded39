package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/internal/kube"
	"github.com/refit-operator/refit/internal/steer"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func holdCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hold NODE...",
		Short: "Keep nodes from being updated",
		Long: `Keep nodes from being updated until "refit release", and end a drain that has begun.
It says so if a node is already past its commit, and may still reboot.`,
		Example: `  refit hold worker-1 worker-2`,
		Args:    arguments(1, -1),
	}
	steerWith(cmd, nodeNames, func(ctx context.Context, client *kube.Client, args []string) (steer.Decision, error) {
		nodes, err := steer.Nodes(ctx, client, args)
		return steer.Hold(nodes), err
	}).reportInFlight(func(g v1.Grant) bool { return slices.Contains(cmd.Flags().Args(), g.Node) })
	return cmd
}
