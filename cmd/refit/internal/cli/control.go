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

// steering is the part that all steering commands share.
type steering struct {
	cmd    *cobra.Command
	decide decider
	dryRun bool
	// concerned, if set, picks the grants to report on after the writes.
	concerned func(v1.Grant) bool
	patience  time.Duration
}

// steerWith makes a command carry out a decision. Its arguments are names of the resource.
func steerWith(cmd *cobra.Command, resource string, decide decider) *steering {
	s := &steering{cmd: cmd, decide: decide}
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

func (s *steering) reportInFlight(concerned func(v1.Grant) bool) {
	s.concerned = concerned
	s.cmd.Flags().DurationVar(&s.patience, "timeout", 15*time.Second, "how long to wait for the scheduler to end the drains")
}

func (s *steering) run(ctx context.Context, client *kubeclient.Client, args []string) error {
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
	if s.concerned != nil && !s.dryRun {
		if decision, err = control.InFlight(ctx, client, s.patience, s.concerned); err != nil {
			return fmt.Errorf("that is in force, but the nodes past their commit are unknown: %w", err)
		}
		printLines(out, decision.Notes)
	}
	if decision.Stuck {
		return errNeedsAttention
	}
	return nil
}

func (s *steering) write(ctx context.Context, client *kubeclient.Client, out term.Screen, writes []control.Write) error {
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
func (s *steering) kubectl() string {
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

// steeredPolicies reads the policy that the arguments name, or the only one, or all.
func steeredPolicies(ctx context.Context, client *kubeclient.Client, args []string, all bool) ([]v1.UpdatePolicy, error) {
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

// steeredNodes reads the facts with the nodes that the arguments name.
func steeredNodes(ctx context.Context, client *kubeclient.Client, args []string) (control.Facts, error) {
	return control.ReadFacts(ctx, client, func() ([]v1.NodeUpdate, error) { return control.Nodes(ctx, client, args) })
}
