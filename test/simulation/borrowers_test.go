package simulation

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// borrower is another tool with one MaintenanceRequest. It touches its node only while the request is Ready.
type borrower struct {
	w    *world
	name string
	// givesUp is when it withdraws a request that is not Ready. It is zero for one that waits.
	givesUp time.Time
	// returns is set once it has the node.
	returns time.Time
	reboots bool
	// wrongSince is when its request was first seen to be Ready with no cordon.
	wrongSince time.Time
}

// borrow uses few names, so that a request often takes the name of an earlier one.
func (w *world) borrow() {
	b := &borrower{w: w, name: pick(&w.clock, "firmware", "disk"), reboots: w.chance(50)}
	if !w.faults.active || w.api.requests.get(b.name) != nil {
		return
	}
	if w.chance(25) {
		b.givesUp = w.now.Add(w.between(time.Second, time.Minute))
	}
	request := &v1.MaintenanceRequest{
		ObjectMeta: metav1.ObjectMeta{Name: b.name, UID: types.UID(w.newID("mr")), Generation: 1, CreationTimestamp: w.stamp()},
		Spec: v1.MaintenanceRequestSpec{
			NodeName: pick(&w.clock, w.living()...).node.Name, ExpectedDuration: w.anyDuration("", "30s"), IgnoreSchedule: w.chance(30),
		},
	}
	w.logf("MaintenanceRequest %s (%s) is created: %+v", b.name, request.UID, request.Spec)
	if w.suffers(missedRequests, 70) {
		w.missRequests()
	}
	w.api.requests.put(w, request)
	b.look()
}

// missRequests has one scheduler lend a node to a request that another has yet to see.
func (w *world) missRequests() {
	if len(w.schedulers) == 1 {
		w.startScheduler()
	}
	if len(w.schedulers) > 1 {
		length := w.disturb(w.between(10*time.Second, 90*time.Second))
		w.logf("FAULT %s misses requests for %s", w.schedulers[1].name, length)
		w.schedulers[1].requests.holdBack(length)
	}
}

func isReady(request *v1.MaintenanceRequest) bool {
	return meta.IsStatusConditionTrue(request.Status.Conditions, v1.RequestReady)
}

func (b *borrower) look() {
	w, request := b.w, b.w.api.requests.get(b.name)
	m, ready := w.machine(request.Spec.NodeName), isReady(request)
	b.checkReadyEnds(request)
	w.reachIf(requestOverdue, meta.IsStatusConditionTrue(request.Status.Conditions, v1.RequestOverdue))
	if request.Status.Grant != "" && w.suffers(ledgerLostInLoans, 25) {
		w.after(w.between(0, 5*time.Second), func() { w.injectNow(pick(&w.clock, ledgerFaults()...), w.living()[0]) })
	}
	switch has := !b.returns.IsZero(); {
	case has && w.now.After(b.returns):
		w.reach(nodeReturned)
		b.deleteRequest()
		return
	case has && ready && b.reboots && m != nil && m.up && w.chance(30):
		w.reach(borrowerRebooted)
		b.reboots = false
		m.powerOff()
	case has:
	case ready:
		b.returns = w.now.Add(w.between(5*time.Second, pick(&w.clock, 30*time.Second, 3*time.Minute)))
		w.injectSoon(50)
	case !b.givesUp.IsZero() && w.now.After(b.givesUp), !w.faults.active && b.waitsInVain(request, m):
		w.reachIf(requestWithdrawn, request.Status.Grant != "")
		b.deleteRequest()
		return
	}
	w.after(w.between(time.Second, 8*time.Second), b.look)
}

// waitsInVain is true if the node cannot be drained, or Refit has said that the request must be made anew.
func (b *borrower) waitsInVain(request *v1.MaintenanceRequest, m *machine) bool {
	ready := meta.FindStatusCondition(request.Status.Conditions, v1.RequestReady)
	return m == nil || m.blocked() || ready != nil && (ready.Reason == string(v1.ReasonUncordoned) || strings.Contains(ready.Message, "create it anew"))
}

func (b *borrower) deleteRequest() {
	w := b.w
	w.logf("MaintenanceRequest %s is deleted", b.name)
	w.api.requests.remove(b.name)
	if w.chance(40) {
		w.after(w.between(0, pick(&w.clock, 10*time.Millisecond, time.Minute)), w.borrow)
	}
}
