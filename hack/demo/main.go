// The demo rolls an update over a simulated fleet, with Refit's real processes
// and a real Kubernetes control plane.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/klog/v2"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == publishCommand {
		if err := publishRelease(context.Background(), os.Args[2:], os.Stdout); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", publishCommand, err)
			os.Exit(1)
		}
		return
	}
	name := flag.String("scenario", scenarios[0].name, "what to show: "+strings.Join(scenarioNames(), ", "))
	keep := flag.Bool("keep", false, "keep the cluster running afterwards, for kubectl and the nats CLI")
	flag.Parse()
	klog.SetLogger(klog.Logger{})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		awaitLostReader()
		stop()
	}()
	err := run(ctx, *name, *keep)
	switch {
	case err != nil && ctx.Err() != nil && !errors.Is(err, errBroken):
		fmt.Fprintln(os.Stderr, "Interrupted. Everything has been stopped and removed.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "refit-demo:", err)
		os.Exit(1)
	}
	stop()
}

// awaitLostReader lets the demo tidy up after a pipe's reader has left. A broken
// socket, as of a port-forward, raises SIGPIPE too.
func awaitLostReader() {
	broken := make(chan os.Signal, 1)
	signal.Notify(broken, syscall.SIGPIPE)
	for range broken {
		stdout := []unix.PollFd{{Fd: int32(syscall.Stdout)}}
		if _, err := unix.Poll(stdout, 0); err == nil && stdout[0].Revents != 0 {
			return
		}
	}
}

var errBroken = errors.New("a promise was broken")

func run(ctx context.Context, name string, keep bool) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; pick a scenario with --scenario", flag.Arg(0))
	}
	s, err := findScenario(name)
	if err != nil {
		return err
	}
	programs, err := findPrograms(ctx)
	if err != nil {
		return err
	}
	manifests, err := programs.Manifests(ctx, "")
	if err != nil {
		return err
	}
	fmt.Printf("%s\n\nStarting etcd, kube-apiserver, the controller manager and the scheduler, and installing Refit.\n", s.story)
	plane, err := controlplane.Start(ctx, controlplane.Options{Manifests: manifests})
	if err != nil {
		return err
	}
	defer plane.Stop()

	options := fleet()
	fmt.Printf("Starting Refit's services, and an agent on each of %d simulated Bottlerocket hosts.\n", len(options.Nodes))
	l, err := lab.Start(ctx, plane, programs, options)
	if err != nil {
		return err
	}
	defer l.Close()

	verdict := play(l, s, keep)
	if keep && l.Context().Err() == nil {
		if verdict != nil {
			fmt.Println(verdict)
		}
		stop, err := serveReleases(releaseSocket(l), func(version string, bad bool) { offerRelease(l, version, bad) })
		if err != nil {
			return err
		}
		defer stop()
		fmt.Println("\nThe cluster is still running.")
		if err := printAccess(l); err != nil {
			return err
		}
		fmt.Println(cmp.Or(s.next, "To offer the hosts a further release, run "+publishCommand+" 1.22.0. docs/tutorial/README.md goes on from here."))
		fmt.Println("Press Ctrl-C to stop the cluster.")
		<-l.Context().Done()
	}
	return verdict
}

func play(l *lab.Lab, s scenario, keep bool) error {
	fmt.Println("Starting the workloads.")
	if err := errors.Join(l.Run(workloads...), l.CollectEvents()); err != nil {
		return err
	}
	if keep {
		if err := printAccess(l); err != nil {
			return err
		}
	}
	fmt.Printf("Applying an UpdatePolicy with this spec:\n\n    %s\n\n", strings.ReplaceAll(s.policy, "\n", "\n    "))
	started := time.Now()
	stopShowing := showLive(l, started)
	err := s.play(l, func() error { return l.ApplyPolicy(policyName, s.policy) })
	took := time.Since(started)
	stopShowing()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, l.Logs(10))
	}
	return summarize(l, took)
}

// findPrograms takes the programs that make built beside the demo, or builds them under go run.
func findPrograms(ctx context.Context) (lab.Programs, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find Refit's programs: %w", err)
	}
	programs := lab.Programs(filepath.Dir(self))
	if _, err := os.Stat(programs.Path("refit-service")); err == nil {
		return programs, nil
	}
	return lab.Build(ctx)
}
