package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func run(stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errOut strings.Builder
	status = Run(context.Background(), "refit", args, strings.NewReader(stdin), &out, &errOut)
	return status, out.String(), errOut.String()
}

func TestManifestsTakesValuesFromAFileOrStandardInput(t *testing.T) {
	file := filepath.Join(t.TempDir(), "my values")
	if err := os.WriteFile(file, []byte("namespace: from-file"), 0o600); err != nil {
		t.Fatal(err)
	}
	const piped = "namespace: piped\n"
	for name, test := range map[string]struct {
		args             []string
		stdin, namespace string
	}{
		"Nowhere":       {[]string{"manifests"}, piped, "refit-system"},
		"File":          {[]string{"manifests", "-f", file}, piped, "from-file"},
		"StandardInput": {[]string{"manifests", "-f", "-"}, piped, "piped"},
		"AtTheLimit":    {[]string{"manifests", "-f", "-"}, piped + strings.Repeat("#", 1<<20-len(piped)), "piped"},
	} {
		t.Run(name, func(t *testing.T) {
			status, stdout, stderr := run(test.stdin, test.args...)
			want := "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: " + test.namespace + "\n"
			if status != 0 || stderr != "" || !strings.HasPrefix(stdout, want) {
				t.Errorf("got status %d, stderr %q, stdout %.80q; want stdout to start with %q", status, stderr, stdout, want)
			}
		})
	}
}

