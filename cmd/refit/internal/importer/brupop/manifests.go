package brupop

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

const componentLabel = "brupop.bottlerocket.aws/component"

// program is one of brupop's workloads. Reading an environment variable removes it, so that those left
// over can be reported.
type program struct {
	name      string
	meta      metav1.ObjectMeta
	pod       corev1.PodTemplateSpec
	container corev1.Container
	env       map[string]corev1.EnvVar
	stopped   bool
	// unusual names the edited fields of the workload's own spec.
	unusual []string
}

// findPrograms keys brupop's workloads by their component.
func findPrograms(in importer.Input) (map[string]*program, error) {
	var all []*program
	for _, d := range in.Deployments {
		stopped := d.Spec.Replicas != nil && *d.Spec.Replicas == 0
		if stopped {
			d.Spec.Replicas = nil // It is carried over, as a pause.
		}
		all = append(all, &program{name: "Deployment " + d.Name, meta: d.ObjectMeta, pod: d.Spec.Template, stopped: stopped, unusual: unusualFields(d.Spec, plainWorkload)})
	}
	for _, d := range in.DaemonSets {
		all = append(all, &program{name: "DaemonSet " + d.Name, meta: d.ObjectMeta, pod: d.Spec.Template, unusual: unusualFields(d.Spec, plainWorkload)})
	}
	found := map[string]*program{}
	for _, p := range all {
		component := cmp.Or(p.pod.Labels[componentLabel], p.meta.Labels[componentLabel])
		if !slices.Contains([]string{"agent", "brupop-controller", "apiserver"}, component) {
			continue
		}
		if other := found[component]; other != nil {
			return nil, fmt.Errorf("it has two installations, %s in %q and %s in %q: import one at a time", other.name, other.meta.Namespace, p.name, p.meta.Namespace)
		}
		containers := p.pod.Spec.Containers
		if len(containers) == 0 {
			return nil, fmt.Errorf("%s has no container: give the whole object", p.name)
		}
		p.container = containers[max(0, slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "brupop" }))]
		if p.container.Image == "" {
			return nil, importer.PatchError("the container of " + p.name + " has no image")
		}
		p.env = map[string]corev1.EnvVar{}
		for _, v := range p.container.Env {
			p.env[v.Name] = v
		}
		found[component] = p
	}
	return found, nil
}

func readManifests(r *importer.Result, in importer.Input) (s settings, err error) {
	programs, err := findPrograms(in)
	if err != nil {
		return s, err
	}
	agent, controller := programs["agent"], programs["brupop-controller"]
	if len(programs) == 0 {
		return s, importer.ErrForeign
	}
	if controller == nil {
		r.Policy.Paused = true
		r.Note(importer.ToDo, "controller", "Its Deployment is missing, and with it the schedule and the concurrency, so the policy is paused. Import both workloads together")
	} else if err := controller.readController(r, &s); err != nil {
		return s, err
	}
	if agent == nil {
		r.Note(importer.ToDo, "agent", "Its DaemonSet is missing, so the load balancer wait and the agent's placement are brupop's defaults. Import both workloads together")
	} else {
		if err := agent.requireLiteral("EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC"); err != nil {
			return s, err
		}
		s.loadBalancerWait = agent.take("EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC")
		s.agent = agent.workload(r, &s)
	}
	if server := programs["apiserver"]; server != nil {
		r.Note(importer.NoEquivalent, server.name, whyNoAPIServer)
	}
	r.Note(importer.NoEquivalent, "image", whyNoImage)
	r.Note(importer.NoEquivalent, "namespace", whyNoNamespace)
	if secrets := r.Values.ImagePullSecrets; secrets != nil {
		r.Note(importer.ToDo, "imagePullSecrets", "Copy these Secrets into Refit's namespace: %s", strings.Join(secrets, ", "))
	}
	readOthers(r, in.Others)
	return s, nil
}

func (p *program) take(name string) setting {
	v, found := p.env[name]
	if !found || v.ValueFrom != nil {
		return setting{}
	}
	delete(p.env, name)
	return setting{name, v.Value}
}

// requireLiteral refuses to guess at a variable whose value is in another object.
func (p *program) requireLiteral(names ...string) error {
	for _, name := range names {
		if v, found := p.env[name]; v.ValueFrom != nil || !found && len(p.container.EnvFrom) > 0 {
			return fmt.Errorf("%s may take %s from another object, which is not read: save the workloads to a file, write the values under env, and import that", p.name, name)
		}
	}
	return nil
}

