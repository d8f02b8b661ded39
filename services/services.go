// Package services is the command line of refit-service. It starts one of the services below it, none
// of which imports or calls another. Of those, only the drainer writes Nodes.
package services

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/refit-operator/refit/bus/server"
	"github.com/refit-operator/refit/internal/version"
	"github.com/refit-operator/refit/services/drainer"
	"github.com/refit-operator/refit/services/integrator"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/scheduler"
	"github.com/refit-operator/refit/services/statuswriter"
	"github.com/refit-operator/refit/services/verifier"
)

const names = "bus, scheduler, drainer, verifier, integrator or status-writer"

// Main runs the service that args name until ctx ends. Help goes to stdout, logs to stderr.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if len(args) == 0 {
		return errors.New("name a service: " + names)
	}
	opts := service.Options{Name: args[0]}
	flags := pflag.NewFlagSet("refit-service "+opts.Name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)

	// Caches, connections and streams live long, and by default the heap grows to twice what they hold.
	gcPercent := 50
	var body service.Func
	switch opts.Name {
	case "bus":
		body, gcPercent = busService(flags), 30
	case "scheduler":
		body = schedulerService(flags)
	case "drainer":
		body = drainer.Run
	case "verifier":
		body = verifier.Run
	case "integrator":
		body = integratorService(flags)
	case "status-writer":
		body = statusWriterService(flags)
	case "-h", "--help", "help":
		_, err := fmt.Fprintf(stdout, "Usage: refit-service NAME [flags]\n\nNAME is %s. Add --help for its flags.\n", names)
		return err
	case "--version":
		_, err := fmt.Fprintln(stdout, version.Version())
		return err
	default:
		return fmt.Errorf("%q is not a service: use %s", opts.Name, names)
	}

	flags.StringVar(&opts.Kubeconfig, "kubeconfig", "", "kubeconfig `file`; omit it in a pod")
	flags.StringVar(&opts.APIServer, "api-server", "", "`URL` of the API server, such as https://10.0.0.1:6443, if its usual address cannot be reached")
	flags.StringVar(&opts.Namespace, "namespace", "refit-system", "the namespace that Refit is installed in")
	flags.StringVar(&opts.MetricsAddress, "metrics-address", ":8080", "`host:port` for /metrics, /healthz and /readyz")
	level := flags.String("log-level", "info", "debug, info, warn or error")
	format := flags.String("log-format", "text", "text or json")
	required := func() []string {
		if addresses, _ := flags.GetStringSlice("external-addresses"); len(addresses) > 0 {
			return []string{"external-server-name", "external-secret-dir"}
		}
		return []string{"store-dir"}
	}
	if opts.Name != "bus" {
		flags.StringVar(&opts.BusDir, "bus-dir", "", "`directory` where ConfigMap refit-bus is mounted")
		flags.StringVar(&opts.TokenFile, "token-file", "", "`file` with a service account token for audience refit-bus")
		required = func() []string { return []string{"bus-dir", "token-file"} }
	}

	err := parse(flags, args[1:], required)
	if errors.Is(err, pflag.ErrHelp) {
		_, err := fmt.Fprintf(stdout, "Usage: %s [flags]\n\n%s", flags.Name(), flags.FlagUsages())
		return err
	}
	if err != nil {
		return fmt.Errorf("%w; see %s --help", err, flags.Name())
	}
	if opts.Log, err = service.NewLog(stderr, *level, *format); err != nil {
		return err
	}
	klog.SetSlogLogger(opts.Log)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	return service.Run(ctx, opts, body)
}

func parse(flags *pflag.FlagSet, args []string, required func() []string) error {
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	for _, name := range required() {
		if strings.TrimSpace(flags.Lookup(name).Value.String()) == "" {
			return fmt.Errorf("--%s is required", name)
		}
	}
	return nil
}

func busService(flags *pflag.FlagSet) service.Func {
	var config server.Config
	flags.StringVar(&config.Listen, "listen", ":4222", "`host:port` for NATS clients")
	flags.StringVar(&config.StoreDir, "store-dir", "", "`directory` for the event history")
	flags.StringSliceVar(&config.Advertise, "advertise", nil, "`ip:port` addresses that clients dial, in place of the discovered ones")
	flags.StringSliceVar(&config.AdvertiseAlso, "advertise-also", nil, "`ip:port` addresses that clients dial after the others")
	flags.StringSliceVar(&config.External.Addresses, "external-addresses", nil, "`ip:port` addresses of your own NATS cluster, to use in place of the embedded server")
	flags.StringVar(&config.External.ServerName, "external-server-name", "", "`name` in the certificates of that cluster")
	flags.StringVar(&config.External.SecretDir, "external-secret-dir", "", "`directory` with that cluster's CA and the bus's keys")
	flags.IntVar(&config.External.StreamReplicas, "external-stream-replicas", 3, "how many servers of that cluster keep each stream")
	return func(ctx context.Context, env *service.Env) error {
		config.Kube, config.Namespace, config.Log, config.Metrics, config.OnReady = env.Kube, env.Namespace, env.Log, env.Metrics, env.MarkStarted
		return server.Run(ctx, config)
	}
}

func integratorService(flags *pflag.FlagSet) service.Func {
	var opts integrator.Options
	flags.StringVar(&opts.PlaceholderImage, "placeholder-image", "registry.k8s.io/pause:3.10", "`image` of the pods that ask an autoscaler for room")
	return func(ctx context.Context, env *service.Env) error { return integrator.Run(ctx, env, opts) }
}

func statusWriterService(flags *pflag.FlagSet) service.Func {
	var opts statuswriter.Options
	flags.Uint16Var(&opts.HistoryDays, "history-days", 400, "how many `days` to keep deleted nodes and update attempts in the NodeHistory, or 0 to record none")
	flags.StringVar(&opts.Notices.URLsFile, "notify-urls-file", "", "`file` with a shoutrrr URL on each line, to send notices to")
	flags.BoolVar(&opts.Notices.NodeSteps, "notify-node-steps", false, "also send a notice for each step of each node")
	flags.StringVar(&opts.Notices.ClusterName, "notify-cluster-name", "", "`name` of this cluster in notices")
	flags.StringVar(&opts.Notices.Templates.Drain, "notify-template-drain", "", "`text` to send when a drain starts; {node} is the node's name")
	flags.StringVar(&opts.Notices.Templates.Reboot, "notify-template-reboot", "", "`text` to send when a node is told to reboot")
	flags.StringVar(&opts.Notices.Templates.Uncordon, "notify-template-uncordon", "", "`text` to send when an updated node is back in service")
	return func(ctx context.Context, env *service.Env) error { return statuswriter.Run(ctx, env, opts) }
}

func schedulerService(flags *pflag.FlagSet) service.Func {
	var opts scheduler.Options
	flags.DurationVar(&opts.LeaseDuration, "lease-duration", scheduler.DefaultLease, "how long a standby waits for a silent leader")
	flags.BoolVar(&opts.PerNodeMetrics, "metrics-per-node", false, "add the metric refit_node_info, which has a series for each node")
	flags.BoolVar(&opts.BrupopMetrics, "metrics-brupop", false, "add the metrics brupop_hosts_state and brupop_hosts_version")
	flags.BoolVar(&opts.KuredMetrics, "metrics-kured", false, "add the metric kured_reboot_required, which has a series for each node")
	return func(ctx context.Context, env *service.Env) error {
		if opts.LeaseDuration < time.Second {
			return fmt.Errorf("--lease-duration is %s: use 1s or more", opts.LeaseDuration)
		}
		return scheduler.Run(ctx, env, opts)
	}
}
