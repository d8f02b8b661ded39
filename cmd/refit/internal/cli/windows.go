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

	"github.com/refit-operator/refit/internal/policy/schedule"
	"github.com/refit-operator/refit/internal/text"
)

const maxOpenings = 10000

type windowsOptions struct {
	policyFile
	from, output string
	count        int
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
	o.addFlags(cmd)
	flags := cmd.Flags()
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
	_, rules, err := o.read(cmd)
	if err != nil {
		return err
	}

	openings := rules.Schedule.Next(from, o.count)
	if len(openings) == 0 && rules.Schedule.At(from).Open {
		_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "The policy is open at all times.")
	} else if rules.Schedule.RunsToEnd() {
		_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "The policy has runToEnd: a rollout goes on past these ends, until no node is waiting or a freeze begins.")
	}
	text := openingsTable(openings, rules.Schedule.Zone())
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
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "OPENS\tCLOSES\tLENGTH")
	for _, o := range openings {
		length := "-"
		if !o.Start.IsZero() && !o.End.IsZero() {
			length = text.Duration(o.End.Sub(o.Start))
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", local(o.Start), local(o.End), length)
	}
	_ = table.Flush()
	return out.String()
}
