package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

func rebootCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reboot NODE",
		Short: "Ask for one drain and reboot, ahead of other nodes",
		Long: `Ask for one drain and reboot ahead of other nodes, with the update if there is one.
The budget, the schedule, gates, a pause and a halt still apply. The command says
what the request has to wait for, and does not wait for the reboot itself.`,
		Example: `  refit reboot worker-1
  refit reboot worker-1 --ignore-schedule
  refit reboot worker-1 --cancel`,
		Args: arguments(1, 1),
	}
	ignoreSchedule := cmd.Flags().Bool("ignore-schedule", false, "allow this reboot outside the windows, and during a freeze")
	cancel := cmd.Flags().Bool("cancel", false, "withdraw a request whose drain has not begun")
	cmd.MarkFlagsMutuallyExclusive("ignore-schedule", "cancel")
	runDecision(cmd, nodeNames, func(ctx context.Context, client *kubeclient.Client, args []string) (control.Decision, error) {
		facts, err := factsWithNodes(ctx, client, args)
		switch {
		case err != nil:
			return control.Decision{}, err
		case *cancel:
			return control.CancelReboot(facts, &facts.Nodes[0]), nil
		default:
			return control.Reboot(facts, &facts.Nodes[0], *ignoreSchedule)
		}
	})
	return cmd
}
