package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/maintain"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxExpectedDuration = 365 * 24 * time.Hour

func maintainCommand() *cobra.Command {
	var o maintain.Options
	cmd := &cobra.Command{
		Use:   "maintain NODE -- COMMAND [ARGS]",
		Short: "Borrow a drained node within the budgets, and run a command",
		Long: `Ask for a node with a MaintenanceRequest, wait until Refit has drained it within the
budgets, and run a command on this machine with REFIT_NODE set. Then give the node
back, and wait until it is healthy and in service. The node needs no policy.

Ctrl-C before the command starts withdraws the request. If the command fails or is
interrupted, the node stays cordoned, and you are told how to give it back.

The exit code is the command's. It is 1 if the command was not run, and 2 if the
command succeeded but the node did not stay drained or is not back in service.`,
		Example: `  refit maintain worker-3 --reason "BIOS 2.4" -- ./flash-bios.sh
  refit maintain worker-3 --wait-for-reboot -- ssh worker-3 sudo systemctl reboot
  refit maintain worker-3 --expected-duration 30m -- bash`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 || args[0] == "" {
				return errors.New("name one node, and then the command after --, as in: refit maintain worker-3 -- ./flash-bios.sh")
			}
			return nil
		},
		DisableFlagsInUseLine: true,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Request.Reason, "reason", "", "why, in a line of `text` that others see in the status and in events")
	expected := flags.Duration("expected-duration", policy.ExpectedDuration(v1.MaintenanceRequestSpec{}), "how long the work should take; after that the request is overdue, which raises an alert")
	flags.BoolVar(&o.Request.IgnoreSchedule, "ignore-schedule", false, "allow the drain outside the windows of the node's policy, and during a freeze")
	flags.DurationVar(&o.Timeout, "timeout", 0, "how long to wait for the drained node, before the request is withdrawn (default: no limit)")
	flags.BoolVar(&o.WaitForReboot, "wait-for-reboot", false, "after the command, keep the node until it has a new boot ID")
	flags.DurationVar(&o.ReturnTimeout, "return-timeout", time.Hour, "how long to wait for that reboot, and then for the node to be back in service")
	flags.BoolVar(&o.GiveBackOnFailure, "give-back-on-failure", false, "give the node back even if the command fails")
	connect := clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, nodeNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkMaintainFlags(cmd, o, *expected); err != nil {
			return err
		}
		// A mistyped command must not cost a drain.
		if _, err := exec.LookPath(args[1]); err != nil {
			return fmt.Errorf("cannot run the command, so no node was asked for: %w", err)
		}
		client, err := connect()
		if err != nil {
			return err
		}
		o.Request.NodeName, o.Request.ExpectedDuration = args[0], v1.Duration(text.Duration(*expected))
		o.Command = exec.Command(args[1], args[2:]...) //nolint:noctx // No context may kill it.
		o.Command.Env = append(os.Environ(), "REFIT_NODE="+args[0])
		o.Command.Stdin, o.Command.Stdout, o.Command.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		o.OnTerminal = slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, func(f *os.File) bool { return xterm.IsTerminal(int(f.Fd())) })
		o.Kubectl, o.Progress = kubectlFor(cmd), term.On(cmd.ErrOrStderr())
		code, err := maintain.Run(cmd.Context(), client, o)
		if err == nil && code != 0 {
			return exitCode(code)
		}
		return err
	}
	return cmd
}

func checkMaintainFlags(cmd *cobra.Command, o maintain.Options, expected time.Duration) error {
	switch {
	case expected < time.Second || expected > maxExpectedDuration:
		return fmt.Errorf("--expected-duration is %s: use 1s to %s", expected, text.Duration(maxExpectedDuration))
	case cmd.Flags().Changed("timeout") && o.Timeout <= 0:
		return fmt.Errorf("--timeout is %s: use a time above zero, such as 30m", o.Timeout)
	case o.ReturnTimeout <= 0:
		return fmt.Errorf("--return-timeout is %s: use a time above zero, such as 30m", o.ReturnTimeout)
	case cmd.Flags().Changed("reason"):
		return control.CheckReason(o.Request.Reason)
	default:
		return nil
	}
}
