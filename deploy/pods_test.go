package deploy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

func TestAPoolGetsOnlyTheHostAccessThatItNeeds(t *testing.T) {
	const (
		everything = "privileged hostPID /"
		graceful   = "--reboot-command=systemctl reboot"
		signal     = "--reboot-signal=SIGRTMIN+5"
	)
	for settings, want := range map[string]struct{ access, flags string }{
		"driver: auto":         {everything, "--run-on-host " + graceful},
		"driver: bottlerocket": {"control_t /proc/sys/kernel/random /run", ""},
		// Its built-in sentinel may be a command.
		"driver: sentinel": {everything, "--run-on-host " + graceful},
		"driver: sentinel, sentinel: {file: /var/run/x}": {
			"hostPID KILL spc_t /proc/sys/kernel/random /var/run /etc/os-release /var/lib/dpkg /var/lib/rpm", "--sentinel-file=/var/run/x " + signal,
		},
		"driver: sentinel, sentinel: {file: /x}, rebootCommand: r": {everything, "--reboot-command=r --sentinel-file=/x --run-on-host"},
		"driver: command, command: {recipe: apt}":                  {everything, "--recipe=apt --run-on-host " + graceful},
		"driver: apt": {everything, "--run-on-host " + graceful},
		"driver: apt, checkInterval: 4h, packages: {timeout: 45m}": {everything, "--check-interval=4h --command-timeout=45m --run-on-host " + graceful},
		"driver: dnf, rebootCommand: r":                            {everything, "--reboot-command=r --run-on-host"},
		"driver: fleetlock, fleetlock: {address: '127.0.0.2:9'}": {
			"privileged hostPID hostNetwork /", "--fleetlock-address=127.0.0.2:9 --run-on-host " + graceful,
		},
		"driver: auto, sentinel: {timeout: 9m}": {everything, "--command-timeout=9m --run-on-host " + graceful},
	} {
		manifests := render(t, "agent: {probes: {enabled: false}, pools: [{name: a, "+settings+"}]}")
		pod := objects[appsv1.DaemonSet](t, manifests, "DaemonSet")[0].Spec.Template.Spec
		agent := pod.Containers[0]
		var access []string
		if agent.SecurityContext.Privileged != nil {
			access = append(access, "privileged")
		}
		if pod.HostPID {
			access = append(access, "hostPID")
		}
		if pod.HostNetwork {
			access = append(access, "hostNetwork")
			equal(t, "DNS policy", corev1.DNSClusterFirstWithHostNet, pod.DNSPolicy)
		}
		if capabilities := agent.SecurityContext.Capabilities; capabilities != nil {
			equal(t, "dropped", []corev1.Capability{"ALL"}, capabilities.Drop)
			for _, capability := range capabilities.Add {
				access = append(access, string(capability))
			}
		}
		if options := agent.SecurityContext.SELinuxOptions; options != nil {
			access = append(access, options.Type)
		}
		for i, volume := range pod.Volumes {
			if mount := agent.VolumeMounts[i]; volume.HostPath != nil && volume.Name != "state" {
				access = append(access, volume.HostPath.Path)
				equal(t, "mount", strings.TrimSuffix("/host"+volume.HostPath.Path, "/"), mount.MountPath)
				equal(t, "read-only "+mount.MountPath, true, mount.ReadOnly)
			}
		}
		equal(t, settings, want.access, strings.Join(access, " "))
		// Between --driver and the two flags of the log.
		equal(t, settings, want.flags, strings.Join(agent.Args[5:len(agent.Args)-2], " "))
	}
}

func TestAPoolCanDoWithoutMountPropagation(t *testing.T) {
	for _, private := range []bool{false, true} {
		manifests := render(t, fmt.Sprintf("agent: {pools: [{name: a, privateMounts: %t}]}", private))
		equal(t, "propagation", !private, strings.Contains(manifests, "HostToContainer"))
	}
}

func TestServicesCanShareANodesNetwork(t *testing.T) {
	for _, values := range []string{"hostNetwork: true", sample(t, "host-network")} {
		owners := map[int32]string{}
		for _, deployment := range objects[appsv1.Deployment](t, render(t, values), "Deployment") {
			service := deployment.Spec.Template.Spec.Containers[0]
			for _, port := range service.Ports {
				equal(t, fmt.Sprint("other owner of port ", port.ContainerPort), "", owners[port.ContainerPort])
				owners[port.ContainerPort] = deployment.Name
				flag := map[string]string{"metrics": "--metrics-address", "nats": "--listen"}[port.Name]
				equal(t, deployment.Name+" "+flag, true, slices.Contains(service.Args, fmt.Sprintf("%s=:%d", flag, port.ContainerPort)))
			}
			if strategy := deployment.Spec.Strategy; strategy.Type != appsv1.RecreateDeploymentStrategyType {
				equal(t, "surge", 0, strategy.RollingUpdate.MaxSurge.IntValue())
			}
		}
		equal(t, "ports", 7, len(owners))
	}
}

func TestNetworkPolicyAdmitsWhatComesFromNodes(t *testing.T) {
	const enabled = "networkPolicy: {enabled: true}\n"
	for values, want := range map[string]map[int]bool{
		"":                       {8080: true, 4222: false},
		"bus: {hostPort: 14222}": {8080: true, 4222: true},
	} {
		fromAnywhere := map[int]bool{}
		for _, rule := range objects[networkingv1.NetworkPolicy](t, render(t, enabled+values), "NetworkPolicy")[0].Spec.Ingress {
			fromAnywhere[rule.Ports[0].Port.IntValue()] = rule.From == nil
		}
		equal(t, "open ports with "+values, want, fromAnywhere)
	}
	equal(t, "policy under hostNetwork", false, strings.Contains(render(t, enabled+"hostNetwork: true"), "kind: NetworkPolicy"))
}
