package kured

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

// chartOnly are the chart's values that shape kured's own objects and nothing else.
var chartOnly = []string{
	"containerSecurityContext", "fullnameOverride", "image", "initContainers", "livenessProbe",
	"maxUnavailable", "metrics", "nameOverride", "podAnnotations", "podSecurityPolicy", "rbac", "readinessProbe",
	"revisionHistoryLimit", "service", "serviceAccount", "updateStrategy",
}

// scalar is a value as Helm's templates see it.
type scalar struct {
	text string
	// truthy is false for "", 0 and false, but true for "0" and "false".
	truthy bool
}

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{', '[':
		return errors.New("it must be one text, number or boolean")
	case '"':
		err := json.Unmarshal(data, &s.text)
		s.truthy = s.text != ""
		return err
	case 'n':
	default:
		s.text = string(data)
		s.truthy = s.text != "0" && s.text != "false"
	}
	return nil
}

// chartKey is a flag's key under configuration, or empty if it has none.
func chartKey(name string) string {
	if name == "node-id" || strings.HasPrefix(name, "ds-") {
		return ""
	}
	parts := strings.Split(name, "-")
	for i, part := range parts[1:] {
		parts[i+1] = strings.ToUpper(part[:1]) + part[1:]
	}
	return "configuration." + strings.Join(parts, "")
}

// chart reads values, and keeps the first error.
type chart struct {
	values *importer.HelmValues
	taken  int
	err    error
}

func take[T any](c *chart, key string, into *T) {
	if c.values.Has(key) {
		c.taken++
	}
	c.err = cmp.Or(c.err, importer.Take(c.values, key, into))
}

// readChart makes the pod that kured's chart would.
func (conv *conversion) readChart(in importer.Input) error {
	c := &chart{values: in.Values}
	var repository string
	take(c, "image.repository", &repository)
	recognised := in.Values.OfChart || isKured(corev1.Container{Image: repository}) || slices.ContainsFunc(flagNames, func(name string) bool {
		return chartKey(name) != "" && in.Values.Has(chartKey(name)) || in.Values.Has("extraArgs."+name)
	})
	conv.chartPod(c)
	conv.chartFlags(c)
	conv.chartExtraArgs(c)
	conv.chartMetrics(c)
	recognised = recognised || slices.ContainsFunc(conv.container.Env, func(v corev1.EnvVar) bool { return strings.HasPrefix(v.Name, envPrefix) })

	var own, unknown []string
	if repository != "" {
		own = append(own, "image")
	}
	for _, key := range in.Values.Rest() {
		if top, _, _ := strings.Cut(key, "."); slices.Contains(chartOnly, top) {
			own = append(own, top)
		} else {
			unknown = append(unknown, key)
			conv.Note(importer.NoEquivalent, key, "kured's chart has no such value. Check its spelling.")
		}
	}
	// Values that any chart could have count as kured's only if the file has no unknown ones.
	if !recognised && (c.taken+len(own) == 0 || len(unknown) > 0 || repository != "" || slices.Contains(in.Values.Rest(), "image")) {
		return importer.ErrForeign
	}
	if own = slices.Compact(slices.Sorted(slices.Values(own))); len(own) > 0 {
		conv.Note(importer.NoEquivalent, "the chart", "Not carried over: %s. %s", strings.Join(own, ", "), ownPods)
	}
	return c.err
}

func (conv *conversion) chartPod(c *chart) {
	take(c, "affinity", &conv.pod.Affinity)
	take(c, "hostNetwork", &boolText{&conv.pod.HostNetwork})
	take(c, "image.pullSecrets", &conv.pod.ImagePullSecrets)
	take(c, "priorityClassName", &conv.pod.PriorityClassName)
	take(c, "volumes", &conv.pod.Volumes)
	take(c, "volumeMounts", &conv.container.VolumeMounts)
	take(c, "resources", &conv.container.Resources)
	take(c, "extraEnvVars", &conv.container.Env)
	if len(conv.pod.Volumes)+len(conv.container.VolumeMounts) > 0 {
		conv.Note(importer.NoEquivalent, "volumes and volumeMounts", "Refit's agent mounts what its driver needs, and nothing else.")
	}
	if take(c, "dsAnnotations", &conv.annotations); len(conv.annotations) > 0 {
		conv.Note(importer.NoEquivalent, "dsAnnotations", noAnnotations)
	}
	var labels map[string]string
	take(c, "podLabels", &labels)
	conv.podLabels(labels, nil)

	if take(c, "tolerations", &conv.pod.Tolerations); len(conv.pod.Tolerations) == 0 {
		conv.pod.Tolerations = []corev1.Toleration{
			{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule},
			{Key: "node-role.kubernetes.io/master", Effect: corev1.TaintEffectNoSchedule},
		}
	}
	// Helm merges a map with the chart's own, and null removes a key or the whole map.
	var selector map[string]*scalar
	given := c.values.Has("nodeSelector")
	if take(c, "nodeSelector", &selector); given && selector == nil {
		return
	}
	conv.pod.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"}
	for key, value := range selector {
		if delete(conv.pod.NodeSelector, key); value != nil {
			conv.pod.NodeSelector[key] = value.text
		}
	}
}

