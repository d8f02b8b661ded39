package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
)

const (
	searchNode   = "node-b2"
	outageLength = 25 * time.Second
	// shortBackOff stands for a kubelet's 10 seconds, to keep the demo short.
	shortBackOff = 2 * time.Second
)

var noisyStory = fmt.Sprintf(`%s is a good release, but the cluster is noisy:

  - the first pods of api on the canary exit once at their start;
  - thumbnails crashes every few seconds, on any node;
  - search has a local volume on %s, and crashes twice after that node's reboot;
  - a dependency of web goes down for %s just as the canary gets its first pods, and no new pod of web runs without it.

Refit pauses when it has a doubt, and goes on by itself.`, lab.NewVersion, searchNode, outageLength)

func playNoisy(l *lab.Lab, start func() error) error {
	if err := l.Run(
		lab.Workload{Namespace: "shop", Name: "thumbnails", Replicas: 3},
		lab.Workload{Kind: lab.StatefulSet, Namespace: "shop", Name: "search", LocalVolumeOn: searchNode},
	); err != nil {
		return err
	}
	l.Outage("api", func(lasted time.Duration, b *kubelet.Behaviour) {
		if lasted < outageLength {
			b.Fate, b.CrashLimit = kubelet.Crashes, 1
		}
	})
	l.Behave(lab.Match{App: "search", OSVersion: lab.NewVersion}, func(b *kubelet.Behaviour) {
		b.Fate, b.CrashLimit, b.BackOff = kubelet.Crashes, 2, shortBackOff
	})
	l.MakeFlaky("thumbnails", 6*time.Second, shortBackOff)
	l.Outage("web", func(lasted time.Duration, b *kubelet.Behaviour) {
		if lasted < outageLength {
			b.Fate, b.BackOff = kubelet.Crashes, shortBackOff
		}
	})
	if err := playRollout(l, start); err != nil {
		return err
	}
	suspicions := len(slices.DeleteFunc(l.Events(), func(e lab.Event) bool { return e.Reason != bus.ReasonReleaseSuspected }))
	if suspicions == 0 {
		return errors.New("the noise raised no suspicion")
	}
	fmt.Println("Every suspicion ended by itself. Nothing was barred, and no person was needed.")
	return nil
}
