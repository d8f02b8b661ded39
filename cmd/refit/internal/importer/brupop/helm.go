package brupop

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

// ownValues are those that tell brupop's values from another chart's.
var ownValues = []string{
	"max_concurrent_updates", "scheduler_cron_expression", "update_window_start", "update_window_stop",
	"exclude_from_lb_wait_time_in_sec", "apiserver_internal_port", "apiserver_service_port", "image_pull_secrets",
	"placement.agent", "placement.controller", "placement.apiserver",
	"resources.agent.resources", "resources.controller.resources", "resources.apiserver.resources",
	"logging.formatter", "logging.ansi_enabled", "logging.agent.tracing_filter", "logging.controller.tracing_filter",
	"logging.apiserver.tracing_filter", "prometheus.controller.serviceMonitor",
}

// Why a setting has no equivalent, be it a Helm value or part of a manifest.
const (
	whyNoAPIServer = "Refit has no such server: its agents report over the bus"
	whyNoColour    = "Refit's logs have no colour"
	whyNoImage     = "Refit has its own: set its value image"
	whyNoNamespace = "Refit needs a namespace to itself: refit-system, unless you set its value namespace"
)

// chart reads values, and keeps the first error.
type chart struct {
	values *importer.HelmValues
	err    error
}

func take[T any](c *chart, path string) (value T) {
	if err := importer.Take(c.values, path, &value); c.err == nil {
		c.err = err
	}
	return value
}

// takeFields is take for a Kubernetes type. It notes a field that the type lacks.
func takeFields[T any](r *importer.Result, c *chart, path string) (value T) {
	text := take[json.RawMessage](c, path)
	if err := yaml.Unmarshal(text, &value); err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("cannot read value %s: %w", path, importer.Explain(err)))
	} else if err := yaml.UnmarshalStrict(text, new(T)); err != nil {
		_, field, _ := strings.Cut(err.Error(), "unknown field ")
		r.Note(importer.NoEquivalent, path, "Fields that Kubernetes does not know are left out, such as %.100s", field)
	}
	return value
}

func (c *chart) setting(path string) setting {
	if !c.values.Has(path) {
		return setting{}
	}
	return setting{path, take[string](c, path)}
}

func (c *chart) flag(path string) bool {
	text := cmp.Or(take[string](c, path), "false")
	on, err := strconv.ParseBool(text)
	if err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("%s is %.100q: use true or false", path, text))
	}
	return on
}

func readValues(r *importer.Result, in importer.Input) (settings, error) {
	c := &chart{values: in.Values}
	recognised := in.Values.OfChart || slices.ContainsFunc(ownValues, c.values.Has)
	image, namespace := take[string](c, "image"), take[string](c, "namespace")
	r.Values.PodLabels = podLabels(r, "podLabels", take[map[string]string](c, "podLabels"))
	recognised = recognised || strings.Contains(image, "bottlerocket-update-operator") || strings.Contains(image+namespace, "brupop") ||
		r.Values.PodLabels != nil && c.err == nil && len(c.values.Rest()) == 0
	if !recognised {
		return settings{}, importer.ErrForeign
	}
	if image != "" {
		r.Note(importer.NoEquivalent, "image", whyNoImage)
	}
	if namespace != "" {
		r.Note(importer.NoEquivalent, "namespace", whyNoNamespace)
	}
	s := settings{
		concurrency:      c.setting("max_concurrent_updates"),
		loadBalancerWait: c.setting("exclude_from_lb_wait_time_in_sec"),
		cron:             c.schedule(r),
		formats:          []setting{c.setting("logging.formatter")},
		filters:          []setting{c.setting("logging.controller.tracing_filter"), c.setting("logging.agent.tracing_filter")},
		agent:            c.workload(r, "agent"),
		controller:       c.workload(r, "controller"),
	}
	s.controller.placement.NodeSelector = take[map[string]string](c, "placement.controller.nodeSelector")
	s.controller.placement.Affinity = &corev1.Affinity{
		PodAffinity:     takeFields[*corev1.PodAffinity](r, c, "placement.controller.podAffinity"),
		PodAntiAffinity: takeFields[*corev1.PodAntiAffinity](r, c, "placement.controller.podAntiAffinity"),
	}
	r.Values.Metrics.ServiceMonitor.Enabled = c.flag("prometheus.controller.serviceMonitor.enabled")
	c.noteRest(r)
	return s, c.err
}

func (c *chart) workload(r *importer.Result, name string) workload {
	w := workload{placementName: "placement." + name, resourcesName: "resources." + name}
	w.placement.Tolerations = takeFields[[]corev1.Toleration](r, c, w.placementName+".tolerations")
	w.priorityClass = take[string](c, w.placementName+".priorityClassName")
	w.resources.Requests = take[corev1.ResourceList](c, w.resourcesName+".resources.requests")
	w.resources.Limits = take[corev1.ResourceList](c, w.resourcesName+".resources.limits")
	return w
}

// schedule returns the cron expression. It uses the older start and stop times only if the expression
// allows any time, so the result is never wider than brupop's schedule.
func (c *chart) schedule(r *importer.Result) setting {
	const pair, unset = "update_window_start and update_window_stop", "0:0:0"
	cron := c.setting("scheduler_cron_expression")
	start, stop := cmp.Or(take[string](c, "update_window_start"), unset), cmp.Or(take[string](c, "update_window_stop"), unset)
	if start == unset && stop == unset {
		return cron
	}
	if cron != (setting{}) && strings.Join(strings.Fields(cron.value), " ") != anyTime {
		r.Note(importer.NoEquivalent, pair, "No template of brupop's chart reads them, so they had no effect. The schedule is that of %s", cron.name)
		return cron
	}
	text, err := legacyCron(start, stop)
	if err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("%s: %w", pair, err))
	}
	r.Note(importer.Differs, pair, "No template of brupop's chart reads them, so brupop updated at any time. The policy keeps to them as brupop reads the variables: %s. Remove spec.schedule for any time", wholeHours)
	return setting{pair, text}
}

func (c *chart) noteRest(r *importer.Result) {
	for _, unused := range []struct{ path, why string }{
		{"apiserver_internal_port", whyNoAPIServer},
		{"apiserver_service_port", whyNoAPIServer},
		{"placement.apiserver", whyNoAPIServer},
		{"resources.apiserver", whyNoAPIServer},
		{"logging.apiserver", whyNoAPIServer},
		{"logging.ansi_enabled", whyNoColour},
		{"image_pull_secrets", "brupop's chart puts it where Kubernetes does not look. If Refit's image needs a Secret, set its value imagePullSecrets"},
	} {
		if take[json.RawMessage](c, unused.path) != nil {
			r.Note(importer.NoEquivalent, unused.path, "%s", unused.why)
		}
	}
	for _, path := range c.values.Rest() {
		r.Note(importer.NoEquivalent, path, "It is not a value of brupop's chart 1.4, and is left out")
	}
}
