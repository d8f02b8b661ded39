package bus

import (
	"encoding/json"
	"testing"

	"github.com/refit-operator/refit/test/stored"
)

func checkReleased[T payload[T]](t *testing.T, kind Kind, file, subject string) {
	t.Helper()
	stored.Check(t, file, func(data []byte) (T, error) {
		parsed, message, err := decode[T](kind, subject, data)
		if err == nil && parsed.String() != subject {
			t.Errorf("subject %s is now written as %s", subject, parsed)
		}
		return message, err
	})
}

func TestReleasedMessagesAreReadWhole(t *testing.T) {
	const node = "6f1c0c0e-7a52-4c7e-9d3b-2f0a8e5b1c44.ip-10-0-1-7.ec2.internal"
	checkReleased[State](t, KindState, "state.yaml", "refit.v1.state."+node)
	checkReleased[Command](t, KindCommand, "command.yaml", "refit.v1.cmd."+node)
	checkReleased[Task](t, KindTask, "task.yaml", "refit.v1.task.drain."+node)
	checkReleased[Result](t, KindResult, "result.yaml", "refit.v1.result.drain."+node)
	checkReleased[View[json.RawMessage]](t, KindView, "view.yaml", "refit.v1.view."+node)
	checkReleased[Event](t, KindEvent, "event.yaml", "refit.v1.event."+node)
	checkReleased[Event](t, KindEvent, "event.yaml", "refit.v1.event.policy.workers")
}
