package drainer

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
)

type announcements struct {
	Runtime
	events []bus.Event
}

func (a *announcements) Announce(_ bus.Topic, event bus.Event) { a.events = append(a.events, event) }

func TestATeamIsToldOnceWhenItsBudgetHoldsUpADrain(t *testing.T) {
	for name, tc := range map[string]struct {
		neverAllows, operator bool
		refusedFor            time.Duration
		want                  int
	}{
		"OrdinaryPacing":       {refusedFor: 59 * time.Second},
		"ALongRefusal":         {refusedFor: time.Minute, want: 2},
		"ItCanNeverOpen":       {neverAllows: true, want: 2},
		"AnOperatorMayOpenIt":  {neverAllows: true, operator: true},
		"TheOperatorHasNotYet": {neverAllows: true, operator: true, refusedFor: time.Minute, want: 2},
	} {
		t.Run(name, func(t *testing.T) {
			heard := &announcements{}
			d := New("refit-system", nil, Caches{}, heard)
			budget := &cluster.Budget{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "b"}, NeverAllows: tc.neverAllows}
			for _, grant := range []string{"first", "first", "second"} {
				d.tellOfRefusal(bus.Task{Ticket: bus.Ticket{Grant: grant}}, bus.Node{Name: "n"}, &cluster.Pod{}, []*cluster.Budget{budget}, tc.operator, tc.refusedFor)
			}
			if len(heard.events) != tc.want || tc.want > 0 && heard.events[0].Object.Namespace != "shop" {
				t.Errorf("two drains gave %+v", heard.events)
			}
		})
	}
}

func TestSurgeIsAdvisedOnlyForAPodThatCanSurge(t *testing.T) {
	for workload, want := range map[string]bool{"Deployment/shop/web": true, "StatefulSet/shop/db": false, "": false} {
		heard := &announcements{}
		New("refit-system", nil, Caches{}, heard).tellOfRefusal(bus.Task{Ticket: bus.Ticket{Grant: "g"}}, bus.Node{Name: "n"}, &cluster.Pod{Workload: workload}, []*cluster.Budget{{NeverAllows: true}}, false, 0)
		if len(heard.events) != 1 || strings.Contains(heard.events[0].Message, "drain.surge") != want {
			t.Errorf("a pod of %q gave %+v", workload, heard.events)
		}
	}
}
