package bus

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzASubjectHasOneSpellingAndNoWildcard(f *testing.F) {
	for _, seed := range []string{"state.u.n.example", "task.drain.u.n", "event.policy.p", "state.policy.p", "cmd.u.>", "view.policy.", "result..u.n"} {
		f.Add(Prefix + "." + seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		subject, err := ParseSubject(text)
		if err == nil && (subject.String() != text || strings.ContainsAny(text, "*> \t\r\n") || strings.Contains(text, "..")) {
			t.Errorf("%q was read as %+v", text, subject)
		}
	})
}

func FuzzCleanTextIsOnePrintableLineWithinItsLimit(f *testing.F) {
	for _, seed := range []string{"a\x1b[31mb\r\nc", "\xff\u202eé…", "\x1b]0;title\x07x", "get https://me:pass@host/a", "a:/\x00/me:pass@host"} {
		f.Add(seed, uint8(9))
		f.Add(seed, uint8(200))
	}
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		got := CleanText(text, int(limit))
		if len(got) > int(limit) || !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("%q became %q", text, got)
		}
		if again := CleanText(got, int(limit)); again != got {
			t.Errorf("%q became %q, and then %q", text, got, again)
		}
	})
}

func TestTheLoginOfAURLIsHidden(t *testing.T) {
	const want = "cannot fetch https://[hidden]@repo.example/a@b and http://[hidden]@proxy:3128"
	if got := CleanText("cannot fetch https://me:p@ss@repo.example/a@b and http://token@proxy:3128", maxMessage); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// passesOn checks that what a receiver takes, it can send on without changing it further.
func passesOn[T payload[T]](t *testing.T, kind Kind, body []byte) {
	about := Subject{Kind: kind, Step: StepDrain, Topic: Topic{Node: Node{UID: "u", Name: "n"}}}
	subject, message, err := decode[T](kind, about.String(), body)
	if err != nil {
		return
	}
	sent, err := encode(subject, message)
	if err != nil {
		// Only fields with no cap can grow past the limit, by being escaped.
		if kind == KindState || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s %q was taken, but cannot be sent: %v", kind, body, err)
		}
		return
	}
	_, message, err = decode[T](kind, about.String(), sent)
	if again, _ := encode(subject, message); err != nil || string(again) != string(sent) {
		t.Errorf("%s %s became %s, %v", kind, sent, again, err)
	}
}

func FuzzAMessageThatIsTakenSurvivesARoundTrip(f *testing.F) {
	for _, seed := range []string{
		`{"bootID":"b\u001b[0m","check":{"offered":["1.0.0\n"]},"probes":[{"name":"dns","failure":"\u0000"}]}`,
		`{"action":"reboot","before":5}`, `{"step":"drain","outcome":"Done","message":"a\tb"}`,
		`{"reason":"Staged","time":"2026-01-01T00:00:00+01:00"}`, `{"term":1,"status":{"phase":"x"}}`, `null`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		passesOn[State](t, KindState, body)
		passesOn[Command](t, KindCommand, body)
		passesOn[Task](t, KindTask, body)
		passesOn[Result](t, KindResult, body)
		passesOn[Event](t, KindEvent, body)
		passesOn[View[json.RawMessage]](t, KindView, body)
	})
}

func FuzzAddressesAreLiteralsThatReadBackTheSame(f *testing.F) {
	for _, seed := range []string{"10.0.0.1:4222, [fd00::1]:1 # pod\r\n", "refit-bus:4222", "[fe80::1%eth0]:1", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		addresses, err := ParseAddresses(text)
		if err != nil {
			return
		}
		var lines strings.Builder
		for _, address := range addresses {
			fmt.Fprintln(&lines, address)
		}
		if again, err := ParseAddresses(lines.String()); err != nil || !slices.Equal(again, addresses) {
			t.Errorf("%q gave %v, and then %v, %v", text, addresses, again, err)
		}
	})
}

func FuzzATokenFileNamesASoundNodeOrIsRefusedUnquoted(f *testing.F) {
	f.Add(`{"sub":"a","kubernetes.io":{"node":{"uid":"u","name":"n"}}}`, "\r\n")
	f.Add(`{"kubernetes.io":{"node":{"uid":"*","name":">"}}}`, "")
	f.Add(`[`, ".")
	path := filepath.Join(f.TempDir(), "token")
	f.Fuzz(func(t *testing.T, claims, tail string) {
		const signature = "TheSignature"
		if err := os.WriteFile(path, []byte("e30."+base64.RawURLEncoding.EncodeToString([]byte(claims))+"."+signature+tail), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, who, err := readToken(path, RoleAgent); err == nil && who.node.Validate() != nil || strings.Contains(fmt.Sprint(err), signature) {
			t.Errorf("%q gave %+v, %v", claims, who, err)
		}
	})
}
