package world

import (
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// An episode is noise with an end: an outage, a deploy, a change of scale, or the loss of a host.

const (
	spotNotice = 2 * time.Minute
	spotTaint  = "example.com/spot-interruption"
	// deadNodeDeletedAfter is how long a cloud's controller takes to delete the Node of an instance that is gone.
	deadNodeDeletedAfter = 90 * time.Second
)

func (w *world) startEpisodes() {
	w.recur("dependency", dependencyFailsEach, w.failDependency)
	w.recur("registry", registryFailsEach, func(d dice) {
		w.registryDownUntil = max(w.registryDownUntil, w.outage(d, "the registry"))
	})
	w.registryDownUntil = w.now
	for _, a := range w.workloads {
		if a.controller != cronJob && !a.broken {
			w.recur("deploy/"+a.name, deployEach, func(d dice) { w.deployNew(d, a) })
		}
		if usual := a.replicas; a.autoscaled {
			w.recur("scale/"+a.name, scaleEach, func(d dice) { w.scaleForAWhile(d, a, usual) })
		}
	}
}

// recur begins an episode at random times, except while the world is calm.
func (w *world) recur(stream string, mean time.Duration, begin func(dice)) {
	times, details := newDice(w.Seed, stream), newDice(w.Seed, stream+"/details")
	var wait func()
	wait = func() {
		w.after(times.next(w.noisy(mean)), func() {
			if wait(); !w.calm() {
				begin(details)
			}
		})
	}
	wait()
}

func (w *world) lasts(length time.Duration) { w.episodesEnd = max(w.episodesEnd, w.now+length) }

// outage draws the end of one that begins now.
func (w *world) outage(d dice, what string) time.Duration {
	length := d.within(pick(d, outageLengths))
	w.say("noise", "%s is down for %s", what, length.Round(time.Second))
	w.after(length, func() { w.say("noise", "%s is back", what) })
	w.lasts(length)
	w.record.outages = append(w.record.outages, span{w.now, w.now + length + maxBackOff})
	return w.now + length
}

func (w *world) failDependency(d dice) {
	all := where(w.workloads, func(a *workload) bool { return a.controller != daemonSet })
	d.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	dependants := all[:int(math.Ceil(d.share(dependantsShare)*float64(len(all))))]
	end := w.outage(d, fmt.Sprintf("a dependency of %d workloads", len(dependants)))
	for _, a := range dependants {
		a.dependencyDownUntil = max(a.dependencyDownUntil, end)
	}
}

func (w *world) deployNew(d dice, a *workload) {
	bad, lacksImage, undoneAfter := d.chance(badDeploys), d.chance(0.5), d.within(rolledBackAfter)
	good := a.current
	if a.previous != nil || good.crashes || good.lacksImage {
		return
	}
	next := w.newRevision(a)
	next.crashes, next.lacksImage = bad && !lacksImage, bad && lacksImage
	w.say("noise", "%s deploys %s, bad: %t", a.name, next.hash, bad)
	if w.deploy(a, next); bad {
		w.lasts(undoneAfter)
		w.after(undoneAfter, func() {
			w.say("noise", "%s is rolled back to %s", a.name, good.hash)
			w.deploy(a, good)
		})
	}
}

func (w *world) scaleForAWhile(d dice, a *workload, usual int) {
	replicas, length := max(2, int(math.Round(d.share(scaledTo)*float64(usual)))), d.within(scaledFor)
	if a.replicas != usual || replicas == usual {
		return
	}
	scale := func(to int) {
		w.say("noise", "%s scales from %d to %d", a.name, a.replicas, to)
		a.replicas = to
		w.countBudget(a)
		w.wake(a)
	}
	scale(replicas)
	w.lasts(length)
	w.after(length, func() { scale(usual) })
}

// troubleHost has a host crash now and then, and a spot node be reclaimed.
func (w *world) troubleHost(n *node) {
	w.recur("crash/"+n.name, hostCrashEvery, func(d dice) {
		if off := d.within(crashedHostIsOff); n.up {
			w.lasts(off)
			w.powerOff(n, causeHostCrash)
			w.powerOnAfter(n, off)
		}
	})
	if reclaimed := false; n.spot {
		w.recur("spot/"+n.name, spotLife, func(d dice) {
			if !reclaimed {
				reclaimed = true
				w.reclaim(d, n)
			}
		})
	}
}

func (w *world) reclaim(d dice, n *node) {
	if d.chance(spotWithNotice) {
		w.say("noise", "%s gets notice, and is tainted and emptied", n)
		next := n.object.DeepCopy()
		setTaint(next, spotTaint, corev1.TaintEffectNoSchedule, true)
		w.writeNode(n, next)
		w.deletePodsOn(n, "EvictionByEvictionAPI")
	}
	replaced := spotNotice + d.within(spotReplacedAfter)
	w.lasts(replaced)
	w.after(spotNotice, func() {
		if !n.up {
			// This calls off the boot that was under way.
			n.changes++
		}
		w.powerOff(n, causeSpot)
		w.after(deadNodeDeletedAfter, func() { w.deleteNode(n) })
	})
	w.after(replaced, func() { w.say("host", "%s joins", w.addNode(n.name+"r", n.instanceType, true, w.now)) })
}
