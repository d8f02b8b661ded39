package cli

import (
	"strings"
	"testing"
)

const (
	policyHead    = "apiVersion: refit.dev/v1\nkind: UpdatePolicy\nmetadata: {name: nightly}\n"
	nightlyPolicy = policyHead + `spec:
  schedule:
    timeZone: Europe/Berlin # where the team sleeps
    windows:
    - start: "02:30"
      duration: 1h
`
)

func windows(stdin string, args ...string) (status int, stdout, stderr string) {
	return run(stdin, append([]string{"windows", "-f", "-", "--from", "2027-03-27T00:00:00Z", "-n", "2"}, args...)...)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func TestWindowsReadsAPolicyHoweverItWasSaved(t *testing.T) {
	const want = `[{"start":"2027-03-27T01:30:00Z","end":"2027-03-27T02:30:00Z"},{"start":"2027-03-28T01:00:00Z","end":"2027-03-28T02:00:00Z"}]`
	for name, file := range map[string]string{
		"Clean":       nightlyPolicy,
		"Windows":     "\uFEFF" + strings.ReplaceAll("---\n"+nightlyPolicy, "\n", "\r\n"),
		"BareTime":    strings.Replace(nightlyPolicy, `"02:30"`, "2:30", 1),
		"AmongOthers": "# Refit\n---\n---\n{apiVersion: v1, kind: Namespace}\n---\n" + nightlyPolicy + "---\n- text\n",
		"KubectlList": "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(nightlyPolicy+"status: {newer: 1}", "\n", "\n  "),
		"JSON": `{"apiVersion":"refit.dev/v1","kind":"UpdatePolicy",
			"spec":{"schedule":{"timeZone":"Europe/Berlin","windows":[{"cron":"30 2 * * *","duration":"1h"}]}}}`,
	} {
		if status, stdout, stderr := windows(file, "-o", "json"); status != 0 || stderr != "" || squeeze(stdout) != want {
			t.Errorf("%s: got status %d, stderr %q and %s", name, status, stderr, stdout)
		}
	}
}

func TestWindowsPrintsATableInThePolicysZone(t *testing.T) {
	const want = `OPENS                       CLOSES                      LENGTH
Sat 2027-03-27 02:30 CET    Sat 2027-03-27 03:30 CET    1h
Sun 2027-03-28 03:00 CEST   Sun 2027-03-28 04:00 CEST   1h
`
	other := strings.Replace(policyHead, "nightly", "other", 1)
	if _, stdout, stderr := windows(other+"---\n"+nightlyPolicy, "--name", "nightly"); stdout != want {
		t.Errorf("got stderr %q and\n%s", stderr, stdout)
	}
}

func TestWindowsShowsWhereThereIsNoBound(t *testing.T) {
	if status, stdout, stderr := windows(policyHead, "-o", "json"); status != 0 || stdout != "[]\n" || !strings.Contains(stderr, "open at all times") {
		t.Errorf("without a schedule: got status %d, %q and %q", status, stdout, stderr)
	}
	frozen := policyHead + "spec: {schedule: {freezes: [{from: 2027-04-01T00:00:00Z, until: 2027-04-02T00:00:00+02:00}]}}"
	const want = `[{"start":null,"end":"2027-04-01T00:00:00Z"},{"start":"2027-04-01T22:00:00Z","end":null}]`
	if _, stdout, stderr := windows(frozen, "-o", "json"); squeeze(stdout) != want {
		t.Errorf("with only a freeze: got %s and %q", stdout, stderr)
	}
}

func TestWindowsNamesEachFaultInOneLine(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(nightlyPolicy, from, to, 1) }
	for want, test := range map[string]struct {
		file string
		args []string
	}{
		"holds no policy":                           {file: "# nothing"},
		"--name: nightly, nightly":                  {file: nightlyPolicy + "---\n" + nightlyPolicy},
		"with --name: nightly":                      {nightlyPolicy, []string{"--name", "daily"}},
		"apiVersion must be refit.dev/v1":           {file: edit("/v1", "/v2")},
		"line 2":                                    {file: "a: b\n\tc: d"},
		`key "duration" already set`:                {file: nightlyPolicy + "      duration: 2h"},
		`unknown field "spec.schedule.timezone"`:    {file: edit("timeZone", "timezone")},
		"duration must be a duration with its unit": {file: edit("1h", "60")},
		"windows.days must be a list":               {file: nightlyPolicy + "      days: Sat"},
		"weeksOfMonth must be a whole number":       {file: nightlyPolicy + `      weeksOfMonth: ["2"]`},
		`timeZone is "Europe/Berln"`:                {file: edit("Berlin", "Berln")},
		`spec.drain.timeout is "2d"`:                {file: nightlyPolicy + "  drain: {timeout: 2d}"},
		`--from is "tomorrow"`:                      {nightlyPolicy, []string{"--from", "tomorrow"}},
		"-n is 0":                                   {nightlyPolicy, []string{"-n", "0"}},
		"use table or json":                         {nightlyPolicy, []string{"-o", "xml"}},
		"give -f once":                              {nightlyPolicy, []string{"-f", "more"}},
	} {
		status, stdout, stderr := windows(test.file, test.args...)
		if status == 0 || stdout != "" || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("got status %d, stdout %q, stderr %q; want a failure and one line with %q", status, stdout, stderr, want)
		}
	}
}
