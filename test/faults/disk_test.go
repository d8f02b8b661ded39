//go:build faults

package faults

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// onSmallDisk restarts the bus in a user and mount namespace of its own, where
// its store is a tmpfs with the options, and prepare has run in that. As in a
// pod, /dev/shm is its own too. It returns the store's path as seen from outside.
func onSmallDisk(t *testing.T, s *labtest.Stepper, options, prepare string) string {
	dir := t.TempDir()
	s.Must(os.Mkdir(dir+"/disk", 0o700))
	script := fmt.Sprintf(`#!/bin/sh
exec unshare --user --map-root-user --mount sh -ec '
mount -t tmpfs -o size=64m tmpfs /dev/shm
mount -t tmpfs -o %s tmpfs "$0"
cd "$0"
%s
exec "$@"' "${0%%/*}/disk" %q "$@"
`, options, prepare, s.Programs.Path("refit-service"))
	s.Must(os.WriteFile(dir+"/bus", []byte(script), 0o700))
	s.Service(lab.Bus).UseProgram(dir + "/bus")
	bus := s.Service(lab.Bus).Restart("--store-dir=" + dir + "/disk")
	s.Wait("the bus to start", func() bool { return bus.Ready() || !bus.Running() })
	if !bus.Running() {
		t.Fatalf("the bus exited:\n%s", bus.Output())
	}
	return fmt.Sprintf("/proc/%d/root%s/disk", bus.PID(), dir)
}

func TestRolloutGoesOnWhenTheDiskOfTheBusIsFull(t *testing.T) {
	s := newStepper(t, 2)
	// The second node's last event comes long after the disk has filled.
	expectLastEvent := func() {
		s.Reach(labtest.Settling)
		s.Reach(labtest.Draining)
		s.Reach(labtest.Verifying)
		s.Wait("the bus to keep events in memory", func() bool { return s.Service(lab.Bus).Metric("refit_bus_store_failed") == 1 })
		s.Must(s.Kube.CoreV1().Events(metav1.NamespaceDefault).DeleteCollection(s.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		s.Complete()
		s.Wait("an Event about the last node", func() bool {
			events, err := s.Kube.CoreV1().Events(metav1.NamespaceDefault).List(s.Context(), metav1.ListOptions{FieldSelector: "reason=Updated"})
			return err == nil && slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.InvolvedObject.Name == s.Current })
		})
	}

	s.Case("FilledMidRollout", func(t *testing.T) {
		disk := onSmallDisk(t, s, "size=4m", "")
		s.Reach(labtest.Staging)
		if err := os.WriteFile(disk+"/filler", make([]byte, 5<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
		expectLastEvent()
	})
	s.Case("FullAtTheStart", func(t *testing.T) {
		s.Reach(labtest.Draining)
		onSmallDisk(t, s, "size=1m", "head -c 1048576 /dev/zero > filler")
		expectLastEvent()
	})
	// As on ext4, where a directory needs a block too.
	s.Case("NoRoomForADirectory", func(t *testing.T) {
		s.Reach(labtest.Draining)
		onSmallDisk(t, s, "size=4m,nr_inodes=2", "touch filler")
		expectLastEvent()
	})
}
