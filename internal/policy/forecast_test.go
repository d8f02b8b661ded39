package policy

import (
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestEachWaveDoublesAfterTheCanaries(t *testing.T) {
	rules := Rules{CanaryNodes: 2}
	for updated, want := range map[int]int{0: 2, 1: 1, 2: 4, 6: 8} {
		if got := rules.AtOnce(updated); got != want {
			t.Errorf("after %d updated nodes, %d may go at once, want %d", updated, got, want)
		}
	}
}

func TestForecastStartsEachWaveInsideAWindow(t *testing.T) {
	var spec v1.UpdatePolicySpec
	if err := yaml.UnmarshalStrict([]byte(`schedule: {windows: [{start: "02:00", end: "03:00"}]}`), &spec); err != nil {
		t.Fatal(err)
	}
	rules, err := Read(spec)
	if err != nil {
		t.Fatal(err)
	}
	forecast := rules.Forecast(time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC), false)
	for _, want := range []string{"Tue 02:00", "Tue 02:40", "Wed 02:00"} {
		if opens := forecast.StartWave(); !opens || forecast.Now.Format("Mon 15:04") != want {
			t.Fatalf("a wave starts at %s (%v), want %s", forecast.Now, opens, want)
		}
		forecast.Now = forecast.Now.Add(40 * time.Minute)
	}
	if forecast.Windows != 1 {
		t.Errorf("%d windows have closed, want 1", forecast.Windows)
	}
	if got := rules.WindowsNeeded(5, 2, 40*time.Minute, time.Hour); got != 3 {
		t.Errorf("five nodes, two at a time, need %d windows, want 3", got)
	}
}
