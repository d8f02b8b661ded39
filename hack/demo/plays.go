package main

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
)

const blockedNode = "node-b2"

func playRollout(l *lab.Lab, start func() error) error {
	if err := start(); err != nil {
		return err
	}
	return waitForTheEnd(l)
}

func waitForTheEnd(l *lab.Lab) error {
	if err := l.WaitUntilUpdated(); err != nil {
		return err
	}
	_, err := l.WaitForPolicy(policyName, refitv1.PolicyProgressing, metav1.ConditionFalse, refitv1.ReasonUpToDate)
	return err
}

func crashShopOn(l *lab.Lab, version string) {
	for _, app := range []string{"web", "api", "db"} {
		l.SetFate(lab.Match{App: app, OSVersion: version}, kubelet.Crashes)
	}
}

func playBadRelease(l *lab.Lab, start func() error) error {
	crashShopOn(l, lab.NewVersion)
	pods := len(l.Pods(""))
	if err := start(); err != nil {
		return err
	}
	if _, err := l.WaitForPolicy(policyName, refitv1.PolicyHalted, metav1.ConditionTrue, refitv1.ReasonBadRelease); err != nil {
		return err
	}
	updated := slices.DeleteFunc(l.Hosts(), func(h *lab.Host) bool { return h.Version() != lab.NewVersion })
	if len(updated) != 1 {
		return fmt.Errorf("%d nodes took the bad release", len(updated))
	}
	l.Observer.ExpectFailed(updated[0].Name)
	_, err := l.WaitForNode(updated[0].Name, refitv1.PhaseFailed, refitv1.ReasonBadRelease)
	err = errors.Join(err, l.Wait("every pod to be ready", func() bool {
		now := l.Pods("")
		return l.Node(updated[0].Name).Spec.Unschedulable && len(now) == pods && !slices.ContainsFunc(now, func(pod *corev1.Pod) bool { return !lab.PodReady(pod) })
	}))
	if err == nil {
		fmt.Printf("One node was updated, and all %d pods are ready.\n", pods)
	}
	return err
}

func playBlocked(l *lab.Lab, start func() error) error {
	err := l.Run(lab.Workload{Namespace: "shop", Name: "ledger", On: []string{blockedNode}, MaxUnavailable: "0"})
	if err = errors.Join(err, start()); err != nil {
		return err
	}
	var others []string
	for _, host := range l.Hosts() {
		if host.Name != blockedNode {
			others = append(others, host.Name)
		}
	}
	if err := l.WaitUntilUpdated(others...); err != nil {
		return err
	}
	if _, err := l.WaitForNode(blockedNode, refitv1.PhaseBlocked, refitv1.ReasonDrainTimeout); err != nil {
		return err
	}
	fmt.Println("All other nodes are done. Relaxing PodDisruptionBudget shop/ledger, and nothing else.")
	if _, err := l.Kubectl(l.Context(), "", "patch", "pdb", "ledger", "--namespace=shop", "--type=merge", "--patch", `{"spec":{"maxUnavailable":1}}`); err != nil {
		return err
	}
	return waitForTheEnd(l)
}
