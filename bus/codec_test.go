package bus

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var testNode = Node{UID: "0a1b-2c", Name: "ip-10-0-0-1.eu-west-1.compute.internal"}

func TestSubjectsRoundTrip(t *testing.T) {
	tail := testNode.UID + "." + testNode.Name
	for text, subject := range map[string]Subject{
		"refit.v1.state." + tail:         {Kind: KindState, Topic: Topic{Node: testNode}},
		"refit.v1.cmd." + tail:           {Kind: KindCommand, Topic: Topic{Node: testNode}},
		"refit.v1.task.drain." + tail:    {Kind: KindTask, Step: StepDrain, Topic: Topic{Node: testNode}},
		"refit.v1.result.verify." + tail: {Kind: KindResult, Step: StepVerify, Topic: Topic{Node: testNode}},
		"refit.v1.view.policy.a.b":       {Kind: KindView, Topic: Topic{Policy: "a.b"}},
		"refit.v1.event.u.policy":        {Kind: KindEvent, Topic: Topic{Node: Node{UID: "u", Name: "policy"}}},
	} {
		if got := subject.String(); got != text {
			t.Errorf("String() = %q, want %q", got, text)
		}
		if got, err := ParseSubject(text); err != nil || got != subject {
			t.Errorf("ParseSubject(%q) = %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"", "refit.v2.state.u.n", "refit.v1.other.u.n", "refit.v1.state.u", "refit.v1.state.u.>",
		"refit.v1.state.*.n", "refit.v1.state.policy.p", "refit.v1.task.u.n", "refit.v1.event.u.a..b",
	} {
		if _, err := ParseSubject(text); err == nil {
			t.Errorf("ParseSubject(%q) succeeded", text)
		}
	}
}

func TestCleanText(t *testing.T) {
	for _, c := range []struct {
		in    string
		limit int
		want  string
	}{
		{"plain <a> & é", 50, "plain <a> & é"},
		{" two\r\nlines\t\u2028here ", 50, "two lines here"},
		{"\x1b[31mred\x1b[0m \x1b]0;title\x07x\x1b\x00\u009b\u202e", 50, "red x"},
		{"bad \xff byte", 50, "bad \ufffd byte"},
		{"exact", 5, "exact"},
		{"too long", 7, "too …"},
		{"ééééé", 6, "é…"},
		{"long", 2, ""},
	} {
		if got := CleanText(c.in, c.limit); got != c.want {
			t.Errorf("CleanText(%q, %d) = %q, want %q", c.in, c.limit, got, c.want)
		}
	}
}

func FuzzCleanTextIsShortValidAndStable(f *testing.F) {
	f.Add("a\x1b[1m\xffé \n b", uint8(6))
	f.Fuzz(func(t *testing.T, in string, limit uint8) {
		out := CleanText(in, int(limit))
		if len(out) > int(limit) || !utf8.ValidString(out) || strings.ContainsAny(out, "\x1b\r\n\x00") || CleanText(out, int(limit)) != out {
			t.Errorf("CleanText(%q, %d) = %q", in, limit, out)
		}
	})
}

func survives[T payload[T]](t *testing.T, subject Subject, message T) T {
	t.Helper()
	subject.Node = testNode
	data, err := encode(subject, message)
	if err != nil {
		t.Fatal(err)
	}
	_, got, err := decode[T](subject.Kind, subject.String(), data)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestTheLongestMessagesAreTrimmedAndNotDropped(t *testing.T) {
	long := strings.Repeat(`"`, 10_000) // JSON doubles each of these.
	state := survives(t, Subject{Kind: KindState}, State{
		BootID: long, Nonce: long, Echo: long, AgentVersion: long,
		Host:   Host{Driver: long, OS: long, Variant: long, Arch: long, Version: long},
		Check:  Check{Result: CheckResult(long), Message: long, Choice: long, Lock: long, Offered: slices.Repeat([]string{long}, 1000)},
		Stage:  Stage{Target: long, Phase: StagePhase(long), Message: long},
		Reboot: Reboot{Grant: long, Answer: RebootAnswer(long), Message: long},
		Probes: slices.Repeat([]Probe{{Name: long, Failure: long}}, 1000),
	})
	if len(state.Check.Offered) != maxOffered || len(state.Check.Message) != maxMessage {
		t.Errorf("kept %d versions and %d bytes of message", len(state.Check.Offered), len(state.Check.Message))
	}
	survives(t, Subject{Kind: KindEvent}, Event{Reason: "Staged", Message: long, Source: long, Grant: long})
	survives(t, Subject{Kind: KindResult, Step: StepDrain}, Result{Ticket: Ticket{Step: StepDrain}, Outcome: OutcomeDone, Reason: long, Message: long})
}

func TestEventsAreNotEscapedForHTML(t *testing.T) {
	data, err := encode(Subject{Kind: KindEvent, Topic: Topic{Policy: "p"}}, Event{Reason: "Staged", Message: "1 -> 2 & <3>"})
	if err != nil || !strings.Contains(string(data), "1 -> 2 & <3>") {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestAddressesAreReadAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{"10.0.0.1:1\n[fd00::1]:2\n", "10.0.0.1:1, [fd00::1]:2", "# bus\r\n10.0.0.1:1 # first\r\n\r\n [fd00::1]:2\r\n"} {
		if got, err := ParseAddresses(text); err != nil || fmt.Sprint(got) != "[10.0.0.1:1 [fd00::1]:2]" {
			t.Errorf("ParseAddresses(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "localhost:4222", "10.0.0.1", "nats://10.0.0.1:1"} {
		if _, err := ParseAddresses(text); err == nil {
			t.Errorf("ParseAddresses(%q) succeeded", text)
		}
	}
}

func TestProbesAreCleanedAndAFailureStaysOne(t *testing.T) {
	state := survives(t, Subject{Kind: KindState}, State{BootID: "b", Probes: []Probe{{Name: "a\nb"}, {Name: "c", Failure: "\x1b[2J"}}})
	if want := []Probe{{Name: "a b"}, {Name: "c", Failure: "failed"}}; !slices.Equal(state.Probes, want) {
		t.Errorf("got %q, want %q", state.Probes, want)
	}
}