func TestAFailureIsOneLineOnStandardError(t *testing.T) {
	// A check that let its input pass must find no cluster.
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	dir := t.TempDir()
	for name, test := range map[string]struct {
		args        []string
		stdin, want string
	}{
		"UnknownCommand":    {[]string{"manifest"}, "", `unknown command "manifest"`},
		"UnknownFlag":       {[]string{"manifests", "--set"}, "", "unknown flag: --set"},
		"FileWithoutFlag":   {[]string{"manifests", "values.yml"}, "", `unexpected argument "values.yml"`},
		"TwoFiles":          {[]string{"manifests", "-f", "a", "-f", "b"}, "", "only once"},
		"MissingFile":       {[]string{"manifests", "-f", filepath.Join(dir, "gone.yml")}, "", "gone.yml: no such file"},
		"EmptyFileName":     {[]string{"manifests", "-f", ""}, "", "cannot read values"},
		"Directory":         {[]string{"manifests", "-f", dir}, "", "is a directory"},
		"TooLarge":          {[]string{"manifests", "-f", "-"}, strings.Repeat("#", 1<<20+1), "standard input is larger than the limit of 1 MiB"},
		"BadValue":          {[]string{"manifests", "-f", "-"}, "imag: x", `cannot use standard input: unknown value "imag"`},
		"PatchesBoth":       {[]string{"patches", "p", "--node", "n1"}, "", "not both"},
		"CarriedAlone":      {[]string{"patches", "--carried"}, "", "name a version or a policy"},
		"ForZero":           {[]string{"pause", "--for", "0"}, "", "--for is 0s: use 1s to"},
		"ForNegative":       {[]string{"hold", "n1", "--for", "-1h"}, "", "--for is -1h: use 1s to"},
		"ForDays":           {[]string{"pause", "--for", "1d"}, "", `--for is "1d": use hours, minutes or seconds`},
		"ForEmpty":          {[]string{"pause", "--for", ""}, "", `--for is ""`},
		"ExpediteTooLong":   {[]string{"expedite", "--for", "169h", "--reason", "x"}, "", "use 1s to 168h"},
		"ExpediteNoReason":  {[]string{"expedite", "--for", "6h"}, "", "needs both --for and --reason"},
		"ExpediteNoEnd":     {[]string{"expedite", "--reason", "x"}, "", "needs both --for and --reason"},
		"ReasonBlank":       {[]string{"approve", "--reason", " "}, "", "--reason is empty"},
		"ReasonTooLong":     {[]string{"resume", "--reason", strings.Repeat("é", 201)}, "", "201 characters: use at most 200"},
		"ReasonOfTwoLines":  {[]string{"rollback", "--reason", "a\nb"}, "", "control character"},
		"ReasonWithEscape":  {[]string{"pause", "--reason", "a\x1b[2J"}, "", "control character"},
		"VersionAlone":      {[]string{"resume", "--version", "1.2.0"}, "", "add --lift-bar"},
		"CancelAndNow":      {[]string{"rollback", "--cancel", "--now"}, "", "[cancel now]"},
		"RebootNothing":     {[]string{"reboot"}, "", "wrong number of arguments"},
		"RebootEverything":  {[]string{"reboot", "-l", " "}, "", "-l is empty"},
		"RebootBadSelector": {[]string{"reboot", "-l", "a in"}, "", "no label selector"},
		"RebootBoth":        {[]string{"reboot", "n1", "-l", "a=b"}, "", "not both"},
		"TimeoutAlone":      {[]string{"reboot", "n1", "--timeout", "1m"}, "", "add --wait"},
		"MaintainNoDash":    {[]string{"maintain", "n1", "true"}, "", "the command after --"},
		"MaintainNoCommand": {[]string{"maintain", "n1", "--"}, "", "the command after --"},
		"MaintainTwoNodes":  {[]string{"maintain", "n1", "n2", "--", "true"}, "", "name one node"},
		"MaintainMistyped":  {[]string{"maintain", "n1", "--", filepath.Join(dir, "gone")}, "", "no node was asked for"},
		"MaintainNoTime":    {[]string{"maintain", "n1", "--expected-duration", "0", "--", "true"}, "", "--expected-duration is 0s"},
		"MaintainOddReason": {[]string{"maintain", "n1", "--reason", "a\x1b[2J", "--", "true"}, "", "control character"},
		"ExportEmptyPolicy": {[]string{"export", ""}, "", "name is empty"},
		"ExportBadName":     {[]string{"export", "p", "--name", "Staging EU"}, "", "lower-case letters"},
		"ExportNeverValid":  {[]string{"export", "p", "--valid-for", "0"}, "", "--valid-for is 0s"},
		"PlanBadBudget":     {[]string{"plan", "-f", "-"}, "{apiVersion: refit.dev/v1, kind: UpdateBudget, spec: {max: 1}}", "kubectl explain updatebudget"},
		"PlanTwins":         {[]string{"plan", "-f", "-"}, strings.Repeat("---\n{apiVersion: refit.dev/v1, kind: UpdatePolicy}\n", 2), "the same name"},
		"ControlCharacters": {[]string{"manifests", "-f", filepath.Join(dir, "a\x1b[2J\nb")}, "", "a [2J b"},
	} {
		t.Run(name, func(t *testing.T) {
			status, stdout, stderr := run(test.stdin, test.args...)
			if status == 0 || stdout != "" || !strings.Contains(stderr, test.want) || strings.Count(stderr, "\n") != 1 {
				t.Errorf("got status %d, stdout %.80q, stderr %q; want a failure and one line with %q", status, stdout, stderr, test.want)
			}
		})
	}
}

func TestLinkedAsAKubectlPluginItsHelpSaysSo(t *testing.T) {
	var out strings.Builder
	Run(t.Context(), "/usr/local/bin/kubectl-refit", []string{"uninstall", "--help"}, nil, &out, &out)
	if !strings.Contains(out.String(), "kubectl refit uninstall [flags]") {
		t.Errorf("the help is:\n%s", out.String())
	}
}

func TestVersionNeedsNoCluster(t *testing.T) {
	if status, stdout, _ := run("", "version"); status != 0 || !strings.HasPrefix(stdout, "refit dev ") {
		t.Errorf("got status %d and %q", status, stdout)
	}
}

func TestWithoutAClusterUninstallSaysWhatToSet(t *testing.T) {
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	if status, _, stderr := run("", "uninstall"); status == 0 || !strings.Contains(stderr, "--kubeconfig") {
		t.Errorf("got status %d and %q", status, stderr)
	}
}
