package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/manifest"
	"github.com/refit-operator/refit/deploy"
)

func manifestsCommand() *cobra.Command {
	// A list, so that a second -f is refused and does not silently replace the first.
	var paths []string
	cmd := &cobra.Command{
		Use:   "manifests [-f VALUES]",
		Short: "Print the whole installation as YAML",
		Long: `Print the whole installation as YAML: the Namespace, the CRDs, then the rest.
It needs no cluster and no values. deploy/values-schema.yml describes the values.`,
		Example: `  refit manifests -f values.yml | kubectl apply -f -
  echo 'image: registry.example.com/refit:v1.0.0' | refit manifests -f -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: name a file of values with -f", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			manifests, err := renderManifests(cmd, paths)
			if err != nil {
				return err
			}
			if _, err := cmd.OutOrStdout().Write(manifests); err != nil {
				return fmt.Errorf("cannot print the manifests: %w", err)
			}
			return nil
		},
	}
	cmd.Flags().StringArrayVarP(&paths, "values", "f", nil,
		fmt.Sprintf("plain YAML `file` of values, at most %d MiB; - is standard input", maxInputMiB))
	return cmd
}

func renderManifests(cmd *cobra.Command, paths []string) ([]byte, error) {
	if len(paths) == 0 {
		return render(nil)
	}
	if len(paths) > 1 {
		return nil, errors.New("-f can be given only once: put all values in one file")
	}
	values, err := readInput(cmd, paths[0])
	if err != nil {
		return nil, fmt.Errorf("cannot read values: %w", err)
	}
	manifests, err := render(values)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", inputName(paths[0]), err)
	}
	return manifests, nil
}

// maxValues limits the keys and values in a values file. Even dozens of pools need only a fraction of it.
const maxValues = 5000

// render returns the manifests. It refuses values so large that ytt would take long over them.
func render(values []byte) ([]byte, error) {
	if err := manifest.CheckSize(values, maxValues); err != nil {
		return nil, fmt.Errorf("cannot read the values: %w", err)
	}
	return deploy.Render(values)
}
