package process

import (
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

// Usage is what a running process has taken of the machine.
type Usage struct {
	CPU time.Duration
	// Resident and Peak are in bytes.
	Resident, Peak uint64
}

// UsageOf asks the kernel about a process.
func UsageOf(pid int) (Usage, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}, fmt.Errorf("cannot find process %d: %w", pid, err)
	}
	stat, err := proc.Stat()
	if err != nil {
		return Usage{}, err
	}
	status, err := proc.NewStatus()
	return Usage{CPU: time.Duration(stat.CPUTime() * float64(time.Second)), Resident: status.VmRSS, Peak: status.VmHWM}, err
}
