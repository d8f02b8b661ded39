package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	"github.com/refit-operator/refit/cmd/refit/internal/importer/brupop"
	"github.com/refit-operator/refit/cmd/refit/internal/importer/kured"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

type importFunc func(importer.Input) (importer.Result, error)

var importers = map[string]importFunc{"brupop": brupop.Import, "kured": kured.Import}

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import brupop|kured [FILE]",
		Short: "Print an UpdatePolicy that does what brupop or kured does",
		Long: fmt.Sprintf(`Print an UpdatePolicy that does what brupop or kured does. FILE holds Helm values,
a Helm release of Flux, Argo CD or the like, manifests or the output of kubectl get -o yaml.
It may have up to %d MiB, and - is standard input.
With no FILE it reads the running installation. It changes nothing in the cluster.

Standard error lists each setting that has no equivalent, and what will differ.`, maxInputMiB),
		Example: `  refit import kured --values-out values.yaml > policy.yaml
  helm get values brupop --all -o yaml | refit import brupop -`,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return []string{"brupop", "kured"}, cobra.ShellCompDirectiveNoFileComp
		},
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 || importers[strings.ToLower(args[0])] == nil {
				return errors.New(`name brupop or kured, and at most one file, as in "refit import kured values.yaml"`)
			}
			return nil
		},
	}
	connect := clusterFlags(cmd)
	cmd.Flag("namespace").Usage = "where the running installation is (default: any namespace)"
	name := cmd.Flags().String("name", "", "the policy's name (default: the tool's)")
	valuesPath := cmd.Flags().String("values-out", "", "write Refit's installation values to this `file`; one with other content is not overwritten")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		tool, source := strings.ToLower(args[0]), "the cluster"
		if *name = cmp.Or(*name, tool); len(validation.IsDNS1123Subdomain(*name)) > 0 {
			return fmt.Errorf("--name is %q: use lower-case letters, digits, dashes and dots", *name)
		}
		var in importer.Input
		if len(args) == 1 {
			in, err = readWorkloads(cmd.Context(), connect, cmd.Flag("namespace").Value.String())
		} else {
			source = inputName(args[1])
			in, err = readSettings(cmd, args[1])
		}
		if err != nil {
			return err
		}
		result, err := importers[tool](in)
		if errors.Is(err, importer.ErrForeign) {
			return fmt.Errorf("%s holds no settings of %s: give a file with its Helm values, its Helm release or its built manifests", source, tool)
		} else if err != nil {
			return fmt.Errorf("cannot import %s from %s: %w", tool, source, err)
		}
		return printImport(cmd, result, *name, *valuesPath)
	}
	return cmd
}

func readSettings(cmd *cobra.Command, path string) (importer.Input, error) {
	data, err := readInput(cmd, path)
	if err != nil {
		return importer.Input{}, err
	}
	in, err := importer.Read(data, time.Now())
	if err != nil {
		return in, fmt.Errorf("cannot read %s: %w", inputName(path), err)
	}
	return in, nil
}

func readWorkloads(ctx context.Context, connect connector, namespace string) (importer.Input, error) {
	client, err := connect()
	if err != nil {
		return importer.Input{}, err
	}
	daemonSets, err := client.Kube.AppsV1().DaemonSets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return importer.Input{}, err
	}
	deployments, err := client.Kube.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return importer.Input{}, err
	}
	return importer.Input{Now: time.Now(), DaemonSets: daemonSets.Items, Deployments: deployments.Items}, nil
}

// printImport prints the policy and the notes, and writes the values. It prints nothing if Refit would
// reject either.
func printImport(cmd *cobra.Command, result importer.Result, name, valuesPath string) error {
	if _, err := policy.Read(result.Policy); err != nil {
		return fmt.Errorf("the settings do not convert to a valid policy: %w", err)
	}
	policy, policyErr := yaml.Marshal(v1.UpdatePolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.SchemeGroupVersion.String(), Kind: policyKind},
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: result.Policy,
	})
	values, valuesErr := yaml.Marshal(result.Values)
	if err := errors.Join(policyErr, valuesErr); err != nil {
		return fmt.Errorf("the settings cannot be written as YAML: %w", err)
	}
	if valuesPath == "" {
		result.Note(importer.ToDo, "values", "Placement, resources, the driver, notifications and logging are not part of a policy. --values-out FILE writes them")
	} else if err := writeValues(valuesPath, values); err != nil {
		return fmt.Errorf("cannot write the values: %w", err)
	}
	printNotes(term.On(cmd.ErrOrStderr()), result.Notes)
	_, err := cmd.OutOrStdout().Write(policy)
	return err
}

// writeValues refuses to overwrite a file with other content, which might be the input of the import.
func writeValues(path string, values []byte) error {
	if path == "-" {
		return errors.New("standard output is for the policy: name a file")
	}
	if _, err := render(values); err != nil {
		return err
	}
	if old, _ := os.ReadFile(path); len(old) > 0 && !bytes.Equal(old, values) {
		return fmt.Errorf("%s exists with other content: remove it, or name another file", path)
	}
	// A sentinel or reboot command may hold a token.
	return os.WriteFile(path, values, 0o600)
}

func printNotes(out term.Screen, notes []importer.Note) {
	for _, kind := range importer.NoteKinds {
		if slices.ContainsFunc(notes, func(n importer.Note) bool { return n.Kind == kind }) {
			out.Line("%s:", kind)
		}
		for _, note := range notes {
			if note.Kind == kind {
				_, _ = fmt.Fprint(out, out.Paragraph("  - ", note.Subject+": "+note.Text))
			}
		}
	}
}
