package cli

import (
	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/busclient/tail"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

func tailCommand() *cobra.Command {
	var opts tail.Options
	cmd := &cobra.Command{
		Use:   "tail",
		Short: "Follow Refit's events, or replay them",
		Long: `Print events as they happen, through a port-forward to the bus. Their order and
times are the bus's, since a host's clock may be far off. A warning has a ! after
its reason. It reconnects by itself, and goes on where it stopped.

With -o json each event is one line.`,
		Example: `  refit tail
  refit tail --node worker-3 --since 1h
  refit tail --policy workers --no-follow -o json`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&opts.Node, "node", "", "only the events of this node, even if it has been deleted")
	cmd.Flags().StringVar(&opts.Policy, "policy", "", "only the events of this policy and its nodes")
	since := sinceFlag(cmd, "first replay the events from this time")
	noFollow := cmd.Flags().Bool("no-follow", false, "print what the bus has, and end")
	format, connect := outputFlag(cmd), clusterFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("node", complete(connect, nodeNames))
	_ = cmd.RegisterFlagCompletionFunc("policy", complete(connect, policyNames))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		if opts.Follow, opts.Progress = !*noFollow, term.On(cmd.ErrOrStderr()); cmd.Flags().Changed("since") {
			opts.Since = since.from
		}
		out := term.On(cmd.OutOrStdout())
		return tail.Run(cmd.Context(), client, opts, func(event tail.Event) error {
			return printEvent(format, out, event, func() string { return event.Line(out) })
		})
	}
	return cmd
}
