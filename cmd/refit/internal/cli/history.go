package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [NODE]",
		Short: "Show what Refit did to a node, or the last rollouts",
		Long: `List each time that Refit cordoned, drained, rebooted or uncordoned a node, and
the node's last updates. Use it to find out whether Refit caused a disruption.
If the bus cannot be reached, it uses what Kubernetes still has, and says on
standard error what is missing. The node may have been deleted.

Without a node, list each policy's last rollouts, the fleet's last updates and the
last nodes that were deleted.`,
		Example: `  refit history
  refit history worker-3 --since 2d
  refit history --limit 0 -o json`,
		Args: arguments(0, 1),
	}
	since := sinceFlag(cmd, "leave out what ended before this")
	limit := cmd.Flags().Int("limit", 20, "how many of the fleet's updates, and of its deleted nodes, to list, or 0 for all")
	format, connect := outputFlag(cmd), clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, nodeNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		now, out := time.Now(), term.On(cmd.OutOrStdout())
		switch {
		case len(args) > 0 && args[0] == "":
			// The bus would take an empty name to mean every node.
			return errors.New("the node's name is empty: name one, or leave the argument out")
		case *limit < 0:
			return errors.New("--limit must be 0 or more")
		case since.from(now).After(now):
			return errors.New("--since is in the future")
		}
		client, err := connect()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			fleet, err := history.OfFleet(cmd.Context(), client, since.from(now), now, *limit)
			if err != nil {
				return err
			}
			printMissing(cmd, fleet.Missing)
			return printAs(format, out, fleet, func() string { return fleet.Text(out, now) })
		}
		node, err := history.OfNode(cmd.Context(), client, args[0], since.from(now), now)
		if err != nil {
			return err
		}
		printMissing(cmd, node.Missing)
		return printAs(format, out, node, func() string { return node.Text(out) })
	}
	return cmd
}

func printMissing(cmd *cobra.Command, missing []string) {
	for _, line := range missing {
		term.On(cmd.ErrOrStderr()).Line("%s", line)
	}
}
