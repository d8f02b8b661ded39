package kured

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

const envPrefix = "KURED_"

// readFlags works out what kured would run with: its arguments, and then its variables.
func (conv *conversion) readFlags() error {
	c := conv.container
	args := c.Args
	if len(c.Command) > 0 {
		if path.Base(c.Command[0]) != "kured" {
			return fmt.Errorf("the container runs %s, so kured's flags cannot be read: import a copy whose command is /usr/bin/kured and its flags", quote(flagWord.FindString(path.Base(c.Command[0]))))
		}
		args = slices.Concat(c.Command[1:], c.Args)
	}
	for _, from := range c.EnvFrom {
		if strings.HasPrefix(envPrefix, from.Prefix) || strings.HasPrefix(from.Prefix, envPrefix) {
			return fmt.Errorf("envFrom can set any flag, the schedule's too: import a copy that lists its %s variables under env instead", envPrefix)
		}
		conv.Note(importer.NoEquivalent, "envFrom", "Refit's agent takes no variables.")
	}
	if err := conv.readArguments(args); err != nil {
		return err
	}
	if err := conv.readVariables(c.Env); err != nil {
		return err
	}
	// kured's own manifest shows these as --flag="", but no shell takes the quotes off.
	for _, name := range []string{"drain-pod-selector", "metrics-host", "notify-url", "prefer-no-schedule-taint", "reboot-sentinel-command"} {
		if conv.text(name) == `""` {
			delete(conv.values, name)
			conv.Note(importer.Differs, "--"+name, `kured takes "" as two quotation marks. The import takes it as not set.`)
		}
	}
	for _, name := range flagNames {
		switch source := conv.hidden[name]; {
		case source == "" || name == "node-id" || name == "notify-url" || name == "slack-hook-url":
		case flags[name].optional:
			conv.Note(importer.ToDo, "--"+name, "It comes from %s, which is not read. To carry it over, import a copy with the value written out.", source)
		default:
			return fmt.Errorf("--%s comes from %s, and affects when or how nodes reboot: import a copy with the value written out", name, source)
		}
	}
	return nil
}

func (conv *conversion) readArguments(args []string) error {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			if i+1 < len(args) {
				conv.Note(importer.NoEquivalent, "--", "kured ignores the arguments after it, and so does the import.")
			}
			break
		}
		key, value, hasValue := strings.Cut(arg, "=")
		word := flagWord.FindString(key)
		name := strings.TrimLeft(word, "-")
		f, known := flags[name]
		if source := reference.FindString(key); source != "" {
			return fmt.Errorf("argument %d holds %s, and can be any flag: import a copy with it written out", i+1, source)
		}
		switch {
		case known && key != "--"+name:
			return fmt.Errorf("argument %d is not a flag as kured reads them: write --%s=VALUE", i+1, name)
		case !strings.HasPrefix(arg, "-"):
			conv.Note(importer.NoEquivalent, fmt.Sprintf("argument %d", i+1), "It is no flag, so kured ignores it. A flag that is true or false takes its value only after =.")
			continue
		case !known:
			conv.Note(importer.NoEquivalent, word, "kured 1.23 has no such flag. Check its spelling.")
			if !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
			}
			continue
		case hasValue:
		case f.kind == boolean:
			value = "true"
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			return fmt.Errorf("--%s has no value", name)
		default:
			i++
			value = args[i]
		}
		if value, source := expand(value, conv.container.Env); source != "" {
			conv.hide(name, source)
		} else if err := conv.set(name, value); err != nil {
			return err
		}
	}
	return nil
}

func (conv *conversion) readVariables(env []corev1.EnvVar) error {
	for i, variable := range env {
		if slices.ContainsFunc(env[i+1:], func(later corev1.EnvVar) bool { return later.Name == variable.Name }) {
			continue
		}
		at := slices.IndexFunc(flagNames, func(name string) bool { return variableOf(name) == variable.Name })
		if at < 0 {
			conv.Note(importer.NoEquivalent, variable.Name, "The variable sets no flag of kured 1.23, and Refit's agent takes no variables.")
			continue
		}
		name := flagNames[at]
		value, source := expand(variable.Value, env[:i])
		if variable.ValueFrom != nil {
			source = describe(variable.ValueFrom)
		}
		// In a variable, unlike in an argument, 010 is ten.
		if n, err := strconv.Atoi(value); err == nil && flags[name].kind == number {
			value = strconv.Itoa(n)
		}
		if flags[name].kind == repeated {
			conv.Note(importer.NoEquivalent, variable.Name, "kured ignores this variable, and so does the import. To wait for those pods, add them to drain.mustFinish.pods.")
		} else if source != "" {
			conv.hide(name, source)
		} else if err := conv.set(name, value); err != nil {
			return fmt.Errorf("%s: %w", variable.Name, err)
		}
	}
	return nil
}

func variableOf(name string) string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func describe(from *corev1.EnvVarSource) string {
	switch {
	case from.SecretKeyRef != nil:
		return fmt.Sprintf("the key %s of the Secret %s", quote(from.SecretKeyRef.Key), quote(from.SecretKeyRef.Name))
	case from.ConfigMapKeyRef != nil:
		return fmt.Sprintf("the key %s of the ConfigMap %s", quote(from.ConfigMapKeyRef.Key), quote(from.ConfigMapKeyRef.Name))
	}
	return "a valueFrom"
}

var reference = regexp.MustCompile(`\$\$|\$\([\w.-]{1,253}\)`)

// expand fills in variables as the kubelet does. source names one whose value the input does not show.
func expand(text string, env []corev1.EnvVar) (value, source string) {
	value = reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		name := found[2 : len(found)-1]
		for _, variable := range slices.Backward(env) {
			if variable.Name != name {
				continue
			}
			if variable.ValueFrom != nil || reference.MatchString(variable.Value) {
				source = found
			}
			return variable.Value
		}
		// The kubelet adds variables of its own, in capitals. It leaves the likes of $(hostname) to the shell.
		if name == strings.ToUpper(name) {
			source = found
		}
		return found
	})
	return value, source
}
