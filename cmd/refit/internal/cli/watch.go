package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [POLICY]",
		Short: "Follow a rollout live, with a map of the fleet",
		Long: `Follow each policy's progress, a map of its nodes by zone, and the nodes that are
being updated or have a problem. Ctrl-C ends it.

If the output is a pipe or a file, or with -o json or yaml, it prints each node and
policy once, and then each change.

With --until-done the exit code is 0 when the rollouts have ended, and 2 when
one halts or its policy is invalid. If a node is not up to date and no rollout has
begun, it waits for one.`,
		Example: `  refit watch
  timeout 2h refit watch workers --until-done
  refit watch -o json | jq 'select(.phase == "Failed")'`,
		Args: arguments(0, 1),
	}
	untilDone := cmd.Flags().Bool("until-done", false, "exit when the rollouts end, or one halts")
	output, connect := outputFlag(cmd), clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, policyNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		only := onlyPolicy(args)
		err = status.Watch(cmd.Context(), client, only, *untilDone, watchDisplay(term.On(cmd.OutOrStdout()), output, only))
		if errors.Is(err, status.ErrStopped) {
			return errNeedsAttention
		}
		return err
	}
	return cmd
}

func watchDisplay(out term.Screen, output *output, only string) status.Display {
	if out.Terminal && !output.structured() {
		return status.OnTerminal(out, only)
	}
	return status.InLines(only, func(event status.Event) error { return printEvent(output, out, event, event.Text) })
}
