package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/schedule"
)

const maxOpenings = 10000

type windowsOptions struct {
	// A list, so that a second -f is refused and does not silently replace the first.
	paths              []string
	name, from, output string
	count              int
}

func windowsCommand() *cobra.Command {
	var o windowsOptions
	cmd := &cobra.Command{
		Use:   "windows -f POLICY",
		Short: "Print the next times at which a policy allows updates",
		Long: `Print the next times at which a policy allows updates, the present one included.
Windows that touch are joined, and freezes are cut out. It needs no cluster.`,
		Example: `  refit windows -f policy.yaml --from 2027-03-27T00:00:00Z -n 3
  kubectl get updatepolicy workers -o yaml | refit windows -f - -o json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: name the policy's file with -f", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.paths, "filename", "f", nil, fmt.Sprintf("YAML or JSON `file` with an UpdatePolicy, at most %d MiB; - is standard input", maxInputMiB))
	flags.StringVar(&o.name, "name", "", "which policy, if the file has several")
	flags.StringVar(&o.from, "from", "", "`time` to start at, such as 2027-03-27T00:00:00Z (default now)")
	flags.IntVarP(&o.count, "count", "n", 5, fmt.Sprintf("how many openings to print, at most %d", maxOpenings))
	flags.StringVarP(&o.output, "output", "o", "table", "`format`: table, in the policy's zone, or json, in UTC")
	return cmd
}

func (o windowsOptions) run(cmd *cobra.Command) (err error) {
	from, format := time.Now(), strings.ToLower(o.output)
	switch {
	case len(o.paths) != 1:
		return errors.New("give -f once, with the policy's file or - for standard input")
	case o.count < 1 || o.count > maxOpenings:
		return fmt.Errorf("-n is %d: use 1 to %d", o.count, maxOpenings)
	case format != "table" && format != "json":
		return fmt.Errorf("-o is %q: use table or json", o.output)
	case cmd.Flags().Changed("from"):
		if from, err = schedule.ParseInstant(o.from); err != nil {
			return fmt.Errorf("--from %w", err)
		}
	}
	data, err := readInput(cmd, o.paths[0])
	if err != nil {
		return fmt.Errorf("cannot read the policy: %w", err)
	}
	var settings policy.Rules
	spec, err := findPolicy(data, o.name)
	if err == nil {
		settings, err = policy.Read(spec)
	}
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", inputName(o.paths[0]), err)
	}

	openings := settings.Schedule.Next(from, o.count)
	if len(openings) == 0 && settings.Schedule.At(from).Open {
		_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "The policy is open at all times.")
	} else if settings.Schedule.RunsToEnd() {
		_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "The policy has runToEnd: a rollout goes on past these ends, until no node is waiting or a freeze begins.")
	}
	text := openingsTable(openings, settings.Schedule.Zone())
	if format == "json" {
		text, err = openingsJSON(openings)
	}
	if err == nil {
		_, err = fmt.Fprint(cmd.OutOrStdout(), text)
	}
	if err != nil {
		return fmt.Errorf("cannot print the windows: %w", err)
	}
	return nil
}

// openingsJSON gives null for a missing bound.
func openingsJSON(openings []schedule.Opening) (string, error) {
	type row struct {
		Start metav1.Time `json:"start"`
		End   metav1.Time `json:"end"`
	}
	rows := make([]row, len(openings))
	for i, o := range openings {
		rows[i] = row{metav1.NewTime(o.Start), metav1.NewTime(o.End)}
	}
	text, err := json.MarshalIndent(rows, "", "  ")
	return string(text) + "\n", err
}

func openingsTable(openings []schedule.Opening, zone *time.Location) string {
	if len(openings) == 0 {
		return ""
	}
	local := func(t time.Time) string {
		switch {
		case t.IsZero():
			return "-"
		case t.Second() != 0:
			return t.In(zone).Format("Mon 2006-01-02 15:04:05 MST")
		}
		return t.In(zone).Format("Mon 2006-01-02 15:04 MST")
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "OPENS\tCLOSES\tLENGTH")
	for _, o := range openings {
		length := "-"
		if !o.Start.IsZero() && !o.End.IsZero() {
			length = strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(o.End.Sub(o.Start).String())
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", local(o.Start), local(o.End), length)
	}
	_ = table.Flush()
	return text.String()
}
