package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit-operator/refit/cmd/refit/internal/export"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/promotion"
	"github.com/refit-operator/refit/internal/text"
)

const maxValidFor = 365 * 24 * time.Hour

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export POLICY",
		Short: "Print which versions a policy has run, for another cluster to follow",
		Long: `Print a PromotionRecord that says which versions a policy has run, and for how long.
Apply it in the next cluster, whose policy names it in spec.version.after.record.
For hosts with the apt or dnf driver, it also prints the patch sets that have run.

The record counts no time after its export, and promotes nothing once it has
expired, so export it regularly. If the policy's status may be out of date, the
command fails and prints nothing.`,
		Example: `  refit export workers --context staging | kubectl --context production apply -f -
  refit export workers --name staging-eu --valid-for 6h > promotion.yaml`,
		Args: arguments(1, 1),
	}
	name := cmd.Flags().String("name", "", "the PromotionRecord's name (default: the policy's)")
	validFor := cmd.Flags().Duration("valid-for", promotion.UsualValidity, "how long the record promotes anything")
	connect := clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, policyNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case args[0] == "":
			return errors.New("the policy's name is empty: name one")
		case cmd.Flags().Changed("name") && len(validation.IsDNS1123Subdomain(*name)) > 0:
			return fmt.Errorf("--name is %.80q: use lower-case letters, digits, dashes and dots, such as staging-eu", *name)
		case *validFor < time.Second || *validFor > maxValidFor:
			return fmt.Errorf("--valid-for is %s: use 1s to %s", *validFor, text.Duration(maxValidFor))
		}
		client, err := connect()
		if err != nil {
			return err
		}
		source, err := export.Read(cmd.Context(), client, args[0])
		if err != nil {
			return err
		}
		documents, warnings, err := source.YAML(cmp.Or(*name, args[0]), *validFor)
		if err != nil {
			return err
		}
		printLines(term.On(cmd.ErrOrStderr()), warnings)
		if _, err := cmd.OutOrStdout().Write(documents); err != nil {
			return fmt.Errorf("cannot print: %w", err)
		}
		return nil
	}
	return cmd
}
