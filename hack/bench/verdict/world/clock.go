package world

import (
	"container/heap"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// released is when the hosts first offer the release. The world's times count from it.
var released = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// stamp is a time as the API server stores it.
func stamp(t time.Duration) metav1.Time { return metav1.NewTime(released.Add(t).Truncate(time.Second)) }

// clock runs events in order of time, and those of one time in the order in which they were added.
type clock struct {
	now    time.Duration
	events events
	added  int
}

type event struct {
	at    time.Duration
	order int
	run   func()
}

func (c *clock) after(wait time.Duration, run func()) {
	c.added++
	heap.Push(&c.events, &event{c.now + max(wait, 0), c.added, run})
}

func (c *clock) runUntil(end time.Duration) {
	for len(c.events) > 0 && c.events[0].at <= end {
		next := heap.Pop(&c.events).(*event)
		c.now = next.at
		next.run()
	}
	c.now = end
}

type events []*event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e events) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].order < e[j].order
}
func (e *events) Push(x any) { *e = append(*e, x.(*event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
