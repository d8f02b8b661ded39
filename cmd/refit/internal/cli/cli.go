// Package cli defines the commands of refit, one to a file: their flags, help and output. It reads and
// writes only the files that the user names, and leaves changes to the cluster to the packages control,
// maintain and uninstall.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/internal/version"
)

// exitCode is an error that sets the exit code and prints nothing further.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// errNeedsAttention is returned by a command that did its work, and has printed a problem that it
// found in the cluster.
const errNeedsAttention = exitCode(2)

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
	addGroup(root, "Inspect:", planCommand(), statusCommand(), watchCommand(), dashboardCommand(), whyCommand(), patchesCommand(), complianceCommand(), windowsCommand())
	addGroup(root, "Control a rollout:", pauseCommand(), resumeCommand(), approveCommand(), rollbackCommand(), expediteCommand(), holdCommand(), releaseCommand(), retryCommand(), rebootCommand())
	addGroup(root, "Work with other tools and clusters:", maintainCommand(), exportCommand())
	addGroup(root, "History and events:", historyCommand(), reportCommand(), tailCommand(), natsCommand())
	addGroup(root, "Installation:", doctorCommand(), importCommand(), manifestsCommand(), uninstallCommand(), versionCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Without this, client-go would print log lines beside the one-line error.
	klog.SetLogger(klog.Logger{})
	err := root.ExecuteContext(ctx)
	if code, silent := errors.AsType[exitCode](err); silent || err == nil {
		return int(code)
	}
	_, _ = fmt.Fprintln(stderr, "refit:", oneLine(kubeclient.Explain(err).Error()))
	return 1
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// oneLine joins a message into one line, and drops control characters that quoted input may have brought in.
func oneLine(message string) string {
	words := strings.FieldsFunc(message, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return strings.Join(words, " ")
}