func (p *program) readController(r *importer.Result, s *settings) (err error) {
	if err := p.requireLiteral("MAX_CONCURRENT_UPDATE", "SCHEDULER_CRON_EXPRESSION"); err != nil {
		return err
	}
	if s.concurrency = p.take("MAX_CONCURRENT_UPDATE"); s.concurrency == (setting{}) {
		r.Note(importer.Differs, "MAX_CONCURRENT_UPDATE", "It is not set, so the policy takes one node at a time")
	}
	if s.cron, err = p.schedule(r); err != nil {
		return err
	}
	if p.stopped {
		r.Policy.Paused = true
		r.Note(importer.ToDo, p.name, "It has no replicas and starts no node, so the policy is paused. To start, run refit resume")
	}
	s.controller = p.workload(r, s)
	return nil
}

// beforeCron matches the images of brupop before 1.2, which read the start and stop times to the second.
var beforeCron = regexp.MustCompile(`:v(0\.\d+|1\.[01])\.\d+(@|$)`)

func (p *program) schedule(r *importer.Result) (setting, error) {
	const startName, stopName = "UPDATE_WINDOW_START", "UPDATE_WINDOW_STOP"
	const pair = startName + " and " + stopName
	cron := p.take("SCHEDULER_CRON_EXPRESSION")
	if cron == (setting{}) {
		if err := p.requireLiteral(startName, stopName); err != nil {
			return cron, err
		}
	}
	_, hasStart := p.env[startName]
	_, hasStop := p.env[stopName]
	start, stop := p.take(startName), p.take(stopName)
	switch {
	case hasStart != hasStop:
		return cron, fmt.Errorf("only one of %s is set, which brupop rejects: set both or neither", pair)
	case !hasStart:
		return cron, nil
	case beforeCron.MatchString(p.container.Image) && start.value == "0:0:0" && stop.value == "0:0:0":
		return cron, nil
	case beforeCron.MatchString(p.container.Image):
		return cron, fmt.Errorf("brupop before 1.2 reads %s by other rules than later releases: remove them from the file, and write spec.schedule yourself", pair)
	case cron != setting{}:
		r.Note(importer.NoEquivalent, pair, "brupop ignores them beside %s, and so does the policy", cron.name)
		return cron, nil
	}
	text, err := legacyCron(start.value, stop.value)
	if err != nil {
		return cron, fmt.Errorf("%s: %w", pair, err)
	}
	r.Note(importer.Differs, pair, "The policy shows them as brupop reads them: %s", wholeHours)
	return setting{pair, text}, nil
}

// workload reads what the agent and the controller have in common, and notes the rest.
func (p *program) workload(r *importer.Result, s *settings) workload {
	s.formats = append(s.formats, p.take("LOGGING_FORMATTER"))
	s.filters = append(s.filters, p.take("TRACING_FILTER_DIRECTIVE"))
	spec := p.pod.Spec
	r.Values.HostNetwork = r.Values.HostNetwork || spec.HostNetwork
	for _, secret := range spec.ImagePullSecrets {
		if !slices.Contains(r.Values.ImagePullSecrets, secret.Name) {
			r.Values.ImagePullSecrets = append(r.Values.ImagePullSecrets, secret.Name)
		}
	}
	labels := podLabels(r, p.name, p.pod.Labels)
	for _, key := range slices.Sorted(maps.Keys(r.Values.PodLabels)) {
		value := r.Values.PodLabels[key]
		if own, found := labels[key]; found && own != value {
			r.Note(importer.Differs, p.name, "Refit's pods share their labels, so %s is %q as on the controller", key, value)
		}
		labels = with(labels, key, value)
	}
	r.Values.PodLabels = labels
	p.noteRest(r)
	return workload{
		placement:     importer.Placement{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations, Affinity: spec.Affinity},
		priorityClass: spec.PriorityClassName,
		resources:     p.container.Resources,
		placementName: p.name, resourcesName: p.name,
	}
}

func readOthers(r *importer.Result, others []importer.Reference) {
	var kinds []string
	for _, other := range others {
		if other.Kind == "ServiceMonitor" && strings.Contains(other.Name+other.Namespace, "brupop") {
			r.Values.Metrics.ServiceMonitor.Enabled = true
			r.Note(importer.ToDo, "ServiceMonitor "+other.Name, "Refit gets its own. If Prometheus selects it by label, set the value metrics.serviceMonitor.labels")
		} else {
			kinds = append(kinds, other.Kind)
		}
	}
	if !r.Values.Metrics.ServiceMonitor.Enabled {
		r.Note(importer.ToDo, "ServiceMonitor", "None was read. If brupop has one, set the value metrics.serviceMonitor.enabled")
	}
	if slices.Sort(kinds); kinds != nil {
		r.Note(importer.NoEquivalent, "other objects", "Refit brings what it needs, so these kinds are not read: %s", strings.Join(slices.Compact(kinds), ", "))
	}
}
