package agent

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/agent/internal/statefile"
)

// linux is the Machine that the agent runs on.
type linux struct {
	hostfs.Root
	recordPath string
}

func (c Config) machine() Machine {
	return linux{Root: hostfs.Root(c.HostRoot), recordPath: filepath.Join(c.StateDir, "agent.json")}
}

// Uptime reads CLOCK_BOOTTIME, which all processes of a boot share, nobody can
// set, and a suspend does not stop.
func (linux) Uptime() time.Duration {
	var now unix.Timespec
	// The call fails only for a clock that the kernel lacks.
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	return time.Duration(now.Nano())
}

func (m linux) Load() (Record, error) {
	if err := os.MkdirAll(filepath.Dir(m.recordPath), 0o700); err != nil {
		return Record{}, fmt.Errorf("cannot create the state directory: %w", err)
	}
	return statefile.Load[Record](m.recordPath)
}

func (m linux) Save(r Record) error { return statefile.Save(m.recordPath, r) }

// secureSource draws from the kernel.
type secureSource struct{}

func (secureSource) Uint64() uint64 {
	var drawn [8]byte
	_, _ = rand.Read(drawn[:]) // It never fails.
	return binary.LittleEndian.Uint64(drawn[:])
}
