package cli

import (
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/busclient"
	"github.com/refit-operator/refit/cmd/refit/internal/busclient/natscli"
	"github.com/refit-operator/refit/internal/text"
)

const longestViewerToken = 24 * time.Hour

func natsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "nats [-- ARGUMENTS]",
		Short: "Let the nats CLI read the bus",
		Long: `Open a port-forward to the bus, and write a context for the nats CLI with a
short-lived, read-only token. Both are kept working until you interrupt the
command, which then removes the context. Your selected context stays as it is.

With arguments after --, run the nats CLI with them and end with its exit code.

A nats command keeps the token that it started with, and is disconnected when
that expires. "refit tail" has no such limit.`,
		Example: `  refit nats
  refit nats -- sub 'refit.v1.event.>'
  refit nats -- stream view EVENTS`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	name := cmd.Flags().String("name", "refit", "the name of the context")
	lifetime := cmd.Flags().Duration("token-lifetime", time.Hour, "how long each token lasts")
	connect := clusterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
			return errors.New("put -- before the arguments of the nats CLI, as in: refit nats -- stream report")
		}
		if *lifetime < busclient.ShortestToken || *lifetime > longestViewerToken {
			return fmt.Errorf("--token-lifetime must be from %s to %s", text.Duration(busclient.ShortestToken), text.Duration(longestViewerToken))
		}
		client, err := connect()
		if err != nil {
			return err
		}
		// A closed terminal must not leave the token behind.
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
		defer stop()
		busClient := busclient.New(client, *lifetime)
		defer busClient.Close()
		streams := natscli.Streams{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()}
		if len(args) == 0 {
			return natscli.Serve(ctx, busClient, *name, streams)
		}
		code, err := natscli.Exec(ctx, busClient, args, streams)
		if err == nil && code != 0 {
			return exitCode(code)
		}
		return err
	}
	return cmd
}
