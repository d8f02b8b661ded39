package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/uninstall"
)

func uninstallCommand() *cobra.Command {
	var opts uninstall.Options
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove Refit, and leave the Nodes as they were",
		Long: `Pause every policy, wait for the nodes that are being updated, delete Refit's
workloads, roles and namespace, and remove its cordons, taints, labels and
annotations from the Nodes. Each change is printed. It is safe to run again, and
cleans the Nodes even if Refit is already gone.

Policies, UpdateBudgets, PromotionRecords, UpdateCatalogs, the NodeHistory and the
CRDs stay, unless --delete-policies is given. Overrides, such as a rollback, are
deleted, and so are patch sets and MaintenanceRequests. Of a Helm release only the
workloads are deleted; "helm uninstall" does the rest.

It refuses while a MaintenanceRequest has a node. It deletes the hooks' Jobs and
the placeholder pods, puts surged pods back into their ReplicaSets, and names each
closing hook that will not run. Silences lapse by themselves.`,
		Example: `  refit uninstall
  refit uninstall --delete-policies --timeout 1h`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().DurationVar(&opts.Timeout, "timeout", 30*time.Minute, "how long to wait for the nodes that are being updated")
	cmd.Flags().BoolVar(&opts.Force, "force", false, "do not wait for the nodes that are being updated, though one may be about to reboot")
	cmd.Flags().BoolVar(&opts.DeletePolicies, "delete-policies", false, "also delete the CRDs, and with them every UpdatePolicy, UpdateBudget, PromotionRecord, UpdateCatalog and NodeHistory")
	cmd.Flags().BoolVar(&opts.UncordonBorrowed, "uncordon-borrowed", false, "also uncordon the nodes that a MaintenanceRequest has, though someone may be working on them")
	connect := clusterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("namespace") {
			return errors.New("uninstall removes Refit from the whole cluster: leave out --namespace")
		}
		client, err := connect()
		if err != nil {
			return err
		}
		opts.Done, opts.Progress = cmd.OutOrStdout(), cmd.ErrOrStderr()
		return uninstall.Run(cmd.Context(), client, opts)
	}
	return cmd
}
