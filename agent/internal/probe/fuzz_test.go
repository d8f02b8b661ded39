package probe

import "testing"

func FuzzAProbesAddressIsALiteralWithAPort(f *testing.F) {
	for _, seed := range []string{"10.0.0.1:53", "fd00::1:53", "[::1]:0", "example.com:80"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if address, err := parseAddress(text); err == nil {
			if again, _ := parseAddress(address.String()); !address.IsValid() || address.Port() == 0 || again != address {
				t.Errorf("%q gave %v, and then %v", text, address, again)
			}
		}
	})
}
