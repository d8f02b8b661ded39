package scheduler

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// otherStatuses publishes the statuses of UpdateBudgets, or of MaintenanceRequests.
type otherStatuses[S v1.UpdateBudgetStatus | v1.MaintenanceRequestStatus] struct {
	topic func(name string) bus.Topic
	// stored returns false for an object that is gone.
	stored func(name string) (S, bool)
	common func(*S) *v1.ReportedConditions
	send   func(bus.Topic, bus.View[S]) error
	// pause is the least time between two changes of one status.
	pause time.Duration

	last    map[string]sent[S]
	repeats repeats[string, S]
}

func budgetStatuses(deps Dependencies) *otherStatuses[v1.UpdateBudgetStatus] {
	return &otherStatuses[v1.UpdateBudgetStatus]{
		topic: func(name string) bus.Topic { return bus.Topic{Budget: name} },
		stored: func(name string) (v1.UpdateBudgetStatus, bool) {
			if budget := deps.Caches.UpdateBudgets.Get(name); budget != nil {
				return budget.Status, true
			}
			return v1.UpdateBudgetStatus{}, false
		},
		common: func(s *v1.UpdateBudgetStatus) *v1.ReportedConditions { return &s.ReportedConditions },
		send:   deps.Bus.PublishBudgetStatus, pause: policyPause,
	}
}

func requestStatuses(deps Dependencies) *otherStatuses[v1.MaintenanceRequestStatus] {
	return &otherStatuses[v1.MaintenanceRequestStatus]{
		topic: func(name string) bus.Topic { return bus.Topic{Request: name} },
		stored: func(name string) (v1.MaintenanceRequestStatus, bool) {
			if request := deps.Caches.Requests.Get(name); request != nil {
				return request.Status, true
			}
			return v1.MaintenanceRequestStatus{}, false
		},
		common: func(s *v1.MaintenanceRequestStatus) *v1.ReportedConditions { return &s.ReportedConditions },
		send:   deps.Bus.PublishRequestStatus,
	}
}

func (o *otherStatuses[S]) forgetSent() { o.last, o.repeats.now = nil, nil }

func (o *otherStatuses[S]) publish(p *statusPublisher, views []planner.Reported[S], now time.Time) (again time.Time) {
	before := o.last
	o.last, o.repeats.longest = map[string]sent[S]{}, longestStatusRepeat
	o.repeats.begin()
	for _, view := range views {
		stored, exists := o.stored(view.Name)
		if !exists {
			continue
		}
		last := before[view.Name]
		changed := !equal(&last.message, &view.Status)
		if rested := last.at.Add(o.pause); changed && now.Before(rested) {
			changed, again = false, earliest(again, rested)
		} else if changed {
			last = sent[S]{message: view.Status, at: now}
		}
		o.last[view.Name] = last
		stamp := o.common(&stored).Stamp
		if withoutWritersFields(o.common(&stored)); (changed || !equal(&stored, &last.message)) && o.repeats.due(view.Name, last.message, now) {
			publishStatus(p, o.send, o.topic(view.Name), last.message, stamp)
		}
	}
	return earliest(again, o.repeats.next)
}

// withoutWritersFields takes out what the status writer has added.
func withoutWritersFields(status *v1.ReportedConditions) {
	status.Stamp, status.Conditions = v1.Stamp{}, slices.Clone(status.Conditions)
	for i := range status.Conditions {
		status.Conditions[i].LastTransitionTime, status.Conditions[i].ObservedGeneration = metav1.Time{}, 0
	}
}
