package world

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/refit-operator/refit/internal/cluster"
)

// controller is the kind of object that owns a workload's pods.
type controller string

const (
	deployment  controller = "Deployment"
	statefulSet controller = "StatefulSet"
	daemonSet   controller = "DaemonSet"
	operator    controller = "Database"
	cronJob     controller = "CronJob"
)

var shortNames = map[controller]string{deployment: "web", statefulSet: "store", daemonSet: "daemon", operator: "db", cronJob: "cron"}

// workload is an application with its controller. Its namespace has the same name.
type workload struct {
	name       string
	controller controller
	dice       dice
	habits

	replicas int
	// previous is set while a Deployment rolls from it to current.
	current, previous *revision
	members           []*member
	pods              []*pod
	jobs              []*job
	// due is set while a call of reconcile is queued.
	due bool

	// budget has its PodDisruptionBudget, if any, and healthy is what that last counted.
	budget           []*cluster.Budget
	healthy, counted int

	dependencyDownUntil time.Duration
}

// habits are how a workload behaves on any OS.
type habits struct {
	// startTime is zero without a readiness probe.
	startTime, stopTime time.Duration
	// failsEach is the mean time between a pod's failures. With flapsOnly, it only turns unready for a while.
	failsEach                         time.Duration
	flaky, flapsOnly                  bool
	crashesAtStart, broken            bool
	alwaysPulls, waitsForDependency   bool
	exitsUncleanly                    bool
	hasBudget, letsUnreadyGo          bool
	pinned, awaitsUncordon, onFailure bool
	autoscaled                        bool

	// These are a CronJob's.
	period, runTime time.Duration
	backoffLimit    int
	failingRuns     float64
}

// revision is one template of a workload.
type revision struct {
	hash   string
	labels map[string]string
	// crashes and lacksImage are the two kinds of bad deploy.
	crashes, lacksImage bool
	// replicas is the size of a Deployment's ReplicaSet.
	replicas int
}

func (w *world) addWorkload(kind controller, replicas int) *workload {
	name := fmt.Sprintf("%s%d", shortNames[kind], len(w.workloads))
	a := &workload{name: name, controller: kind, replicas: replicas, dice: newDice(w.Seed, name), dependencyDownUntil: -day}
	a.habits, a.current = w.drawHabits(a), w.newRevision(a)
	w.workloads, w.byKey[string(kind)+"/"+name+"/"+name], w.byNamespace[name] = append(w.workloads, a), a, a
	if kind == statefulSet || kind == operator {
		for i := range replicas {
			a.members = append(a.members, &member{name: fmt.Sprintf("%s-%d", name, i)})
		}
	}
	return a
}

func (w *world) drawHabits(a *workload) habits {
	d, noise := a.dice, w.noise.Factor
	h := habits{
		stopTime: d.skewed(stopTakes), failsEach: w.noisy(healthyPodCrashesEach), alwaysPulls: d.chance(alwaysPulls), exitsUncleanly: d.chance(exitsUncleanly),
	}
	if a.controller == cronJob {
		h.period, h.runTime, h.backoffLimit, h.onFailure = pick(d, jobPeriods), d.skewed(jobTakes), pick(d, backoffLimits), d.chance(jobsOnFailure)
		if h.broken = d.chance(alwaysBroken * noise); d.chance(flakyJobs * noise) {
			h.failingRuns = d.share(flakyRunsShare)
		}
		return h
	}
	h.startTime, h.crashesAtStart = d.within(pick(d, startTimes)), d.chance(crashesAtStart*noise)
	switch a.controller {
	case daemonSet:
		h.startTime, h.alwaysPulls = min(h.startTime, d.within(daemonStartTime)), false
	case deployment:
		h.autoscaled, h.broken = d.chance(autoscaled) && a.replicas > 1, d.chance(alwaysBroken*noise)
	case statefulSet:
		h.pinned = d.chance(pinned)
	case operator:
		h.pinned, h.onFailure, h.awaitsUncordon = d.chance(pinned), d.chance(operatorOnFailure), d.chance(operatorAwaitsCordon)
	}
	if h.flaky = d.chance(flaky * noise); h.flaky {
		h.failsEach, h.flapsOnly = d.skewed(flakyPodFailsEach), d.chance(flakyInReadinessOnly) && h.startTime > 0
	}
	h.waitsForDependency = d.chance(waitsForDependency) && h.startTime > 0
	h.hasBudget, h.letsUnreadyGo = d.chance(withBudget) && a.replicas > 1 && !h.broken, d.chance(budgetLetsUnreadyGo)
	return h
}

func (w *world) newRevision(a *workload) *revision {
	r := &revision{hash: fmt.Sprintf("r%d", w.nextSerial()), labels: map[string]string{"app": a.name}}
	switch a.controller {
	case deployment:
		r.labels[appsv1.DefaultDeploymentUniqueLabelKey] = r.hash
	case statefulSet, daemonSet:
		r.labels[appsv1.ControllerRevisionHashLabelKey] = r.hash
	}
	return r
}

func (a *workload) String() string {
	parts := []string{fmt.Sprintf("%s %s: %d replicas, ready in %s", a.controller, a.name, max(a.replicas, len(a.members)), a.startTime.Round(time.Second))}
	if a.controller == cronJob {
		parts = []string{fmt.Sprintf("CronJob %s: every %s for %s, backoffLimit %d, %.0f%% of runs fail", a.name, a.period, a.runTime.Round(time.Second), a.backoffLimit, 100*a.failingRuns)}
	}
	note := func(holds bool, text string) {
		if holds {
			parts = append(parts, text)
		}
	}
	note(a.flaky, "each pod fails once in "+a.failsEach.Round(time.Minute).String())
	note(a.flapsOnly, "only in readiness")
	note(a.crashesAtStart, "crashes at start")
	note(a.broken, "always broken")
	note(a.hasBudget, "has a PodDisruptionBudget")
	note(a.pinned, "pinned")
	note(a.awaitsUncordon, "creates no pod while its node is cordoned")
	note(a.onFailure, "restartPolicy OnFailure")
	note(a.autoscaled, "autoscaled")
	return strings.Join(parts, ", ")
}
