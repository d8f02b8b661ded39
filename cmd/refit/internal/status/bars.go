package status

import (
	"slices"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// BarsNotShownByAHalt leaves out the bars of a policy that is halted for a bad release, where the next step is a rollback.
func (s Summary) BarsNotShownByAHalt() []v1.Bar {
	return slices.DeleteFunc(slices.Clone(s.Bars), func(bar v1.Bar) bool {
		return slices.ContainsFunc(s.Policies, func(p Policy) bool { return p.Name == bar.Policy && p.Reason == v1.ReasonBadRelease })
	})
}

func barsText(out term.Screen, bars []v1.Bar) string {
	rows := [][]term.Cell{term.Row("VERSION", "HOSTS", "FAILED UNDER POLICY")}
	for _, bar := range bars {
		rows = append(rows, term.Row(bar.Version, bar.Group, bar.Policy))
	}
	return out.Paint(term.Bold, "Barred releases") + "\n" + out.Folded(rows...) +
		out.Paragraph("", `No policy installs them. If one is sound after all, run "refit resume POLICY --lift-bar --version VERSION".`)
}
