package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// sinceValue is the value of --since: a time, or how long ago.
type sinceValue struct {
	text string
	at   time.Time
	ago  time.Duration
}

func sinceFlag(cmd *cobra.Command, usage string) *sinceValue {
	s := &sinceValue{}
	cmd.Flags().Var(s, "since", usage+", such as 90m, 7d, 2027-01-31 (UTC) or 2027-01-31T22:00:00+01:00")
	_ = cmd.RegisterFlagCompletionFunc("since", cobra.FixedCompletions([]string{"10m", "1h", "1d", "7d"}, cobra.ShellCompDirectiveNoFileComp))
	return s
}

func (s *sinceValue) String() string { return s.text }

func (s *sinceValue) Type() string { return "time" }

func (s *sinceValue) Set(text string) error {
	*s = sinceValue{text: text}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, strings.ToUpper(text)); err == nil && !at.IsZero() {
			s.at = at
			return nil
		}
	}
	const day = 24 * time.Hour
	var err error
	if number, inDays := strings.CutSuffix(strings.ToLower(text), "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 64)
		s.ago = time.Duration(min(days, uint64(math.MaxInt64/day))) * day
	} else {
		s.ago, err = time.ParseDuration(strings.ToLower(text))
	}
	if err != nil || s.ago < 0 {
		return errors.New("use how long ago, such as 90m or 7d, or a time, such as 2027-01-31 or 2027-01-31T22:00:00Z")
	}
	return nil
}

// from returns the time that --since names, or the zero time if it was not given.
func (s *sinceValue) from(now time.Time) time.Time {
	if s.text == "" || !s.at.IsZero() {
		return s.at
	}
	return now.Add(-s.ago)
}
