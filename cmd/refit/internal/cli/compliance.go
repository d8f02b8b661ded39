package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/audit"
	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	formatCSV  = "csv"
	formatHTML = "html"
)

func complianceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compliance [POLICY]",
		Short: "Show which nodes lack updates, since when, and which are overdue",
		Long: `Show each node's OS, kernel and last patch, what it lacks and since when, and its
state: Compliant, Pending, InstalledNotRunning, Overdue or Unknown. Nodes that
were deleted lately follow, as they were last known.

With --cve, each node is Affected, Fixed or Unknown. Only the repositories of dnf
name CVEs. For other hosts, take the fixed version from the vendor's notice, and
add --fixed-in. A node is Fixed only with proof.

The exit code is 2 if a node is Overdue or Unknown and, with --cve, also if a
node is not Fixed.`,
		Example: `  refit compliance
  refit compliance workers -o csv > compliance.csv
  refit compliance --since 90d -o html > compliance.html
  refit compliance --cve CVE-2024-6387
  refit compliance --cve CVE-2024-6387 --fixed-in openssh-server=1:9.2p1-2+deb12u3`,
		Args: arguments(0, 1),
	}
	cve := cmd.Flags().String("cve", "", "say which nodes still have this CVE, or lack this advisory")
	fixedIn := cmd.Flags().StringArray("fixed-in", nil, "what fixes the CVE: the VERSION of a whole OS such as Bottlerocket, or PACKAGE=VERSION, once for each package")
	selector := cmd.Flags().StringP("selector", "l", "", "show only the Nodes that have these labels")
	since := sinceFlag(cmd, "list the nodes deleted since then (default: the start of the last rollout, and at least 1d)")
	output, connect := outputFlag(cmd, formatCSV, formatHTML), clusterFlags(cmd)
	cmd.ValidArgsFunction = complete(connect, policyNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		now := time.Now()
		query := audit.Query{Policy: onlyPolicy(args), DeletedSince: since.from(now)}
		if query.Selector, err = labels.Parse(*selector); err != nil {
			return fmt.Errorf("--selector is not one such as pool=workers: %w", err)
		}
		if cmd.Flags().Changed("cve") || len(*fixedIn) > 0 {
			if query.Vulnerability, err = readVulnerability(*cve, *fixedIn); err != nil {
				return err
			}
		}
		client, err := connect()
		if err != nil {
			return err
		}
		cluster, err := audit.Read(cmd.Context(), client, query, now)
		if err != nil {
			return err
		}
		var doubts []string
		cluster.Stale, doubts = status.Outdated(cmd.Context(), client, now)
		cluster.Missing = append(doubts, cluster.Missing...)
		report, err := cluster.Report(query, now)
		if err != nil {
			return err
		}
		printMissing(cmd, report.Warnings)
		if err := printCompliance(output, term.On(cmd.OutOrStdout()), report); err != nil {
			return err
		}
		if report.NeedsAttention() {
			return errNeedsAttention
		}
		return nil
	}
	return cmd
}

func printCompliance(o *output, out term.Screen, report audit.Report) (err error) {
	switch o.format {
	case formatCSV:
		err = report.WriteCSV(out)
	case formatHTML:
		err = report.WriteHTML(out)
	default:
		return printAs(o, out, report, func() string { return report.Text(out) })
	}
	if err != nil {
		return fmt.Errorf("cannot print: %w", err)
	}
	return nil
}

var (
	cveID      = regexp.MustCompile(`^CVE-[0-9]{4}-[0-9]{4,}$`)
	advisoryID = regexp.MustCompile(`^[A-Z][A-Z0-9._:-]{2,63}$`)
)

func readVulnerability(id string, fixedIn []string) (v compliance.Vulnerability, _ error) {
	v.ID = strings.ToUpper(strings.TrimSpace(id))
	switch isCVE := strings.HasPrefix(v.ID, "CVE-"); {
	case v.ID == "":
		return v, errors.New("give --cve the ID of a CVE, such as CVE-2024-6387")
	case isCVE && !cveID.MatchString(v.ID), !advisoryID.MatchString(v.ID):
		return v, fmt.Errorf("--cve is %.80q: use the ID of one CVE or advisory, such as CVE-2024-6387 or RHSA-2024:4312", id)
	}
	for _, fix := range fixedIn {
		name, packageVersion, isPackage := strings.Cut(strings.TrimSpace(fix), "=")
		if isPackage {
			if err := (bus.Package{Name: name, Arch: "all", Version: packageVersion}).Validate(); err != nil {
				return v, fmt.Errorf("--fixed-in: %w", err)
			}
			v.FixedIn = append(v.FixedIn, v1.PackageVersion{Name: name, Version: packageVersion})
			continue
		}
		normal, valid := version.Normalize(name)
		if !valid || v.FixedInOS != "" {
			return v, fmt.Errorf("--fixed-in is %.80q: use one whole version of the OS, such as 1.31.0, or PACKAGE=VERSION", fix)
		}
		v.FixedInOS = normal
	}
	return v, nil
}
