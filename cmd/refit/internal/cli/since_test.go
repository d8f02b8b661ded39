package cli

import (
	"testing"
	"time"
)

func TestSinceTakesATimeOrHowLongAgo(t *testing.T) {
	now := time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m": "2027-01-31T10:30:00Z", "7D": "2027-01-24T12:00:00Z", "0": "2027-01-31T12:00:00Z", "99999999999d": "1734-10-23T12:00:00Z",
		"2027-01-02": "2027-01-02T00:00:00Z", "2027-01-02t03:00:00+01:00": "2027-01-02T02:00:00Z",
		"": "", "-1h": "", "-1d": "", "d": "", "yesterday": "", "2027-02-30": "", "9999999999h": "",
	} {
		var since sinceValue
		got := ""
		if since.Set(text) == nil {
			got = since.from(now).UTC().Format(time.RFC3339)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
