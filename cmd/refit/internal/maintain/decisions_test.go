package maintain

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// parse returns nil for no text.
func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	if text == "" {
		return nil
	}
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestTheCommandRunsOnlyOnANodeThatIsLentToThisRequest(t *testing.T) {
	const own, cordoned = "metadata: {uid: u}, ", "spec: {unschedulable: true}"
	status := func(uid, ready, reason string) string {
		return "status: {observedUID: " + uid + ", conditions: [{type: Ready, status: '" + ready + "', reason: " + reason + "}]}"
	}
	for name, tc := range map[string]struct {
		request, node string
		want          state
	}{
		"Ready":                {own + status("u", "True", "Drained"), cordoned, reached},
		"NoStatus":             {own, cordoned, waiting},
		"Draining":             {own + status("u", "False", "Drained"), cordoned, waiting},
		"StatusOfAnEarlierOne": {own + status("old", "True", "Drained"), cordoned, waiting},
		"ReadyButUncordoned":   {own + status("u", "True", "Drained"), "spec: {}", waiting},
		"AnotherOfItsName":     {"metadata: {uid: other}, " + status("other", "True", "Drained"), cordoned, hopeless},
		"BeingDeleted":         {"metadata: {uid: u, deletionTimestamp: '2027-01-01T00:00:00Z'}, " + status("u", "True", "Drained"), cordoned, hopeless},
		"Deleted":              {"", cordoned, hopeless},
		"NodeDeleted":          {own + status("u", "True", "Drained"), "", hopeless},
		"NodeIgnored":          {own + status("u", "False", "Ignored"), cordoned, hopeless},
	} {
		if got := lent("u", parse[v1.MaintenanceRequest](t, tc.request), parse[corev1.Node](t, tc.node)); got.state != tc.want {
			t.Errorf("%s: got %+v, want state %d", name, got, tc.want)
		}
	}
}

func TestOnlyTheEndOfItsOwnGrantPutsTheNodeInService(t *testing.T) {
	for update, want := range map[string]state{
		"status: {phase: UpToDate, history: [{grant: earlier}]}":         waiting,
		"status: {phase: Verifying}":                                     waiting,
		"status: {phase: Draining, history: [{grant: g}]}":               reached,
		"status: {phase: Failed, history: [{grant: later}, {grant: g}]}": reached,
		"status: {phase: Failed}":                                        hopeless,
		"":                                                               hopeless,
	} {
		if got := inService("g", parse[v1.NodeUpdate](t, update)); got.state != want {
			t.Errorf("%s: got %+v, want state %d", update, got, want)
		}
	}
}

func TestOnlyAnotherBootIDProvesAReboot(t *testing.T) {
	for node, want := range map[string]state{"status: {nodeInfo: {bootID: a}}": waiting, "status: {}": waiting, "status: {nodeInfo: {bootID: b}}": reached, "": hopeless} {
		if got := rebooted("a", parse[corev1.Node](t, node)); got.state != want {
			t.Errorf("%s: got %+v, want state %d", node, got, want)
		}
	}
}
