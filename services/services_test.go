package services

import (
	"io"
	"strings"
	"testing"
)

func TestWrongCommandLineGetsOneClearMessage(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	const given = " --bus-dir=d --token-file=t"
	for args, want := range map[string]string{
		"":                                     "name a service",
		"drain":                                `"drain" is not a service`,
		"drainer --listen=:1":                  "unknown flag: --listen",
		"drainer --bus-dir=d":                  "--token-file is required",
		"bus":                                  "--store-dir is required",
		"bus --external-addresses=127.0.0.1:1": "--external-server-name is required",
		"drainer extra" + given:                `unexpected argument "extra"`,
		"drainer --log-level=loud" + given:     "use debug, info, warn or error",
		"drainer --log-format=xml" + given:     "use text or json",
		"drainer" + given:                      "pass --kubeconfig",
		"drainer --kubeconfig=missing" + given: "cannot read --kubeconfig",
	} {
		var log strings.Builder
		err := Main(t.Context(), strings.Fields(args), io.Discard, &log)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || log.Len() > 0 {
			t.Errorf("refit-service %s: got %v and log %q, want one line with %q", args, err, log.String(), want)
		}
	}
}
