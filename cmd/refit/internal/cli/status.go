package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [POLICY]",
		Short: "Show each rollout's progress, and what it is waiting for",
		Long: `Show each policy's progress, versions, next window and expected finish, the
nodes that are being updated, and the other nodes grouped by reason. Text cuts
long lists short; JSON and YAML have every node that is not up to date.

For hosts with the apt or dnf driver, it adds their kernels and missing updates.
It also lists the pauses, holds, expedites and rollbacks in force: who asked, why
and until when, how to end each, and what to commit to make it last.

UpdateBudgets and MaintenanceRequests follow the policies.

A warning comes first if the statuses may be out of date. The exit code is 2
if a policy is halted, if nodes that are out of service have spent its budget,
if nodes stay on a bad release and none is going back, if a MaintenanceRequest
is overdue, or if an UpdateBudget is invalid.`,
		Example: `  refit status
  refit status workers -o json | jq -r '.policies[].inFlight[]?.name'`,
		Args: arguments(0, 1),
	}
	output, connect := outputFlag(cmd), clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, policyNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		snapshot, err := status.Read(cmd.Context(), client, onlyPolicy(args))
		if err != nil {
			return err
		}
		summary, out := snapshot.Summarize(onlyPolicy(args), time.Now()), term.On(cmd.OutOrStdout())
		if err := printAs(output, out, summary, func() string { return summary.Text(out) }); err != nil {
			return err
		}
		if summary.NeedsAttention() {
			return errNeedsAttention
		}
		return nil
	}
	return cmd
}
