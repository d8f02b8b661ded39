package dashboard

import (
	"slices"
	"testing"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestWhichSuspectsAreEvidence(t *testing.T) {
	for name, test := range map[string]struct {
		stages []v1.SuspectStage
		want   []string
	}{
		"NotTheCleared":           {[]v1.SuspectStage{v1.SuspectCleared, v1.SuspectControl}, []string{"Control: Crashing"}},
		"OnlyWhatDecided":         {[]v1.SuspectStage{v1.SuspectRetrial, v1.SuspectConfirmed}, []string{"Confirmed: Crashing"}},
		"AStageFromALaterRelease": {[]v1.SuspectStage{"New"}, []string{"New: Crashing"}},
	} {
		var rollout v1.Rollout
		for _, stage := range test.stages {
			rollout.Suspects = append(rollout.Suspects, v1.Suspect{Name: string(stage), Symptom: "Crashing", Stage: stage})
		}
		ledger := v1.UpdateLedgerSpec{Policies: []v1.PolicyRecord{{Name: "p", Rollouts: []v1.Rollout{rollout}}, {Name: "other", Rollouts: []v1.Rollout{rollout}}}}
		var got []string
		for _, s := range evidenceOf(ledger, "p", time.Now()) {
			got = append(got, s.Title.Text)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
