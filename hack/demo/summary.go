package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/refit-operator/refit/test/lab"
)

// summarize prints what kubectl shows and what the observer measured, and fails if a promise was broken.
func summarize(l *lab.Lab, took time.Duration) error {
	for _, kind := range []string{"nodeupdates", "updatepolicies"} {
		table, err := l.Kubectl(l.Context(), "", "get", kind)
		if err != nil {
			return err
		}
		fmt.Printf("\n$ kubectl get %s\n%s", kind, table)
	}
	report, err := l.Observer.Report(l.Context())
	if err != nil {
		return err
	}
	nodes := len(l.Hosts())
	fmt.Printf("\nMeasured from outside, in the audit log and on the hosts:\n\n")
	fmt.Printf("  Time               %.1f s, with at most %d of %d nodes out at once\n", took.Seconds(), report.MostCordoned, nodes)
	fmt.Printf("  Reboots            %d, on %d nodes\n", sum(report.Reboots), len(report.Reboots))
	fmt.Printf("  Evictions          %d\n", sum(report.Evictions))
	fmt.Printf("  API requests       %.1f per node, start-up included; %d from agents\n",
		float64(sum(report.Requests))/float64(nodes), report.Requests["refit-agent"])
	for _, service := range lab.ServiceNames {
		fmt.Printf("    %-16s %.1f\n", service, float64(report.Requests[service.Account()])/float64(nodes))
	}
	if own := slices.Sorted(maps.Values(report.OwnTime)); len(own) > 0 {
		fmt.Printf("  Refit's own time   %.2f s per node (median; at most %.2f s), beyond pod stop, reboot and pod start\n",
			own[len(own)/2].Seconds(), own[len(own)-1].Seconds())
	}
	if err := report.Err(); err != nil {
		return fmt.Errorf("%w:\n%w", errBroken, err)
	}
	fmt.Println("\nEvery promise was kept: the budget held, each node was drained before its reboot, and nothing was left behind.")
	return nil
}

func sum(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}
