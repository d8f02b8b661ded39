package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/history/report"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [POLICY]",
		Short: "Write a rollout as one HTML page",
		Long: `Write a page about a rollout, open or past: a summary, what was blocked or
failed and why, and a timeline with a row for each node and a bar for each step.
The page has no script and loads nothing. The command needs no bus.`,
		Example: `  refit report > rollout.html
  refit report workers --target 1.31.0 --file rollout.html
  refit report workers --rollout 2 --file before.html`,
		Args: arguments(0, 1),
	}
	number := cmd.Flags().Int("rollout", 0, `the rollout's number in "refit history" (default: 1, the open or last one)`)
	target := cmd.Flags().String("target", "", "choose the last rollout of this version")
	path := cmd.Flags().String("file", "-", "the file to write, or - for standard output")
	connect := clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, policyNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("rollout") && *target != "" {
			return errors.New("give --rollout or --target, not both")
		}
		if cmd.Flags().Changed("rollout") && *number < 1 {
			return errors.New("--rollout counts from 1")
		}
		client, err := connect()
		if err != nil {
			return err
		}
		policy, err := client.Policy(cmd.Context(), strings.Join(args, ""))
		if err != nil {
			return err
		}
		rollout, err := report.Choose(policy, *number, *target)
		if err != nil {
			return err
		}
		now := time.Now()
		nodes, err := history.ReadNodes(cmd.Context(), client, now)
		if err != nil {
			return err
		}
		printMissing(cmd, nodes.Missing)
		var page bytes.Buffer
		if err := report.Write(&page, policy, rollout, nodes, now); err != nil {
			return err
		}
		if *path == "-" {
			_, err = page.WriteTo(cmd.OutOrStdout())
		} else {
			err = os.WriteFile(*path, page.Bytes(), 0o666)
		}
		if err != nil {
			return fmt.Errorf("cannot write the report: %w", err)
		}
		return nil
	}
	return cmd
}
