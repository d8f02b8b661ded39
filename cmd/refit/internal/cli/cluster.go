package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// connector returns a client for the cluster that the flags choose.
type connector func() (*kubeclient.Client, error)

// clusterFlags adds kubectl's flags for choosing a cluster.
func clusterFlags(cmd *cobra.Command) connector {
	files, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	cmd.Flags().StringVar(&files.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file to use")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// The namespace of the kubeconfig's context is seldom Refit's.
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	namespace := cmd.Flags().StringP("namespace", "n", "", "Refit's namespace (default: found by its labels)")
	kubectl := pflag.NewFlagSet("", pflag.ContinueOnError)
	clientcmd.BindOverrideFlags(overrides, kubectl, names)
	// All but --context are hidden, since they would bury a command's own flags in its help.
	kubectl.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != clientcmd.FlagContext })
	cmd.Flags().AddFlagSet(kubectl)

	return func() (*kubeclient.Client, error) {
		config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, overrides).ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			return nil, errors.New("no cluster is configured: set KUBECONFIG or pass --kubeconfig")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
		}
		config.UserAgent, config.QPS, config.Burst = "refit/"+version.Version(), 100, 200
		return kubeclient.New(config, *namespace)
	}
}

// namedOrAllPolicies returns at least one policy.
func namedOrAllPolicies(ctx context.Context, client *kubeclient.Client, name string) (policies []*v1.UpdatePolicy, _ error) {
	if name == "" {
		all, err := client.Policies(ctx)
		for i := range all {
			policies = append(policies, &all[i])
		}
		if err != nil || len(policies) > 0 {
			return policies, err
		}
	}
	policy, err := client.Policy(ctx, name)
	return []*v1.UpdatePolicy{policy}, err
}
