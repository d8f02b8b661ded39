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

// decider reads what a steering command needs, and says what to write.
type decider func(ctx context.Context, client *kubeclient.Client, args []string) (control.Decision, error)

// controlCommand is the part that all steering commands share.
type controlCommand struct {
	cmd    *cobra.Command
	decide decider
	dryRun bool
	// affected, if set, picks the grants to report on after the writes.
	affected func(v1.Grant) bool
	timeout  time.Duration
}

// runDecision makes a command carry out a decision. Its arguments are names of the resource.
func runDecision(cmd *cobra.Command, resource string, decide decider) *controlCommand {
	s := &controlCommand{cmd: cmd, decide: decide}
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "write nothing, and print the kubectl commands that do the same")
	connect := clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, resource)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		return s.run(cmd.Context(), client, args)
	}
	return s
}

func (s *controlCommand) reportInFlight(affected func(v1.Grant) bool) {
	s.affected = affected
	s.cmd.Flags().DurationVar(&s.timeout, "timeout", 15*time.Second, "how long to wait for the scheduler to end the drains")
}

func (s *controlCommand) run(ctx context.Context, client *kubeclient.Client, args []string) error {
	out := term.On(s.cmd.OutOrStdout())
	var decision control.Decision
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if decision, err = s.decide(ctx, client, args); err != nil {
			return err
		}
		return s.write(ctx, client, out, decision.Writes)
	})
	if err != nil {
		return err
	}
	if s.dryRun {
		// Standard output is then for a shell.
		out = term.On(s.cmd.ErrOrStderr())
	}
	printLines(out, decision.Notes)
	if s.affected != nil && !s.dryRun {
		if decision, err = control.InFlight(ctx, client, s.timeout, s.affected); err != nil {
			return fmt.Errorf("that is in force, but the nodes past their commit are unknown: %w", err)
		}
		printLines(out, decision.Notes)
	}
	if decision.NeedsAttention {
		return errNeedsAttention
	}
	return nil
}

func (s *controlCommand) write(ctx context.Context, client *kubeclient.Client, out term.Screen, writes []control.Write) error {
	for _, write := range writes {
		if s.dryRun {
			// Not through Line, which would cut a long list of denied versions short.
			if _, err := fmt.Fprintln(out, s.kubectl(), write.Kubectl()); err != nil {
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

// kubectl repeats the flags that chose the cluster, but none that holds a secret.
func (s *controlCommand) kubectl() string {
	command := []string{"kubectl"}
	for _, name := range []string{"kubeconfig", "context", "cluster", "server", "user", "as"} {
		if flag := s.cmd.Flag(name); flag.Changed {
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
