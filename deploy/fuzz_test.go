package deploy

import (
	"strings"
	"testing"
)

func FuzzValuesGiveAnInstallationOrOneLineOfError(f *testing.F) {
	for _, seed := range []string{"namespace: a\r", "{1: [}", "agent: {pools: [~]}", "#@ fail('x')\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, values []byte) {
		manifests, err := Render(values)
		if err != nil && strings.ContainsAny(err.Error(), "\r\n") || err == nil && heads(t, string(manifests))[0].Kind != "Namespace" {
			t.Errorf("%q gave %d bytes and the error %v", values, len(manifests), err)
		}
	})
}
