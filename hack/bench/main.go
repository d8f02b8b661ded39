// Command bench measures Refit's real processes on a real control plane, which it
// starts on loopback. It prints each figure beside its ideal and its target.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/klog/v2"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
)

type scenario struct {
	name, about string
	run         func(context.Context, *bench) error
}

var scenarios = []scenario{
	{"single", "5 nodes one at a time, with 5 pods each that start and stop in 1 s, and 5 s reboots", single},
	{"idle", "5 nodes that are up to date", idle},
	{"agent", "the agent's memory over 10,000 states, on each of two drivers", agentMemory},
	{"packages", "the agent's memory while apt, and then dnf, update 300 of 2,000 packages (needs root and dnf)", packageAgentMemory},
	{"standby", "30 nodes rolled by 3 replicas of each service, then the scheduler's takeovers", standby},
	{"fleet", "a large fleet with 2 pods a node: after a bus restart, rolled at 10% with 60 s reboots, and idle", fleet},
	{"patchsets", "a large fleet of hosts with 300 updates each, through the planner alone: the largest messages and objects", patchSets},
	{"size", "a large fleet with 30 pods a node and no kubelets: memory, refit status and refit plan", size},
	{"dashboard", "refit dashboard in Chromium, on a large fleet whose statuses keep changing (needs chromium)", dashboard},
}

// bench is what a scenario is given.
type bench struct {
	programs lab.Programs
	// nodes is the size of a large fleet.
	nodes   int
	began   time.Time
	figures []figure
}

func main() {
	pattern := flag.String("run", "", "run only the scenarios that match this regular expression")
	nodes := flag.Int("nodes", 5000, "the size of a large fleet")
	flag.Parse()
	klog.SetLogger(klog.Logger{})
	// The simulated part should take as little CPU as it can from the real one.
	debug.SetGCPercent(300)
	debug.SetMemoryLimit(5 << 30)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *pattern, *nodes)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "refit-bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, pattern string, nodes int) error {
	picked, err := pick(pattern)
	if err != nil {
		return err
	}
	if nodes < 50 || nodes > 5000 {
		return fmt.Errorf("--nodes is %d, and must be from 50 to 5000", nodes)
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find Refit's programs: %w", err)
	}
	fmt.Printf("%d cores, %s/%s, %s\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	var failures []error
	for _, s := range picked {
		fmt.Printf("\n%s: %s\n", s.name, s.about)
		b := &bench{programs: lab.Programs(filepath.Dir(self)), nodes: nodes, began: time.Now()}
		err := s.run(ctx, b)
		printFigures(os.Stdout, b.figures)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	return errors.Join(failures...)
}

func pick(pattern string) ([]scenario, error) {
	matcher, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return nil, fmt.Errorf("cannot use --run: %w", err)
	}
	var names []string
	picked := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool {
		names = append(names, s.name)
		return !matcher.MatchString(s.name)
	})
	if len(picked) == 0 {
		return nil, fmt.Errorf("--run %q matches none of %s", pattern, strings.Join(names, ", "))
	}
	return picked, nil
}

// say prints progress to standard error.
func (b *bench) say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%7.0fs  %s\n", time.Since(b.began).Seconds(), fmt.Sprintf(format, args...))
}

// startPlane starts a control plane with Refit's default manifests.
func (b *bench) startPlane(ctx context.Context, options controlplane.Options) (_ *controlplane.ControlPlane, err error) {
	if options.Manifests, err = b.programs.Manifests(ctx, ""); err != nil {
		return nil, err
	}
	options.Large = true
	return controlplane.Start(ctx, options)
}

// inLab measures in a lab of its own.
func (b *bench) inLab(ctx context.Context, options lab.Options, measure func(*lab.Lab) error) error {
	plane, err := b.startPlane(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer plane.Stop()
	l, err := lab.Start(ctx, plane, b.programs, options)
	if err != nil {
		return err
	}
	defer l.Close()
	if err := measure(l); err != nil {
		return fmt.Errorf("%w\n%s", err, l.Logs(10))
	}
	return nil
}
