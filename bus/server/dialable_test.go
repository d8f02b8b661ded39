package server

import (
	"fmt"
	"testing"
)

func TestHostPortIsAdvertisedInEitherFamily(t *testing.T) {
	got, err := dialable([]string{"10.0.0.1:4222", "fd00::1:4222", "[fd00::2]:4222"})
	if want := "[10.0.0.1:4222 [fd00::1]:4222 [fd00::2]:4222]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}
