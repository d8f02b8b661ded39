package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func holdCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hold NODE...",
		Short: "Keep nodes from being updated",
		Long: `Keep nodes from being updated until "refit release", and abort a drain that has
begun. A node that was already told to reboot may still do so; the output names it.`,
		Example: `  refit hold worker-1 worker-2`,
		Args:    arguments(1, -1),
	}
	runDecision(cmd, nodeNames, func(ctx context.Context, client *kubeclient.Client, args []string) (control.Decision, error) {
		nodes, err := control.Nodes(ctx, client, args)
		return control.Hold(nodes), err
	}).reportInFlight(func(g v1.Grant) bool { return slices.Contains(cmd.Flags().Args(), g.Node) })
	return cmd
}
