package main

import (
	"context"
	"fmt"
	"time"

	"github.com/refit-operator/refit/test/lab"
)

// single updates five nodes one at a time, which is the case on which kured was measured.
func single(ctx context.Context, b *bench) error {
	const podsPerNode = 5
	w := work{nodes: 5, budget: 1, podStop: time.Second, reboot: 5 * time.Second, podStart: time.Second}
	nodes := lab.Nodes(w.nodes, lab.NodeSpec{})
	return b.inLab(ctx, w.options(nodes), func(l *lab.Lab) error {
		var names []string
		for _, node := range nodes {
			names = append(names, node.Name)
		}
		var workloads []lab.Workload
		for i := range podsPerNode {
			workloads = append(workloads, lab.Workload{Name: fmt.Sprint("app-", i), On: names})
		}
		if err := l.Run(workloads...); err != nil {
			return err
		}
		if err := b.awaitStatuses(l); err != nil {
			return err
		}
		began := time.Now()
		took, err := b.roll(l, "1")
		if err != nil {
			return err
		}
		b.record(figure{measure: "Rollout", unit: "s", got: took.Seconds(), ideal: w.ideal().Seconds()})
		return b.judge(l, began, 0.5, 27)
	})
}
