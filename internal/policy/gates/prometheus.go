package gates

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var errNotPrometheus = errors.New("the answer is not from Prometheus's API: check the url")

// prometheusData unwraps a whole and successful answer.
func prometheusData[T any](body []byte) (*T, error) {
	var answer struct {
		Status   string
		Data     *T
		Warnings []string
		// IsPartial is how a VictoriaMetrics cluster says that a storage node did not answer.
		IsPartial bool
	}
	if json.Unmarshal(body, &answer) != nil || answer.Status != "success" || answer.Data == nil {
		return nil, errNotPrometheus
	}
	if answer.IsPartial {
		return nil, errors.New("the answer is partial, since a part of the server did not answer")
	}
	for _, warning := range answer.Warnings {
		// Prometheus 2 lists its hints on style among the warnings.
		if !strings.HasPrefix(warning, "PromQL info") {
			return nil, errors.New("the answer has warnings, so it may be incomplete")
		}
	}
	return answer.Data, nil
}

// Query is a gate that a PromQL query opens.
type Query struct {
	Server
	Text string
	// HasNodeNames means that the text grows with the number of updated nodes.
	HasNodeNames bool
}

func readQuery(spec v1.QueryGate) (*Query, error) {
	if strings.TrimSpace(spec.Query) == "" {
		return nil, errors.New("query is empty: use PromQL that gives 1 when all is well, such as min(up) == bool 1")
	}
	hasNodeNames, err := placeholderIn(spec.Query)
	if err != nil {
		return nil, fmt.Errorf("query %w", err)
	}
	server, err := ReadServer(spec.GateServer)
	return &Query{server, spec.Query, hasNodeNames}, err
}

type sample struct {
	Metric map[string]string
	// Value is a time, and then a number in quotes.
	Value [2]json.RawMessage
}

// Judge requires of an answer from /api/v1/query at least one sample, and that each is 1.
func (*Query) Judge(body []byte) error {
	data, err := prometheusData[struct {
		ResultType string
		Result     json.RawMessage
	}](body)
	if err != nil {
		return err
	}
	var samples []sample
	switch data.ResultType {
	case "vector":
		err = json.Unmarshal(data.Result, &samples)
	case "scalar":
		samples = make([]sample, 1)
		err = json.Unmarshal(data.Result, &samples[0].Value)
	default:
		return errors.New("the query must return an instant vector or a scalar, as min(up) == bool 1 does")
	}
	if err != nil {
		return errNotPrometheus
	}
	if len(samples) == 0 {
		return errors.New("the query returns nothing, and must return 1")
	}
	var others []string
	for _, s := range samples {
		if value, err := strconv.ParseFloat(strings.Trim(string(s.Value[1]), `"`), 64); err != nil || value != 1 {
			others = append(others, s.series())
		}
	}
	switch {
	case len(others) == 0:
		return nil
	case len(samples) == 1 && len(samples[0].Metric) == 0:
		return errors.New("the query does not return 1")
	}
	return fmt.Errorf("the query does not return 1 for %s", text.List(others))
}

func (s sample) series() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(s.Metric)) {
		if name != "__name__" {
			labels = append(labels, fmt.Sprintf("%s=%q", name, s.Metric[name]))
		}
	}
	return s.Metric["__name__"] + "{" + strings.Join(labels, ",") + "}"
}
