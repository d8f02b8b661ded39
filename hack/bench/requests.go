package main

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/test/lab"
)

// requests counts what Refit's accounts asked of the API server, from the audit log.
type requests struct {
	// byKind counts by account, verb and resource. It leaves out what the fields below count.
	byKind                  map[string]int
	events, leases, watches int
}

func countRequests(l *lab.Lab, from, until time.Time) (requests, error) {
	all, err := l.Observer.Requests()
	counts := requests{byKind: map[string]int{}}
	for _, r := range all {
		account := r.Account(lab.Namespace)
		switch {
		case account == "" || r.Received.Before(from) || r.Received.After(until):
		case r.Resource == "events":
			counts.events++
		case r.Resource == "leases":
			counts.leases++
		case r.Verb == "watch":
			counts.watches++
		default:
			what := strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/")
			counts.byKind[strings.TrimSpace(strings.TrimPrefix(account, "refit-")+" "+r.Verb+" "+what)]++
		}
	}
	return counts, err
}

func (r requests) total() (sum int) {
	for _, count := range r.byKind {
		sum += count
	}
	return sum
}

// kinds gives a figure for each kind, divided by per.
func (r requests) kinds(per float64) (figures []figure) {
	for _, kind := range slices.Sorted(maps.Keys(r.byKind)) {
		figures = append(figures, figure{measure: "  " + kind, got: float64(r.byKind[kind]) / per})
	}
	return figures
}

// perNode gives the figures of a rollout. They include watch renewals, which only the figures of an idle fleet leave out.
func (r requests) perNode(nodes, evictions, allowed int) []figure {
	per := float64(nodes)
	pods := float64(evictions) / per
	return slices.Concat(
		[]figure{{measure: "API requests per node", got: float64(r.total()+r.watches) / per, target: float64(allowed) + pods}},
		r.kinds(per),
		[]figure{
			{measure: "  watch renewals", got: float64(r.watches) / per},
			{measure: "Pods evicted per node", got: pods},
			{measure: "Events per node, not counted above", got: float64(r.events) / per},
		})
}
