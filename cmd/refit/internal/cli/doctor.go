package cli

import (
	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/doctor"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, and say how to fix each problem",
		Long: `Check the installation, and name the cause and the fix of each problem. It only
reads, and only from the API server. A check for which you lack permission is
skipped.

The exit code is 2 if a check fails, and 0 if there are only warnings.`,
		Example: `  refit doctor
  refit doctor -o json | jq '.checks[] | select(.status == "failed")'`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format, connect := outputFlag(cmd), clusterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		facts, err := doctor.Gather(cmd.Context(), client, cmd.Flag("namespace").Value.String())
		if err != nil {
			return err
		}
		report, out := doctor.Examine(facts), term.On(cmd.OutOrStdout())
		if err := printAs(format, out, report, func() string { return report.Text(out) }); err != nil {
			return err
		}
		if report.Status == doctor.Failed {
			return errNeedsAttention
		}
		return nil
	}
	return cmd
}
