package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/internal/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "refit %s %s/%s\n", version.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
