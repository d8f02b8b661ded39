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
type decider func(ctx context.Context, client *kubeclient.Client, args []string, r control.Request) (control.Decision, error)

// controlCommand is what the commands that control a rollout share: pause, resume, approve, rollback,
// expedite, hold, release, retry and reboot.
type controlCommand struct {
	cmd     *cobra.Command
	decide  decider
	request control.Request
	// checks read flags, before any request to the cluster.
	checks []func() error
	// decision is the one that was carried out. follow, if set, reports on what it leads to.
	decision control.Decision
	follow   func(ctx context.Context, client *kubeclient.Client, report func(control.Decision)) error
}

// runDecision makes cmd apply what decide returns, and adds --dry-run. The shell completes arguments
// as names of resource.
func runDecision(cmd *cobra.Command, resource string, decide decider) *controlCommand {
	c := &controlCommand{cmd: cmd, decide: decide}
	cmd.Flags().BoolVar(&c.request.DryRun, "dry-run", false, "write nothing, and print the kubectl commands that do the same")
	connect := clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, resource)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, check := range c.checks {
			if err := check(); err != nil {
				return err
			}
		}
		client, err := connect()
		if err != nil {
			return err
		}
		return c.run(cmd.Context(), client, args)
	}
	return c
}

// textFlag adds a flag, and has read take its value if it is given.
func (c *controlCommand) textFlag(name, shorthand, usage string, read func(typed string) error) {
	typed := c.cmd.Flags().StringP(name, shorthand, "", usage)
	_ = c.cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	c.checks = append(c.checks, func() error {
		if !c.cmd.Flags().Changed(name) {
			return nil
		}
		return read(*typed)
	})
}

func (c *controlCommand) takeReason() {
	c.textFlag("reason", "", "why, in a line of `text` that others see in the status and in events", func(typed string) error {
		c.request.Reason = typed
		return control.CheckReason(typed)
	})
}

func (c *controlCommand) takeFor(most time.Duration) {
	c.textFlag("for", "", "end by itself after this `duration`, such as 90m or 6h", func(typed string) (err error) {
		c.request.For, err = control.ParseFor(typed, most)
		return err
	})
}

// reportInFlight makes the command wait for the affected nodes to stop draining, and then say what became of each.
func (c *controlCommand) reportInFlight(affected func(v1.Grant) bool) {
	timeout := c.cmd.Flags().Duration("timeout", 15*time.Second, "how long to wait for the scheduler to abort the drains")
	c.follow = func(ctx context.Context, client *kubeclient.Client, report func(control.Decision)) error {
		decision, err := control.InFlight(ctx, client, *timeout, affected)
		if err != nil {
			return fmt.Errorf("the change was made, but cannot tell which nodes may still reboot: %w", err)
		}
		report(decision)
		return nil
	}
}

// awaitStatus makes the command return once the policy's status shows what it did.
func (c *controlCommand) awaitStatus() {
	const within = 3 * time.Second
	c.follow = func(ctx context.Context, client *kubeclient.Client, report func(control.Decision)) error {
		report(control.AwaitStatus(ctx, client, c.decision.Writes, within))
		return nil
	}
}

func (c *controlCommand) run(ctx context.Context, client *kubeclient.Client, args []string) error {
	stdout, stderr := term.On(c.cmd.OutOrStdout()), term.On(c.cmd.ErrOrStderr())
	prose := stdout
	if c.request.DryRun {
		// Standard output holds only kubectl commands, so that it can be piped to a shell.
		prose = stderr
	}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if c.decision, err = c.decide(ctx, client, args, c.request); err != nil {
			return err
		}
		printLines(stderr, c.decision.Warnings)
		printLines(prose, c.decision.Preview)
		return c.write(ctx, client, stdout, c.decision.Writes)
	})
	if err != nil {
		return err
	}
	needsAttention := false
	report := func(d control.Decision) {
		printLines(prose, d.Notes)
		needsAttention = needsAttention || d.NeedsAttention
	}
	if report(c.decision); c.follow != nil && !c.request.DryRun {
		if err := c.follow(ctx, client, report); err != nil {
			return err
		}
	}
	if needsAttention {
		return errNeedsAttention
	}
	return nil
}

func (c *controlCommand) write(ctx context.Context, client *kubeclient.Client, out term.Screen, writes []control.Write) error {
	for _, write := range writes {
		if c.request.DryRun {
			// Not through Line, which would cut a long list of denied versions short.
			if _, err := fmt.Fprintln(out, kubectlFor(c.cmd), write.Kubectl()); err != nil {
				return fmt.Errorf("cannot print: %w", err)
			}
			continue
		}
		if err := write.Apply(ctx, client); err != nil && write.Optional {
			term.On(c.cmd.ErrOrStderr()).Line("Warning: the override is in force, but the spec does not show it: %v", err)
		} else if err != nil {
			return err
		}
		printLines(out, write.Done)
	}
	return nil
}

// kubectlFor returns the start of a kubectl command for the same cluster. It leaves out flags that hold a secret.
func kubectlFor(cmd *cobra.Command) string {
	command := []string{"kubectl"}
	for _, name := range []string{"kubeconfig", "context", "cluster", "server", "user", "as"} {
		if flag := cmd.Flag(name); flag.Changed {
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

// factsWithPolicies reads the facts, and the policies that chosenPolicies gives.
func factsWithPolicies(ctx context.Context, client *kubeclient.Client, args []string, all bool) (control.Facts, []v1.UpdatePolicy, error) {
	facts, err := control.ReadFacts(ctx, client, nil)
	if err != nil {
		return facts, nil, err
	}
	policies, err := chosenPolicies(ctx, client, args, all)
	return facts, policies, err
}

// factsWithFleet reads the facts with all nodes, and the one policy that the arguments choose.
func factsWithFleet(ctx context.Context, client *kubeclient.Client, args []string) (control.Facts, *v1.UpdatePolicy, error) {
	policies, err := chosenPolicies(ctx, client, args, false)
	if err != nil {
		return control.Facts{}, nil, err
	}
	facts, err := control.ReadFacts(ctx, client, func() ([]v1.NodeUpdate, error) { return client.NodeUpdates(ctx) })
	return facts, &policies[0], err
}
