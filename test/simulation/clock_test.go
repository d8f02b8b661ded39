package simulation

import (
	"container/heap"
	"iter"
	"math/rand/v2"
	"time"
)

// runStart is when every run begins: on the fourth and last Sunday of a month, just after the clocks in Berlin went back.
var runStart = time.Date(2030, time.October, 27, 1, 5, 0, 0, time.UTC)

// clock runs one event at a time, and jumps to the next.
type clock struct {
	now    time.Time
	random *rand.Rand
	events eventQueue
	serial int
	// threads are all that were made. Those that are idle get used again.
	threads, idle []*thread
	running       *thread
}

type event struct {
	at     time.Duration
	serial int
	do     func()
}

type eventQueue []*event

func (q eventQueue) Len() int      { return len(q) }
func (q eventQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q eventQueue) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].serial < q[j].serial
}
func (q *eventQueue) Push(e any) { *q = append(*q, e.(*event)) }
func (q *eventQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func (c *clock) Now() time.Time { return c.now }

func (c *clock) after(wait time.Duration, do func()) {
	c.serial++
	heap.Push(&c.events, &event{c.now.Sub(runStart) + max(0, wait), c.serial, do})
}

func (c *clock) step() {
	next := heap.Pop(&c.events).(*event)
	c.now = runStart.Add(next.at)
	next.do()
}

func (c *clock) chance(percent int) bool { return c.random.IntN(100) < percent }

func (c *clock) between(least, most time.Duration) time.Duration {
	return least + time.Duration(c.random.Int64N(int64(most-least)+1))
}

func pick[T any](c *clock, from ...T) T { return from[c.random.IntN(len(from))] }

// process is one life of a program.
type process struct{ dead bool }

// alarm is a timer of which only the earliest setting counts.
type alarm struct {
	owner *process
	ring  func()
	at    time.Time
}

func (c *clock) set(a *alarm, wait time.Duration) {
	at := c.now.Add(max(0, wait))
	if !a.at.IsZero() && !a.at.After(at) {
		return
	}
	a.at = at
	c.after(wait, func() {
		if a.at.Equal(at) && !a.owner.dead {
			a.at = time.Time{}
			a.ring()
		}
	})
}

// thread runs code that blocks. It is a coroutine, so only the seed decides what runs when.
type thread struct {
	owner *process
	work  func()
	next  func() (struct{}, bool)
	yield func(struct{}) bool
	stop  func()
}

// killed unwinds the thread of a dead process.
type killed struct{}

func (c *clock) spawn(owner *process, work func()) {
	if len(c.idle) == 0 {
		t := &thread{}
		t.next, t.stop = iter.Pull(func(yield func(struct{}) bool) {
			for t.yield = yield; ; {
				t.runWork()
				if c.idle = append(c.idle, t); !yield(struct{}{}) {
					return
				}
			}
		})
		c.threads, c.idle = append(c.threads, t), append(c.idle, t)
	}
	t := c.idle[len(c.idle)-1]
	c.idle, t.owner, t.work = c.idle[:len(c.idle)-1], owner, work
	c.after(0, func() { c.resume(t) })
}

func (t *thread) runWork() {
	defer func() {
		if cause := recover(); cause != nil && cause != (killed{}) {
			panic(cause)
		}
	}()
	if !t.owner.dead {
		t.work()
	}
}

func (c *clock) resume(t *thread) {
	c.running = t
	t.next()
}

func (c *clock) sleep(wait time.Duration) {
	t := c.running
	c.after(wait, func() { c.resume(t) })
	c.suspend()
}

// suspend blocks the running thread until it is resumed. It does not return if its process dies meanwhile.
func (c *clock) suspend() {
	if t := c.running; !t.yield(struct{}{}) || t.owner.dead {
		panic(killed{})
	}
}

func (c *clock) stopThreads() {
	for _, t := range c.threads {
		t.stop()
	}
}
