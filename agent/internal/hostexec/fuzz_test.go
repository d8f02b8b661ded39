package hostexec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func FuzzOutputIsBoundedHoweverItIsWritten(f *testing.F) {
	f.Add([]byte("\n 3 updates\r\nmore"), uint8(1))
	f.Add(bytes.Repeat([]byte("a line\n"), maxHead/4), uint8(200))
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		first, last := head{}, tail{}
		for chunk := range slices.Chunk(output, int(size)+1) {
			_, _ = io.MultiWriter(&first, &last).Write(chunk)
		}
		if !bytes.Equal(first, output[:min(len(output), maxHead)]) || !bytes.Equal(last.kept, output[max(0, len(output)-maxTail):]) {
			t.Errorf("kept %q and %q", first, last.kept)
		}
		line, err := Result{Output: string(first)}.FirstLine(), last.explain(io.EOF)
		if strings.Contains(line, "\n") || (line == "") != (len(bytes.TrimSpace(first)) == 0) || !errors.Is(err, io.EOF) {
			t.Errorf("%q gave %q, %v", output, line, err)
		}
	})
}

func FuzzASignalIsOneThatExists(f *testing.F) {
	for _, seed := range []string{"SIGRTMIN+5", " int", "0", "RTMIN+255", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if signal, err := ParseSignal(text); err == nil {
			if again, _ := ParseSignal(strconv.Itoa(int(signal))); signal < 1 || signal > sigRTMax || again != signal {
				t.Errorf("%q gave %d", text, signal)
			}
		}
	})
}
