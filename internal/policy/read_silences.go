package policy

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const usualLapse, longestLapse = 5 * time.Minute, time.Hour

var alertLabel = regexp.MustCompile(`^[a-zA-Z_]\w*$`)

// Silence is one entry of spec.silences, parsed.
type Silence struct {
	gates.Server
	NodeLabels  []string
	Matchers    []gates.Matcher
	LapsesAfter time.Duration
}

func (r *reader) silences(specs []v1.Silence) (silences []Silence) {
	for i, spec := range specs {
		field := fmt.Sprintf("silences[%d]", i)
		silence := Silence{NodeLabels: slices.Compact(slices.Sorted(slices.Values(spec.NodeLabels))), LapsesAfter: usualLapse}
		if len(silence.NodeLabels) == 0 {
			silence.NodeLabels = []string{"instance", "node"}
		}
		for _, label := range silence.NodeLabels {
			if !alertLabel.MatchString(label) {
				r.fail(field+".nodeLabels", "has %q: use the names of alert labels, such as node", label)
			}
		}
		if r.timeout(field+".lapsesAfter", spec.LapsesAfter, &silence.LapsesAfter); silence.LapsesAfter > longestLapse {
			r.fail(field+".lapsesAfter", "is %s: use at most %s", spec.LapsesAfter, text.Duration(longestLapse))
		}
		var err error
		if silence.Matchers, err = gates.ReadPlainMatchers(spec.Matchers); err == nil {
			silence.Server, err = gates.ReadServer(spec.GateServer)
		}
		if err != nil {
			r.failWith(field, err)
			continue
		}
		silences = append(silences, silence)
	}
	return silences
}