// boolText takes a boolean, quoted or bare.
type boolText struct{ into *bool }

func (b boolText) UnmarshalJSON(data []byte) (err error) {
	if *b.into, err = strconv.ParseBool(strings.Trim(string(data), `"`)); err != nil {
		return errors.New("it must be true or false")
	}
	return nil
}

func (conv *conversion) addArgument(name, value string) {
	conv.container.Args = append(conv.container.Args, "--"+name+"="+value)
}

// chartVersion takes a version, or a range that stays within one major version.
var chartVersion = regexp.MustCompile(`^([~^]?)v?(\d+)(?:\.(\d+|[xX*]))?(?:\.[\w*+.-]+)?$`)

// mountsSentinel reports whether a version of the chart mounts the sentinel's directory by default, as it has since 5.4.0.
func mountsSentinel(version string) (mounts, known bool) {
	parts := chartVersion.FindStringSubmatch(version)
	if parts == nil {
		return true, false
	}
	major, _ := strconv.Atoi(parts[2])
	minor, noMinor := strconv.Atoi(parts[3])
	if major != 5 || minor >= 4 {
		return major >= 5, true
	}
	known = noMinor == nil && parts[1] != "^"
	return !known, known
}

func (conv *conversion) chartFlags(c *chart) {
	mountSentinel, known := mountsSentinel(c.values.ChartVersion)
	known = known || c.values.Has("configuration.useRebootSentinelHostPath")
	take(c, "configuration.useRebootSentinelHostPath", &boolText{&mountSentinel})
	for _, name := range flagNames {
		key := chartKey(name)
		if key == "" {
			continue
		}
		if kind := flags[name].kind; kind == list || kind == repeated {
			var items []scalar
			take(c, key, &items)
			for _, item := range items {
				conv.addArgument(name, item.text)
			}
			continue
		}
		var value scalar
		take(c, key, &value)
		switch {
		case name == "reboot-sentinel" && mountSentinel:
			file := cmp.Or(value.text, defaultSentinel)
			conv.addArgument(name, path.Join("/sentinel", path.Base(file)))
			conv.container.VolumeMounts = append(conv.container.VolumeMounts, corev1.VolumeMount{Name: "sentinel", MountPath: "/sentinel"})
			conv.pod.Volumes = append(conv.pod.Volumes, corev1.Volume{Name: "sentinel", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path.Dir(file)}}})
		case !value.truthy:
			if value.text == "0" && (name == "drain-grace-period" || name == "end-time") {
				c.err = cmp.Or(c.err, fmt.Errorf(`%s is a bare 0, which the chart ignores; remove it, or write "0" if you mean it`, key))
			}
		case name == "reboot-sentinel-command" && !known:
			c.err = cmp.Or(c.err, errors.New("kured's chart obeys rebootSentinelCommand before 5.4.0, and later only if useRebootSentinelHostPath is false. "+
				"Say which holds: add useRebootSentinelHostPath: false to keep the command, or true to use the sentinel file"))
		case name == "reboot-sentinel-command" && mountSentinel:
			conv.Note(importer.NoEquivalent, key, "The chart drops it unless useRebootSentinelHostPath is false, and so does the import.")
		default:
			if name == "force-reboot" && strings.EqualFold(value.text, "false") {
				conv.Note(importer.Differs, key, "The chart reads a quoted false as true. The import reads it as false.")
			}
			conv.addArgument(name, value.text)
		}
	}
}

func (conv *conversion) chartExtraArgs(c *chart) {
	var extra map[string]scalar
	take(c, "extraArgs", &extra)
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		f, known := flags[name]
		switch value := extra[name]; {
		case strings.HasPrefix(name, "-"):
			c.err = cmp.Or(c.err, fmt.Errorf("extraArgs has the key %s: leave out its leading dashes, which the chart adds", flagWord.FindString(name)))
		case value.text == "" && known && f.kind != boolean:
			c.err = cmp.Or(c.err, fmt.Errorf("extraArgs.%s has no value", name))
		case value.text == "":
			conv.container.Args = append(conv.container.Args, "--"+name)
		default:
			if known && !value.truthy {
				conv.Note(importer.Differs, "extraArgs."+name, "For a bare %s the chart passes the flag without its value. The import takes the value as written.", value.text)
			}
			conv.addArgument(name, value.text)
		}
	}
}

func (conv *conversion) chartMetrics(c *chart) {
	var monitor importer.ServiceMonitor
	interval := "60s"
	take(c, "metrics.create", &boolText{&monitor.Enabled})
	take(c, "metrics.labels", &monitor.Labels)
	take(c, "metrics.interval", &interval)
	if !monitor.Enabled {
		if len(monitor.Labels) > 0 {
			conv.Note(importer.NoEquivalent, "metrics.labels", "They have no effect without metrics.create.")
		}
		return
	}
	if d, err := time.ParseDuration(interval); err == nil && d >= time.Second && d <= 2*time.Minute {
		monitor.Interval = fmt.Sprintf("%ds", d/time.Second)
	} else {
		conv.Note(importer.Differs, "metrics.interval", "Refit's alerts need an interval from 1s to 2m, so its default stays.")
	}
	conv.Values.Metrics.ServiceMonitor = monitor
}
