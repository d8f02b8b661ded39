package planner

import (
	"testing"
	"time"
)

// In these tests two kinds of work meet on one node.

func TestAnUpdateAndARequestDoNotDrainABlockedNodeByTurns(t *testing.T) {
	w := newWorld(t, "drain: {timeout: 1m}", "a").plan()
	timeOut := func() *world { return w.cordon("a").after(2 * time.Minute).restore("a") }
	w.borrow("bios", "a")
	timeOut().expectRequest("bios", "False/Cordoning")
	timeOut().expectRequest("bios", "False/DrainTimeout").expect("a=Blocked/DrainTimeout")

	w.Requests = nil
	w.plan().expect("a=Draining")
}
