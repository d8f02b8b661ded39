package kured

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

const (
	defaultSentinel = "/var/run/reboot-required"
	systemctlReboot = "/bin/systemctl reboot"
	// systemdReboot is SIGRTMIN+5, which an unprivileged agent sends.
	systemdReboot = 39
)

// sentinelPath matches the paths that the value sentinel.file accepts.
var sentinelPath = regexp.MustCompile(`^(/\.?[^/.\n][^/\n]*)+$`)

func (conv *conversion) sentinel() error {
	if conv.pool.CheckInterval = string(optionalDuration(conv.duration("period"))); conv.given("period") {
		conv.Note(importer.Differs, "--period", "It only sets how often the sentinel is checked. The next node starts as soon as the budget allows; to space them, set budget.gap.")
	} else {
		conv.Note(importer.Differs, "--period", "kured tried once an hour. Refit starts the next node as soon as the budget allows; to space them, set budget.gap.")
	}
	if conv.used("reboot-sentinel-command") {
		if err := conv.checkCommand("reboot-sentinel-command"); err != nil {
			return err
		}
		conv.pool.Sentinel.Command = conv.text("reboot-sentinel-command")
		conv.Note(importer.Differs, "--reboot-sentinel-command", "An exit code above 1, or a run of over 5 minutes, is a failed check. "+
			"It is run again after the drain, so if it also checks the cluster's health, it may say no each time: move that part to a gate.")
		if conv.text("reboot-sentinel") != defaultSentinel {
			conv.Note(importer.NoEquivalent, "--reboot-sentinel", "It has no effect beside --reboot-sentinel-command.")
		}
		return nil
	}
	file, onHost := conv.hostPath(path.Clean(conv.text("reboot-sentinel")))
	if !sentinelPath.MatchString(file) {
		return fmt.Errorf("--reboot-sentinel is %s: use the absolute path of a file", quote(file))
	}
	if !onHost && strings.HasPrefix(file, "/sentinel/") {
		return importer.PatchError("no volume holds " + quote(file))
	}
	if conv.pool.Sentinel.File = file; !onHost {
		conv.Note(importer.Differs, "--reboot-sentinel", "No hostPath volume holds %s, so kured 1.23 looks for it in its container. Refit looks on the host.", quote(file))
	}
	return nil
}

// checkCommand checks that a command can be split into words. Its error leaves out the command, which
// may hold a secret.
func (conv *conversion) checkCommand(name string) error {
	if words, err := shellquote.Split(conv.text(name)); err != nil || len(words) == 0 {
		return fmt.Errorf("--%s is empty or has an open quote: give a command, or leave the flag out", name)
	}
	return nil
}

// hostPath follows a path in the container through the innermost mount that holds it.
func (conv *conversion) hostPath(file string) (string, bool) {
	var mount corev1.VolumeMount
	for _, m := range conv.container.VolumeMounts {
		m.MountPath = path.Clean(m.MountPath)
		if strings.HasPrefix(file+"/", m.MountPath+"/") && len(m.MountPath) > len(mount.MountPath) {
			mount = m
		}
	}
	at := slices.IndexFunc(conv.pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.HostPath != nil })
	if at < 0 || mount.MountPath == "" {
		return file, false
	}
	return path.Join(conv.pod.Volumes[at].HostPath.Path, mount.SubPath, strings.TrimPrefix(file, mount.MountPath)), true
}

func (conv *conversion) reboot() error {
	conv.Policy.Reboot.Delay = optionalDuration(conv.duration("reboot-delay"))
	command, signal := strings.TrimSpace(conv.text("reboot-command")), conv.number("reboot-signal")
	switch method := conv.text("reboot-method"); method {
	case "command":
		if err := conv.checkCommand("reboot-command"); err != nil {
			return err
		}
		conv.pool.RebootCommand = command
		if signal != systemdReboot {
			conv.Note(importer.NoEquivalent, "--reboot-signal", "It has no effect unless --reboot-method is signal.")
		}
	case "signal":
		if signal < 1 || signal > 64 {
			return fmt.Errorf("--reboot-signal is %d: use a signal from 1 to 64", signal)
		}
		if signal != systemdReboot || conv.pool.Sentinel.Command != "" {
			conv.pool.RebootCommand = fmt.Sprintf("/bin/sh -c 'kill -%d 1'", signal)
			conv.Note(importer.Differs, "--reboot-signal", "The pool's rebootCommand sends it, which takes a privileged agent.")
		}
		if command != systemctlReboot {
			conv.Note(importer.NoEquivalent, "--reboot-command", "It has no effect unless --reboot-method is command.")
		}
	default:
		return fmt.Errorf("--reboot-method is %s: use command or signal", quote(method))
	}
	return nil
}
