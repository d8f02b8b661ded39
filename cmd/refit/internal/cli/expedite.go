package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/control"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/preview"
)

// readForEstimateWithin keeps a slow list of pods from delaying an urgent update.
const readForEstimateWithin = 20 * time.Second

func expediteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "expedite [POLICY] (--for DURATION --reason TEXT | --cancel)",
		Short: "Update now, past windows, freezes and the minimum age",
		Long: `Let a policy pass over its windows, its freezes and its minimum age for a time, of at
most 168h. The canary, the budget, gates and PodDisruptionBudgets still apply, and so
do a pause, a halt, a rollback and holds.

The command first prints what will happen, and does not ask before it goes on. To
only see that, add --dry-run. The exit code is 2 if the policy is expedited, but a
pause, a halt or a suspicion keeps every node from starting.`,
		Example: `  refit expedite workers --for 6h --reason "CVE-2027-0001" --dry-run
  refit expedite workers --for 6h --reason "CVE-2027-0001"
  refit expedite workers --cancel`,
		Args: arguments(0, 1),
	}
	cancel := cmd.Flags().Bool("cancel", false, "end the policy's expedites")
	c := runDecision(cmd, policyNames, func(ctx context.Context, client *kubeclient.Client, args []string, r control.Request) (control.Decision, error) {
		facts, policy, err := factsWithFleet(ctx, client, args)
		if err != nil {
			return control.Decision{}, err
		}
		if *cancel {
			return control.CancelExpedite(facts, policy, r)
		}
		return control.Expedite(facts, policy, r, func(target string) (preview.Report, error) {
			ctx, stop := context.WithTimeout(ctx, readForEstimateWithin)
			defer stop()
			cluster, err := preview.Read(ctx, client, preview.Supposed{})
			if err != nil {
				return preview.Report{}, err
			}
			return preview.Make(cluster, policy, preview.Options{From: facts.Now, Target: target, ExpediteFor: r.For})
		})
	})
	c.takeReason()
	c.takeFor(control.MaxExpedite)
	cmd.MarkFlagsMutuallyExclusive("cancel", "for")
	c.checks = append(c.checks, func() error {
		if !*cancel && (c.request.For == 0 || c.request.Reason == "") {
			return errors.New(`an expedite needs both --for and --reason, as in: --for 6h --reason "CVE-2027-0001"`)
		}
		return nil
	})
	return cmd
}
