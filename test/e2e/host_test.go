package e2e

import (
	"sync"
	"testing"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

const otherVersion = "1.20.5"

var leftovers = map[string]func(*lab.Host){
	"idle":          func(*lab.Host) {},
	"staged-target": func(h *lab.Host) { h.Bottlerocket.Preload(lab.NewVersion, false) },
	"ready-target":  func(h *lab.Host) { h.Bottlerocket.Preload(lab.NewVersion, true) },
	"staged-other":  func(h *lab.Host) { h.Bottlerocket.Preload(otherVersion, false) },
	"ready-other":   func(h *lab.Host) { h.Bottlerocket.Preload(otherVersion, true) },
}

// killAfterEachKindOfCall kills the agent's process the first time that it
// makes each call that changes the host, before it hears the answer.
func killAfterEachKindOfCall() func(*lab.Host, string, string) {
	var made sync.Map
	return func(h *lab.Host, method, path string) {
		if _, before := made.LoadOrStore(method+path, true); !before && method != "GET" {
			h.RestartAgent()
		}
	}
}

func TestImageLeftOnTheHostEndsOnTheTargetWithOneReboot(t *testing.T) {
	t.Parallel()
	options := lab.Options{Versions: []string{lab.OldVersion, otherVersion, lab.NewVersion}}
	var names []string
	for name, prepare := range leftovers {
		names = append(names, name, name+"-killed")
		options.Nodes = append(options.Nodes,
			lab.NodeSpec{Name: name, Prepare: prepare},
			lab.NodeSpec{Name: name + "-killed", Prepare: prepare, OnRequest: killAfterEachKindOfCall()})
	}
	l := labtest.New(t, options)

	l.ApplyPolicy("all", "budget: {maxUnavailable: 100%}")
	l.WaitUntilUpdated()

	expectReboots(t, l, names...)
	for _, host := range l.Hosts() {
		if lock, ignoreWaves := host.Bottlerocket.Settings(); host.Version() != lab.NewVersion || lock != "latest" || ignoreWaves {
			t.Errorf("%s runs %s with version-lock %s and ignore-waves %v", host.Name, host.Version(), lock, ignoreWaves)
		}
	}
}

func TestPinningAnOlderVersionGoesBack(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{Version: lab.NewVersion})
	l.ApplyPolicy("all", "version: {pin: v"+lab.OldVersion+"}")
	l.WaitUntilUpdated()
	if got := l.Host("n1").Version(); got != lab.OldVersion {
		t.Errorf("n1 runs %s", got)
	}
}
