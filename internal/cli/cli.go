// Package cli holds the commands of refit, one to a file. A command writes data
// to its standard output and returns its error.
package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/internal/version"
)

// Run executes a command line and returns the exit status. Under the name
// kubectl-refit, the program is a kubectl plugin.
func Run(ctx context.Context, program string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "refit",
		Short:         "Refit updates the operating system of Kubernetes nodes in place",
		Version:       version.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl refit"}
	}
	root.AddCommand(manifestsCommand(), uninstallCommand(), versionCommand(), windowsCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		_, _ = fmt.Fprintln(stderr, "refit:", oneLine(err.Error()))
		return 1
	}
	return 0
}

// oneLine also keeps control characters in quoted input away from the terminal.
func oneLine(message string) string {
	words := strings.FieldsFunc(message, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return strings.Join(words, " ")
}
