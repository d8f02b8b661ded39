package scheduler

import (
	"slices"
	"testing"
	"time"
)

func TestOpenMessageRepeatsEverLessOftenAndAtOnceWhenChanged(t *testing.T) {
	r := repeats[string, string]{longest: 8 * time.Second}
	var sentAt []int
	for second := range 30 {
		message := "first"
		if second >= 25 {
			message = "changed"
		}
		r.begin()
		if r.due("node", message, time.Unix(int64(second), 0)) {
			sentAt = append(sentAt, second)
		}
	}
	if want := []int{0, 2, 6, 14, 22, 25, 27}; !slices.Equal(sentAt, want) {
		t.Errorf("sent at %v, want %v", sentAt, want)
	}
}
