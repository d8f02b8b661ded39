package dashboard

import (
	"testing"

	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestCommandsAreSafeToPaste(t *testing.T) {
	lift := func(version string) string { return advice.LiftBar(v1.Bar{Policy: "p", Version: version}) }
	cluster := Cluster{Flags: []string{"--context", "my cluster"}, Namespace: "ops"}
	for name, test := range map[string]struct{ command, want string }{
		"Kubectl":         {"kubectl uncordon n1", "kubectl uncordon n1 --context 'my cluster'"},
		"OnAHost":         {"systemctl mask zincati", "systemctl mask zincati"},
		"None":            {"", ""},
		"ShellText":       {lift("1; echo $(id)"), "refit resume p --lift-bar --version '1; echo $(id)' --namespace ops --context 'my cluster'"},
		"LineBreak":       {lift("1\necho"), ""},
		"EscapeCode":      {lift("1\x1b[201~"), ""},
		"HiddenCharacter": {lift("1\u202e2"), ""},
	} {
		if got := cluster.command(test.command); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
