package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/refit-operator/refit/cmd/refit/internal/dashboard"
	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

func dashboardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve a live page of the fleet, its rollouts and its compliance",
		Long: `Serve a live page on this machine, with your own kubeconfig, and print its address.
It shows the fleet by zone and pool, each rollout, compliance, and for any node what
"refit why" and "refit history" say. Ctrl-C ends it.

The page changes nothing: it shows the command for each action. It listens only on
loopback and has no login, so other users of this machine can read it.`,
		Example: `  refit dashboard
  refit dashboard --context production --listen 127.0.0.1:0`,
		Args: arguments(0, 0),
	}
	address := cmd.Flags().String("listen", "127.0.0.1:7338", "loopback `address` to serve on; port 0 picks a free one")
	connect := clusterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := dashboard.Listen(*address)
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		cluster, err := pinCluster(cmd)
		if err != nil {
			return err
		}
		mirror, err := status.NewMirror(cmd.Context(), connect)
		if cmd.Context().Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		term.On(cmd.OutOrStdout()).Line("http://%s/", listener.Addr())
		term.On(cmd.ErrOrStderr()).Line("Open that address in a browser. Ctrl-C ends the dashboard.")
		return dashboard.Serve(cmd.Context(), listener, dashboard.Handler(cluster, mirror.Read, dashboard.HistoryFrom(connect)))
	}
	return cmd
}

// pinCluster sets --context to the current one. The page may be open for hours, and neither it nor the
// commands that it shows may move to another cluster with "kubectl config use-context".
func pinCluster(cmd *cobra.Command) (cluster dashboard.Cluster, _ error) {
	value := func(flag string) string { return cmd.Flag(flag).Value.String() }
	files := clientcmd.NewDefaultClientConfigLoadingRules()
	files.ExplicitPath = value(clientcmd.RecommendedConfigPathFlag)
	config, err := files.Load()
	if err != nil {
		return cluster, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	context := cmp.Or(value(clientcmd.FlagContext), config.CurrentContext)
	cluster.Name = cmp.Or(value(clientcmd.FlagAPIServer), value(clientcmd.FlagClusterName), context)
	cluster.Namespace = value("namespace")
	if err := cmd.Flags().Set(clientcmd.FlagContext, context); err != nil {
		return cluster, err
	}
	// The terminal that a command is pasted into may have another directory, and another KUBECONFIG with the same context names.
	if paths := files.GetLoadingPrecedence(); len(paths) == 1 && paths[0] != clientcmd.RecommendedHomeFile {
		path, err := filepath.Abs(paths[0])
		if err != nil {
			return cluster, fmt.Errorf("cannot find the kubeconfig: %w", err)
		}
		cluster.Flags = []string{"--" + clientcmd.RecommendedConfigPathFlag, path}
	}
	// Flags that hold credentials are left out.
	for _, flag := range []string{clientcmd.FlagContext, clientcmd.FlagClusterName, clientcmd.FlagAPIServer, clientcmd.FlagAuthInfoName, clientcmd.FlagImpersonate} {
		if value(flag) != "" {
			cluster.Flags = append(cluster.Flags, "--"+flag, value(flag))
		}
	}
	return cluster, nil
}
