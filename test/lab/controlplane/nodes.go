package controlplane

import "cmp"

// serviceIP is the address of the kubernetes Service.
const serviceIP = "10.96.0.1"

func (c *ControlPlane) ip() string { return cmp.Or(c.options.NodeFacingIP, "127.0.0.1") }

func (c *ControlPlane) apiFlagsForNodes() []string {
	if c.options.NodeFacingIP == "" {
		// No container runs, so a pod needs no account of its namespace.
		return []string{"--disable-admission-plugins=ServiceAccount", "--endpoint-reconciler-type=none"}
	}
	return nil
}

func (c *ControlPlane) controllerFlagsForNodes() []string {
	if c.options.NodeFacingIP == "" {
		// A simulated kubelet reports its own outage, and sends no heartbeat.
		return []string{"--node-monitor-grace-period=8760h", "--node-startup-grace-period=8760h"}
	}
	return []string{
		// Repeating this flag adds to the list.
		"--controllers=endpointslice-controller,namespace-controller,serviceaccount-controller,root-ca-certificate-publisher-controller",
		"--root-ca-file", c.path("serving.crt"),
	}
}
