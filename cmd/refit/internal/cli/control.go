package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// decider reads what a command needs from the cluster, and decides what to write.
type decider func(ctx context.Context, client *kubeclient.Client, args []string) (control.Decision, error)

// controlCommand is what the commands that control a rollout share: pause, resume, approve, rollback,
// hold, release, retry and reboot.
type controlCommand struct {
	cmd    *cobra.Command
	decide decider
	dryRun bool
	// affected, if set, picks the grants to report on after the writes.
	affected func(v1.Grant) bool
	timeout  time.Duration
}

// runDecision makes cmd apply what decide returns, and adds --dry-run. The shell completes arguments
// as names of resource.
func runDecision(cmd *cobra.Command, resource string, decide decider) *controlCommand {
	c := &controlCommand{cmd: cmd, decide: decide}
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "write nothing, and print the kubectl commands that do the same")
	connect := clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, resource)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		return c.run(cmd.Context(), client, args)
	}
	return c
}

// reportInFlight makes the command wait for the affected nodes to stop draining, and then say what became of each.
func (c *controlCommand) reportInFlight(affected func(v1.Grant) bool) {
	c.affected = affected
	c.cmd.Flags().DurationVar(&c.timeout, "timeout", 15*time.Second, "how long to wait for the scheduler to abort the drains")
}

func (c *controlCommand) run(ctx context.Context, client *kubeclient.Client, args []string) error {
	out := term.On(c.cmd.OutOrStdout())
	var decision control.Decision
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if decision, err = c.decide(ctx, client, args); err != nil {
			return err
		}
		return c.write(ctx, client, out, decision.Writes)
	})
	if err != nil {
		return err
	}
	if c.dryRun {
		// Standard output holds only kubectl commands, so that it can be piped to a shell.
		out = term.On(c.cmd.ErrOrStderr())
	}
	printLines(out, decision.Notes)
	if c.affected != nil && !c.dryRun {
		if decision, err = control.InFlight(ctx, client, c.timeout, c.affected); err != nil {
			return fmt.Errorf("the change was made, but cannot tell which nodes may still reboot: %w", err)
		}
		printLines(out, decision.Notes)
	}
	if decision.NeedsAttention {
		return errNeedsAttention
	}
	return nil
}

func (c *controlCommand) write(ctx context.Context, client *kubeclient.Client, out term.Screen, writes []control.Write) error {
	for _, write := range writes {
		if c.dryRun {
			// Not through Line, which would cut a long list of denied versions short.
			if _, err := fmt.Fprintln(out, c.kubectl(), write.Kubectl()); err != nil {
				return fmt.Errorf("cannot print: %w", err)
			}
			continue
		}
		if err := write.Apply(ctx, client); err != nil {
			return err
		}
		printLines(out, write.Done)
	}
	return nil
}

// kubectl returns the start of a kubectl command for the same cluster. It leaves out flags that hold a secret.
func (c *controlCommand) kubectl() string {
	command := []string{"kubectl"}
	for _, name := range []string{"kubeconfig", "context", "cluster", "server", "user", "as"} {
		if flag := c.cmd.Flag(name); flag.Changed {
			command = append(command, "--"+name, flag.Value.String())
		}
	}
	return shellquote.Join(command...)
}

func printLines(out term.Screen, lines []string) {
	for _, line := range lines {
		out.Line("%s", line)
	}
}

// chosenPolicies reads the policy that the arguments name, or the only one, or all.
func chosenPolicies(ctx context.Context, client *kubeclient.Client, args []string, all bool) ([]v1.UpdatePolicy, error) {
	name := strings.Join(args, "")
	switch {
	case all && len(args) > 0:
		return nil, errors.New("name a policy or give --all, not both")
	case name == "" && len(args) > 0:
		// A script's unset variable must not choose a policy.
		return nil, errors.New("the policy's name is empty: name one, or leave the argument out")
	}
	return control.Policies(ctx, client, name, all)
}

// factsWithNodes reads the facts with the nodes that the arguments name.
func factsWithNodes(ctx context.Context, client *kubeclient.Client, args []string) (control.Facts, error) {
	return control.ReadFacts(ctx, client, func() ([]v1.NodeUpdate, error) { return control.Nodes(ctx, client, args) })
}
