package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/refit-operator/refit/internal/version"
)

// clusterFlags adds kubectl's flags for choosing a cluster, and returns the
// function that applies them.
func clusterFlags(cmd *cobra.Command) func() (*rest.Config, error) {
	files, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	cmd.Flags().StringVar(&files.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file to use")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// Refit's resources are cluster-scoped, and its namespace is found by label.
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	clientcmd.BindOverrideFlags(overrides, cmd.Flags(), names)

	return func() (*rest.Config, error) {
		config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, overrides).ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			return nil, errors.New("no cluster is configured: set KUBECONFIG or pass --kubeconfig")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
		}
		config.UserAgent, config.QPS, config.Burst = "refit/"+version.Version(), 100, 200
		return config, nil
	}
}
