// Package brupop converts brupop's settings into an UpdatePolicy and Refit's values. helm.go and
// manifests.go read them into one struct, which the other files convert. It does no I/O.
package brupop

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	optInLabel = "bottlerocket.aws/updater-interface-version"
	optInValue = "2.0.0"
	anyTime    = "* * * * * * *"
	maxWait    = 366 * day
)

// setting is a value, with the name that the input gave it. Its zero value is unset.
type setting struct{ name, value string }

func (s setting) refuse(err error) error { return fmt.Errorf("%s is %.100q: %w", s.name, s.value, err) }

// settings are what Helm values and manifests have in common.
type settings struct {
	concurrency, cron, loadBalancerWait setting
	formats, filters                    []setting
	agent, controller                   workload
}

// workload is the agent or the controller.
type workload struct {
	placement     importer.Placement
	priorityClass string
	resources     corev1.ResourceRequirements
	// placementName and resourcesName are what notes call them.
	placementName, resourcesName string
}

// Import gives the policy and the values that do what brupop did.
func Import(in importer.Input) (importer.Result, error) {
	in, err := in.ForChart("bottlerocket-update-operator", "brupop")
	if err != nil {
		return importer.Result{}, err
	}
	r := importer.Result{
		Policy: v1.UpdatePolicySpec{
			Canary: v1.CanaryPolicy{Nodes: new(int32(0))},
			Drain:  v1.DrainPolicy{EvictOwnerless: []v1.PodMatch{{Selector: &metav1.LabelSelector{}}}},
		},
		Values: importer.Values{Compatibility: importer.Compatibility{BrupopMetrics: true, BrupopShortName: true}},
	}
	read := readManifests
	if in.Values != nil {
		read = readValues
	}
	s, err := read(&r, in)
	if err == nil {
		err = setBudget(&r, s.concurrency)
	}
	if err == nil {
		err = setLoadBalancerDelay(&r, s.loadBalancerWait)
	}
	if err == nil {
		err = setSchedule(&r, s.cron, in.Now)
	}
	if err != nil {
		return importer.Result{}, err
	}
	placeAgent(&r, s.agent)
	placeServices(&r, s.controller)
	setLog(&r, s.formats, s.filters)
	noteBehaviour(&r)
	return r, nil
}

// count parses a number as brupop does, which is written in Rust: a leading + is allowed.
func count(text string) (uint64, error) {
	return strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 64)
}

func setBudget(r *importer.Result, s setting) error {
	limit := intstr.FromInt32(1)
	switch n, err := count(s.value); {
	case s == setting{}:
	case strings.EqualFold(s.value, "unlimited"), err == nil && n > importer.MaxUnavailable:
		limit = intstr.FromString("100%")
	case err != nil:
		return fmt.Errorf("%s is %.100q: brupop takes only a whole number or unlimited", s.name, s.value)
	case n == 0:
		r.Policy.Paused = true
		r.Note(importer.ToDo, s.name, "0 starts no node, so the policy is paused. To start, set spec.budget.maxUnavailable and run refit resume")
	default:
		limit = intstr.FromInt32(int32(n))
	}
	r.Policy.Budget.MaxUnavailable = &limit
	return nil
}

func setLoadBalancerDelay(r *importer.Result, s setting) error {
	switch seconds, err := count(s.value); {
	case s == setting{}:
	case err != nil:
		r.Note(importer.NoEquivalent, s.name, "%.100q is no number of seconds, so brupop left nodes in their load balancers. So does Refit, unless you set spec.drain.loadBalancerDelay", s.value)
	case seconds > maxWait:
		return fmt.Errorf("%s is %s seconds: use a wait of at most a year", s.name, s.value)
	default:
		r.Policy.Drain.LoadBalancerDelay = duration(int(seconds))
	}
	return nil
}

func setSchedule(r *importer.Result, s setting, now time.Time) error {
	if s == (setting{}) {
		return nil
	}
	schedule, oneShot, err := convertCron(s.value, now)
	if err != nil {
		return s.refuse(err)
	}
	r.Policy.Schedule = schedule
	switch {
	case schedule.RunToEnd:
		r.Note(importer.Differs, s.name, "A one-shot becomes a window of one minute at each firing, with runToEnd: a rollout that can start in that minute goes on until no node is waiting")
	case oneShot:
		r.Note(importer.Differs, s.name, "It fires every minute, so the policy has no windows: a rollout starts without waiting for the next firing")
	case schedule.Windows != nil:
		r.Note(importer.Differs, s.name, "brupop finished the nodes under way when a window closed. Refit reboots only inside it, and returns a node that is still draining to service, so a window must be long enough for a drain")
	}
	if schedule.Windows != nil || schedule.Freezes != nil {
		r.Note(importer.Differs, "downloads", "Refit downloads an update at any time, and only drains and reboots by the schedule. brupop downloaded by the schedule too")
	}
	if schedule.Freezes != nil {
		r.Note(importer.Differs, s.name, "The years that it leaves out become freezes, and a freeze also stops a rollout that is under way")
	}
	return nil
}

// noteBehaviour adds the notes that apply whatever the settings.
func noteBehaviour(r *importer.Result) {
	r.Note(importer.Differs, "budget", "Nodes that are not ready, or that someone else cordoned, count towards maxUnavailable. brupop counted only its own. Whatever the budget, nodes that run a workload's last ready pods are not updated together")
	r.Note(importer.Differs, "drain", "A drain that is blocked for spec.drain.timeout returns its node to service, to be tried later. brupop waited for ever. Pods annotated karpenter.sh/do-not-disrupt are waited for")
	r.Note(importer.Differs, "failures", "A node that does not come back healthy halts the rollout until it recovers or you run refit retry. brupop checked only its version, and went on after a failure")
	r.Note(importer.Differs, "metrics", "brupop_hosts_state and brupop_hosts_version come from Refit's pods, so their job, namespace and pod labels change. Those pods have no prometheus.io/scrape annotation: scrape them by a ServiceMonitor, or by a job of their own")
	r.Note(importer.ToDo, "canary", "It is off, because brupop has none. Turn it on by removing spec.canary: one node then proves each release before the others get it")
	r.Note(importer.ToDo, "evictOwnerless", "Pods that no controller would create again are evicted, as brupop did. Remove spec.drain.evictOwnerless to protect them")
}
