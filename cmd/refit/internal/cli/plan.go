package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit-operator/refit/cmd/refit/internal/preview"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy/schedule"
	"github.com/refit-operator/refit/internal/text"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxNodeTime = 24 * time.Hour

type planOptions struct {
	policyFile
	from, target string
	nodeTime     time.Duration
	output       *output
	connect      connector
}

func planCommand() *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan [POLICY | -f FILE]",
		Short: "Preview a rollout, and change nothing",
		Long: `Preview a rollout with the scheduler's own planner: which nodes are updated
together, which will not drain, which pods fit on no other node, which single
replicas will be interrupted, and how long it takes. For hosts with the apt or dnf
driver, it lists the packages and CVEs of the patch set, and says if that cannot be
rolled back. It only reads, and with -f it works before Refit is installed. The
exit code is 2 if some node will not be updated.

Without a name it previews all policies together, or all in the file. It follows
UpdateBudgets, MaintenanceRequests and version.after. The file may also hold
UpdateBudgets, and the output of "refit export".`,
		Example: `  refit plan
  refit plan -f policy.yaml --target 1.31.0
  refit plan workers --from 2027-03-27T00:00:00Z -o markdown > ticket.md`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, strings.Join(args, "")) },
	}
	o.connect, o.output = clusterFlags(cmd), outputFlag(cmd, "markdown", "md")
	cmd.ValidArgsFunction = complete(o.connect, policyNames)
	o.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.from, "from", "", "`time` to start at, such as 2027-03-27T00:00:00Z (default now)")
	flags.StringVar(&o.target, "target", "", "suppose that hosts are offered this `version`")
	flags.DurationVar(&o.nodeTime, "node-time", 0, "how long one node is out of service (default: as in past updates, or "+text.Duration(preview.DefaultNodeTime)+")")
	return cmd
}

func (o *planOptions) run(cmd *cobra.Command, live string) error {
	assumed, err := o.assumptions(cmd)
	if err != nil {
		return err
	}
	supposed, policies, err := o.readFile(cmd, live)
	if err != nil {
		return err
	}
	client, err := o.connect()
	if err != nil {
		return err
	}
	if len(policies) == 0 {
		if policies, err = namedOrAllPolicies(cmd.Context(), client, live); err != nil {
			return err
		}
	}
	cluster, err := preview.Read(cmd.Context(), client, supposed)
	if err != nil {
		return err
	}
	if len(policies) > 1 {
		return o.print(cmd, preview.MakeTogether(cluster, policies, assumed))
	}
	report, err := preview.Make(cluster, policies[0], assumed)
	if err != nil {
		return err
	}
	return o.print(cmd, report)
}

// plan is the preview of one policy, or of several.
type plan interface {
	Text(term.Screen) string
	Markdown() string
	Complete() bool
}

func (o *planOptions) print(cmd *cobra.Command, p plan) error {
	text := p.Markdown
	if o.output.format == formatText {
		text = func() string { return p.Text(term.On(cmd.OutOrStdout())) }
	}
	if err := printAs(o.output, cmd.OutOrStdout(), p, text); err != nil || p.Complete() {
		return err
	}
	return errNeedsAttention
}

func (o *planOptions) assumptions(cmd *cobra.Command) (assumed preview.Options, err error) {
	assumed = preview.Options{From: time.Now(), NodeTime: o.nodeTime}
	if cmd.Flags().Changed("node-time") && (o.nodeTime < time.Second || o.nodeTime > maxNodeTime) {
		return assumed, fmt.Errorf("--node-time is %s: use 1s to %s", text.Duration(o.nodeTime), text.Duration(maxNodeTime))
	}
	if cmd.Flags().Changed("from") {
		if assumed.From, err = schedule.ParseInstant(o.from); err != nil {
			return assumed, fmt.Errorf("--from %w", err)
		}
	}
	if cmd.Flags().Changed("target") {
		var ok bool
		if assumed.Target, ok = version.Normalize(o.target); !ok {
			return assumed, fmt.Errorf("--target is %.80q: use one whole version, such as 1.31.0", o.target)
		}
	}
	return assumed, nil
}

// readFile returns nothing without -f.
func (o *planOptions) readFile(cmd *cobra.Command, live string) (supposed preview.Supposed, chosen []*v1.UpdatePolicy, _ error) {
	onePolicy := errors.New("give one policy: a live one by its name, or a file with -f")
	switch {
	case len(o.paths) == 0 && o.name != "":
		return supposed, nil, errors.New("--name chooses among the policies of a file: add -f, or give a live policy's name as the argument")
	case len(o.paths) == 0:
		return supposed, nil, nil
	case len(o.paths) > 1:
		return supposed, nil, onePolicy
	}
	data, err := readInput(cmd, o.paths[0])
	if err != nil {
		return supposed, nil, fmt.Errorf("cannot read the policy: %w", err)
	}
	if live != "" && holdsPolicy(data) {
		return supposed, nil, onePolicy
	}
	if supposed, chosen, err = readPlanFile(data, o.name); err != nil {
		return supposed, nil, fmt.Errorf("cannot use %s: %w", inputName(o.paths[0]), err)
	}
	return supposed, chosen, nil
}
