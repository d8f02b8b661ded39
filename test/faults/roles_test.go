//go:build faults

package faults

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/memhost"
)

// grantedVerbs lists "account verb resource" for each rule. A role has the name of its account, except those that an administrator binds.
func grantedVerbs(l *labtest.Lab, manifests string) (granted []string) {
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var role rbacv1.ClusterRole
		l.Must(yaml.Unmarshal([]byte(document), &role))
		for _, rule := range role.Rules {
			account := role.Name
			if slices.Contains([]string{"refit-hooks", "refit-surge", "refit-spare-room"}, account) {
				account = lab.Integrator.Account()
			}
			for _, resource := range slices.Concat(rule.Resources, rule.NonResourceURLs) {
				for _, verb := range rule.Verbs {
					granted = append(granted, account+" "+verb+" "+resource)
				}
			}
		}
	}
	return granted
}

func TestEachRoleHoldsOnlyTheVerbsThatItUses(t *testing.T) {
	t.Parallel()
	manifests := labtest.Manifests(t, "")
	// Informers list only where the API server cannot stream a list, as on Kubernetes 1.33.
	plane, err := controlplane.Start(t.Context(), controlplane.Options{Manifests: manifests, APIServerFlags: []string{"--feature-gates=WatchList=false"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	audit, err := plane.OpenAudit()
	if err != nil {
		t.Fatal(err)
	}
	l := labtest.NewOn(t, plane, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{}), Timeout: 3 * time.Minute})
	used := func(what string) bool {
		requests, err := audit.Requests()
		l.Must(err)
		return slices.ContainsFunc(requests, func(r controlplane.Request) bool {
			resource := path.Join(r.Resource, r.Subresource)
			if resource == "" {
				resource, _, _ = strings.Cut(r.URI, "?")
			}
			return r.Account(lab.Namespace)+" "+r.Verb+" "+resource == what
		})
	}
	waitForUse := func(what string) { l.Wait(what, func() bool { return used(what) }) }

	// The bus rolls its CA, and asks about a token whose key it does not know.
	successor := addRipeCA(t, l)
	l.Wait("the bus", l.Service(lab.Bus).Restart().Ready)
	waitForOnlyCA(l, successor)
	_, claims, _ := strings.Cut(l.BusToken(lab.ViewerAccount), ".")
	if _, err := l.DialBus(base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"RS256","kid":"unknown"}`)) + "." + claims); err == nil {
		t.Fatal("the bus took a token with a changed header")
	}

	// The scheduler deletes an override that has ended.
	l.Apply(`{apiVersion: refit.dev/v1, kind: UpdateOverride, metadata: {name: brief}, spec: {action: Hold, node: n1, for: 1s}}`)
	waitForUse("refit-scheduler delete updateoverrides")

	// The status writer checks whether a Node has gone with its NodeUpdate.
	l.WaitForNode("n2", v1.PhaseUnmanaged, "")
	l.Kubectl("delete", "nodeupdate", "n2")
	waitForUse("refit-status-writer get nodes")
	waitForUse("refit-status-writer update nodehistories")

	// The status writer meets a NodeUpdate of another Node, and a view of a policy that has gone.
	l.Service(lab.StatusWriter).Kill()
	l.Apply(fmt.Sprintf(`{apiVersion: refit.dev/v1, kind: NodeUpdate, metadata: {name: n3, finalizers: [example.com/hold],
  ownerReferences: [{apiVersion: v1, kind: Node, name: n1, uid: %q}]}}`, l.Node("n1").UID))
	l.AddNodes(lab.NodeSpec{Name: "n3"})
	l.ApplyPolicy("all", "gates: [{name: g, prometheusAlerts: {url: 'http://"+l.BusAddress()+"', credentials: absent}}]")
	waitForUse("refit-verifier get secrets")
	l.Kubectl("delete", "updatepolicy", "all")
	// It also finds an expired part of the NodeHistory.
	l.Kubectl("patch", "nodehistory", v1.CurrentHistoryName, "--type=merge", "-p", `{"spec":{"index":{"parts":[{"name":"old","until":"2001-01-01T00:00:00Z","bytes":1}]}}}`)
	l.Service(lab.StatusWriter).Start()
	waitForUse("refit-status-writer get nodeupdates")
	waitForUse("refit-status-writer delete nodehistories")
	l.Kubectl("patch", "nodeupdate", "n3", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)

	// A node is drained past a budget, and its workloads are gone when it returns.
	l.Apply(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: bare, namespace: default}, spec: {selector: {matchLabels: {app: bare}},
  template: {metadata: {labels: {app: bare}}, spec: {nodeSelector: {kubernetes.io/hostname: n1}, containers: [{name: c, image: c}]}}}}`)
	l.Run(
		lab.Workload{Name: "web", On: []string{"n1"}, MaxUnavailable: "0"},
		lab.Workload{Kind: lab.StatefulSet, Name: "db", On: []string{"n1"}}, lab.Workload{Kind: lab.DaemonSet, Name: "logs"},
	)
	l.Wait("the ReplicaSet's pod", func() bool { return slices.ContainsFunc(l.Pods("bare"), lab.PodReady) })
	l.Host("n1").StayOff()
	l.ApplyN1First("drain: {timeout: 5s, deletePastBudget: [{namespaces: [default]}]}")
	l.Wait("n1 to go down", l.Host("n1").Off)
	l.Kubectl("delete", "--namespace=default", "deployment/web", "statefulset/db", "replicaset/bare", "daemonset/logs")
	l.Wait("their pods to be deleted", func() bool { return len(l.Pods("web"))+len(l.Pods("db"))+len(l.Pods("bare")) == 0 })
	// The next grant comes while no NodeUpdate changes.
	l.Service(lab.StatusWriter).Kill()
	l.Wait("the NodeUpdates to be quiet", func() bool { return stalenessOf(l, lab.Scheduler, "nodeupdates") > 3 })
	l.Host("n1").PowerOn()
	waitForUse("refit-scheduler get nodeupdates")
	l.Service(lab.StatusWriter).Start()
	l.WaitForNode("n1", v1.PhaseUpToDate, "")

	// The scheduler makes a patch set, and deletes the oldest of too many that no host needs.
	mirror := bus.UpdateList{Updates: []bus.Update{{Package: bus.Package{Name: "curl", Arch: "amd64", Version: "2"}, Security: true}}}
	l.AddNodes(lab.NodeSpec{Name: "p1", Driver: lab.InMemory, Packages: memhost.NewPackages(map[string]string{"curl": "1"}, func() bus.UpdateList { return mirror })})
	waitForUse("refit-scheduler create patchsets")
	var sets []string
	for i := range 40 {
		sets = append(sets, fmt.Sprintf(`{apiVersion: refit.dev/v1, kind: PatchSet, metadata: {name: unused-%d},
  spec: {version: 2027.1.1-%[1]d, group: gone, updates: All, changes: 0, securityChanges: 0}}`, i+1))
	}
	l.Apply(strings.Join(sets, "\n---\n"))
	waitForUse("refit-scheduler delete patchsets")

	// A node is borrowed under a budget and a policy that uses all of the integrator's roles.
	l.WaitUntilUpdated()
	l.Apply(`{apiVersion: refit.dev/v1, kind: UpdateBudget, metadata: {name: all}}`)
	l.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, stringData: {p.token: s3cret-token}}`, v1.GateSecret, lab.Namespace))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "[]") }))
	defer server.Close()
	spec := everyFeature(l, server.URL)
	l.Run(lab.Workload{Namespace: "shop", Name: "disk", LocalVolumeOn: "n1"})
	l.ApplyPolicy("all", spec+fmt.Sprintf("gates: [{name: g, alertmanagerAlerts: {url: %[1]q, credentials: p}}]\nsilences: [{url: %[1]q, credentials: q}]", server.URL))
	l.Borrow("bios", "n1", "")
	l.WaitForRequest("bios", v1.RequestReady, v1.ReasonDrained)
	l.GiveBack("bios")
	l.WaitUntilInService("n1")
	l.WaitUntilNothingIsLeft()

	l.Must(audit.Flush(l.Context()))
	// The on-call role is for people, and no account of Refit's has it.
	granted := slices.DeleteFunc(grantedVerbs(l, manifests), func(what string) bool { return strings.HasPrefix(what, "refit-on-call ") })
	// A bus that reads its Service would send its clients to the ClusterIP, which no lab may dial.
	// An apply that creates an object needs the verb create, and is logged as a patch.
	want := []string{"refit-bus get services", "refit-integrator create configmaps", "refit-verifier create configmaps"}
	if unused := slices.DeleteFunc(granted, used); !slices.Equal(unused, want) {
		t.Errorf("granted and not used: %q, want %q", unused, want)
	}
}
