package kured

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

func TestNotesAndErrorsNameWhatTheUserWrote(t *testing.T) {
	for input, want := range map[string]string{
		`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: kured, labels: {team: a, tier: b}},
  spec: {template: {metadata: {labels: {tier: b}}, spec: {containers: [{name: kured, command: [/usr/bin/kured], image: kured}]}}}}`: "labels Not carried over: team.",
		`configuration: {rebootDays: "mo,tu"}`:                          "configuration.rebootDays: it must be a list",
		`configuration: {notifyUrl: [a]}`:                               "configuration.notifyUrl: it must be one text",
		`{configuration: {period: 1h}, extraArgs: {--start-time: 2am}}`: "the key --start-time: leave out its leading dashes",
	} {
		in, err := importer.Read([]byte(input), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
		if err != nil {
			t.Fatal(err)
		}
		result, err := Import(in)
		if got := fmt.Sprint(result.Notes, err); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in %s", input, want, got)
		}
	}
}
