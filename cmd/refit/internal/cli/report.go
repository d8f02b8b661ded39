package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/history/report"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [POLICY]",
		Short: "Write a rollout as one HTML page",
		Long: `Write a page about a rollout, open or past: a summary, what became of each node,
also of those that joined or were deleted, what was blocked or failed and why, and
a timeline with a row for each node and a bar for each step.
The page has no script and loads nothing. The command needs no bus.

Without a name, the page has the open or last rollout of every policy, on one
timeline. Nodes that a MaintenanceRequest borrowed meanwhile are shown too.`,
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
		policies, err := namedOrAllPolicies(cmd.Context(), client, onlyPolicy(args))
		if err != nil {
			return err
		}
		if len(policies) > 1 && *number != 0 {
			return errors.New(`--rollout counts the rollouts of one policy: name one of those that "refit history" lists`)
		}
		now := time.Now()
		nodes, err := history.ReadNodes(cmd.Context(), client, report.Start(policies, *number, *target, now), now)
		if err != nil {
			return err
		}
		var page bytes.Buffer
		if err := writeReport(&page, policies, *number, *target, nodes, now); err != nil {
			return err
		}
		printMissing(cmd, nodes.Missing)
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

func writeReport(page io.Writer, policies []*v1.UpdatePolicy, number int, target string, nodes history.Nodes, now time.Time) error {
	if len(policies) > 1 {
		return report.WriteTogether(page, policies, target, nodes, now)
	}
	rollout, err := report.Choose(policies[0], number, target)
	if err != nil {
		return err
	}
	return report.Write(page, policies[0], rollout, nodes, now)
}
