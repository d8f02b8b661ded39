package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/memhost"
	"github.com/refit-operator/refit/test/lab/process"
)

// bareRefit is the services and the agents on a control plane with no kubelets.
type bareRefit struct {
	*bench
	plane      *controlplane.ControlPlane
	services   map[lab.ServiceName]*lab.Replica
	stopAgents []func() error
}

func (r *bareRefit) path(name string) string { return filepath.Join(r.plane.Dir, name) }

func (r *bareRefit) start(ctx context.Context, agents []agentPod) error {
	if err := r.startService(ctx, lab.Bus, "--listen=127.0.0.1:0", "--advertise=127.0.0.1:0", "--store-dir="+r.path("store")); err != nil {
		return err
	}
	if err := r.mountBusConfig(ctx); err != nil {
		return err
	}
	for _, name := range lab.ServiceNames[1:] {
		token := r.path(string(name) + ".token")
		if err := r.writeBusToken(ctx, token, name.Account(), nil); err != nil {
			return err
		}
		if err := r.startService(ctx, name, "--bus-dir="+r.plane.Dir, "--token-file="+token); err != nil {
			return err
		}
	}
	var tokens errgroup.Group
	tokens.SetLimit(8)
	for _, agent := range agents {
		tokens.Go(func() error {
			return r.writeBusToken(ctx, r.path(agent.Name), agent.Spec.ServiceAccountName, agent.Pod)
		})
	}
	if err := tokens.Wait(); err != nil {
		return err
	}
	for _, agent := range agents {
		r.stopAgents = append(r.stopAgents, agent.host.StartAgent(ctx, r.plane.Dir, r.path(agent.Name)))
	}
	return r.poll(ctx, "the services to be ready", func() bool {
		for _, service := range r.services {
			if !service.Ready() {
				return false
			}
		}
		return true
	})
}

// agentPod is an agent's pod, and its host.
type agentPod struct {
	*corev1.Pod
	host *memhost.Host
}

func (r *bareRefit) startService(ctx context.Context, name lab.ServiceName, flags ...string) error {
	token, err := r.plane.Token(ctx, controlplane.TokenRequest{Namespace: lab.Namespace, Account: name.Account()})
	if err != nil {
		return err
	}
	kubeconfig := r.path(string(name) + ".kubeconfig")
	if err := r.plane.WriteKubeconfig(kubeconfig, r.plane.Config.Host, token); err != nil {
		return err
	}
	started, err := process.Start(process.Spec{
		Path: r.programs.Path("refit-service"), Log: r.path(string(name) + ".log"), OnExit: func(error) {},
		Args: append([]string{string(name), "--kubeconfig=" + kubeconfig, "--namespace=" + lab.Namespace, "--metrics-address=127.0.0.1:0", "--log-format=json"}, flags...),
	})
	if err == nil {
		r.services[name] = &lab.Replica{Process: started}
	}
	return err
}

func (r *bareRefit) mountBusConfig(ctx context.Context) error {
	var config *corev1.ConfigMap
	if err := r.poll(ctx, "the bus's address", func() bool {
		var err error
		config, err = r.plane.Kube.CoreV1().ConfigMaps(lab.Namespace).Get(ctx, "refit-bus", metav1.GetOptions{})
		return err == nil && config.Data[bus.AddressesFile] != ""
	}); err != nil {
		return err
	}
	for key, text := range config.Data {
		if err := os.WriteFile(r.path(key), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (r *bareRefit) writeBusToken(ctx context.Context, path, account string, pod *corev1.Pod) error {
	token, err := r.plane.Token(ctx, controlplane.TokenRequest{Namespace: lab.Namespace, Account: account, Audience: bus.Audience, Pod: pod})
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(token), 0o600)
}

// poll waits for a condition. It checks rarely, because the cluster is large, and fails if a service has exited.
func (r *bareRefit) poll(ctx context.Context, what string, done func() bool) error {
	r.say("waiting for %s", what)
	err := wait.PollUntilContextTimeout(ctx, time.Second+time.Duration(r.nodes)*time.Millisecond, 20*time.Minute, true, func(context.Context) (bool, error) {
		for name, service := range r.services {
			if !service.Running() {
				return false, fmt.Errorf("the %s exited:\n%s", name, service.Output())
			}
		}
		return done(), r.plane.Err()
	})
	if err != nil {
		return fmt.Errorf("gave up waiting for %s: %w", what, err)
	}
	return nil
}

func (r *bareRefit) stop() {
	for _, service := range r.services {
		service.Kill()
	}
	for _, stop := range r.stopAgents {
		_ = stop()
	}
}
