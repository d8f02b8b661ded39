package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

func retryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry NODE...",
		Short: "Return failed nodes to service, or end their back-off",
		Long: `Return failed nodes to service as they are, which ends the halt that they cause.
For a blocked node, end the wait before its next attempt. A node that is cordoned
for a bad release is returned to service only if its policy has been deleted.
A hook that has failed a node runs once more, and one that a node waits for is stopped.`,
		Example: `  refit retry worker-1`,
		Args:    arguments(1, -1),
	}
	runDecision(cmd, nodeNames, func(ctx context.Context, client *kubeclient.Client, args []string, _ control.Request) (control.Decision, error) {
		facts, err := factsWithNodes(ctx, client, args)
		return control.Retry(facts), err
	})
	return cmd
}
