package main

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/hack/bench/verdict/world"
)

// outcomes are those of one planner.
type outcomes []world.Outcome

type test func(world.Outcome) bool

func good(o world.Outcome) bool          { return o.Kind == world.Good }
func bad(o world.Outcome) bool           { return !good(o) }
func needsPerson(o world.Outcome) bool   { return o.Barred || !o.Finished }
func barred(o world.Outcome) bool        { return o.Barred }
func barRight(o world.Outcome) bool      { return o.BarRight }
func stoppable(o world.Outcome) bool     { return o.ShowedInTime }
func stopped(o world.Outcome) bool       { return o.Spared > 0 }
func wentNoFurther(o world.Outcome) bool { return o.RebootsAfter == 0 }
func keptDown(o world.Outcome) int       { return o.KeptDown }
func leftFailing(o world.Outcome) int    { return o.LeftFailing }

func not(t test) test { return func(o world.Outcome) bool { return !t(o) } }

func (all outcomes) where(t test) outcomes { return slices.DeleteFunc(slices.Clone(all), not(t)) }

func (all outcomes) share(t test) string {
	if len(all) == 0 {
		return "-"
	}
	n := len(all.where(t))
	return fmt.Sprintf("%.1f%% (%d/%d)", 100*float64(n)/float64(len(all)), n, len(all))
}

func (all outcomes) total(of func(world.Outcome) int) string {
	sum, releases := 0, 0
	for _, o := range all {
		sum, releases = sum+of(o), releases+min(of(o), 1)
	}
	return fmt.Sprintf("%d in %d releases", sum, releases)
}

// addedTime is a quantile, over the good rollouts that finished, of the time under suspicion outside outages, as a share of the time under none.
func (all outcomes) addedTime(quantile float64) string {
	var added []float64
	for _, o := range all.where(good).where(not(needsPerson)) {
		added = append(added, float64(o.Suspected-o.SuspectedInOutages)/float64(o.Took-o.Suspected))
	}
	if len(added) == 0 {
		return "-"
	}
	slices.Sort(added)
	return fmt.Sprintf("%.1f%%", 100*added[int(quantile*float64(len(added)))])
}

type measure struct {
	name, target string
	of           func(outcomes) string
}

var measures = []measure{
	{"Good releases barred or stopped", "<= 0.5%", func(all outcomes) string { return all.where(good).share(needsPerson) }},
	{"Bars that are right", ">= 99%", func(all outcomes) string { return all.where(barred).share(barRight) }},
	{"Bad releases stopped", ">= 99%", func(all outcomes) string { return all.where(stoppable).share(stopped) }},
	{"No node started after the first failure", ">= 95%", func(all outcomes) string { return all.where(stoppable).share(wentNoFurther) }},
	{"Time added by suspicions, median", "<= 10%", func(all outcomes) string { return all.addedTime(0.5) }},
	{"Pods kept down", "0", func(all outcomes) string { return all.total(keptDown) }},

	{"Time added by suspicions, 90th percentile", "", func(all outcomes) string { return all.addedTime(0.9) }},
	{"Good releases barred", "", func(all outcomes) string { return all.where(good).share(barred) }},
	{"Good releases stopped by a drain that cannot finish", "", func(all outcomes) string {
		return all.where(good).share(func(o world.Outcome) bool { return o.CannotDrain })
	}},
	{"Good releases with a suspicion that paged", "", func(all outcomes) string {
		return all.where(good).share(func(o world.Outcome) bool { return o.Paged })
	}},
	{"Pods evicted outside a drain, in good releases", "", func(all outcomes) string {
		return all.where(good).total(func(o world.Outcome) int { return o.Evictions })
	}},
	{"Bad releases that showed too late, or never", "", func(all outcomes) string { return all.where(bad).share(not(stoppable)) }},
	{"Pods left failing while an old node had room", "", func(all outcomes) string { return all.total(leftFailing) }},
}
