package server

import (
	"bytes"
	"slices"
	"testing"
	"time"
)

func FuzzListenAndAdvertisedAddressesReadBackTheSame(f *testing.F) {
	for _, seed := range []string{"", ":0", "127.0.0.1:4222", "fd00::1:4222", "[::]:1", "localhost:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if listen, err := parseListen(text); err == nil {
			again, err := parseListen(listen.String())
			check(t, err)
			expect(t, text, again, listen)
		}
		addresses, _ := dialable([]string{text})
		for _, address := range addresses {
			if again, err := dialable([]string{address.String()}); address.Addr().IsUnspecified() || !slices.Contains(again, address) {
				t.Errorf("%q gave %v, and then %v, %v", text, address, again, err)
			}
		}
	})
}

func FuzzAStoredCAIsWrittenBackWhole(f *testing.F) {
	fresh, err := authorities{}.rolled(time.Now())
	if err != nil {
		f.Fatal(err)
	}
	keys, err := fresh.keys()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fresh.bundle(), keys)
	f.Add(bytes.Repeat(fresh.bundle(), 2), keys)
	f.Add([]byte("junk"), []byte{})
	f.Fuzz(func(t *testing.T, bundle, keys []byte) {
		parsed, err := parseAuthorities(bundle, keys)
		if err != nil {
			return
		}
		expect(t, "it is empty", len(parsed) == 0, len(bundle)+len(keys) == 0)
		keys, err = parsed.keys()
		check(t, err)
		again, err := parseAuthorities(parsed.bundle(), keys)
		check(t, err)
		expect(t, "the bundle", string(again.bundle()), string(parsed.bundle()))
	})
}
