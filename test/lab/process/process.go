// Package process runs the lab's child processes so that none outlives the lab. It signals only those
// children, and also reserves loopback ports and builds tools for them.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Spec describes a child.
type Spec struct {
	Path string
	Args []string
	// Env is added to an environment that has little more than PATH.
	Env []string
	// Log receives standard output and standard error. It is appended to.
	Log string
	// OnExit is called if the child exits without having been told to.
	OnExit func(error)
}

// Process is a started child.
type Process struct {
	pid      int
	log      string
	logStart int64
	ending   atomic.Bool
	done     chan struct{}
	err      error
}

// Start starts a child in a process group of its own, so that Ctrl-C reaches
// only the lab, which then ends its children in order.
func Start(spec Spec) (*Process, error) {
	log, err := os.OpenFile(spec.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot open a log: %w", err)
	}
	defer func() { _ = log.Close() }()
	info, err := log.Stat()
	if err != nil {
		return nil, fmt.Errorf("cannot open a log: %w", err)
	}
	cmd := exec.Command(spec.Path, spec.Args...)
	cmd.Stdout, cmd.Stderr = log, log
	// A data race ends the child, so that it cannot pass unseen in a log.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}, spec.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}

	p := &Process{log: spec.Log, logStart: info.Size(), done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Pdeathsig fires when the thread that forked ends, not the process. So
		// this goroutine keeps its thread for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		p.pid = cmd.Process.Pid
		started <- nil
		p.err = cmd.Wait()
		if !p.ending.Load() && spec.OnExit != nil {
			spec.OnExit(fmt.Errorf("%s; its last words:\n%s", cmd.ProcessState, Tail(p.log, 5)))
		}
		close(p.done)
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", filepath.Base(spec.Path), err)
	}
	return p, nil
}

// PID is the child's process ID.
func (p *Process) PID() int { return p.pid }

// Running is false once the child has exited.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

func (p *Process) signal(signal syscall.Signal) {
	if p.Running() {
		_ = syscall.Kill(-p.pid, signal)
	}
}

// Freeze stops the child where it is, with its connections open.
func (p *Process) Freeze() {
	p.signal(syscall.SIGSTOP)
	// On a busy machine its other threads run on until one has taken the signal.
	for p.Running() {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid)); err != nil || strings.Contains(string(stat), ") T ") {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// Thaw lets a frozen child continue.
func (p *Process) Thaw() { p.signal(syscall.SIGCONT) }

// Kill ends the child and its children at once, and waits for that.
func (p *Process) Kill() {
	p.ending.Store(true)
	p.signal(syscall.SIGKILL)
	<-p.done
}

// Terminate sends SIGTERM, and fails unless the child exits cleanly in time.
func (p *Process) Terminate(grace time.Duration) error {
	p.ending.Store(true)
	p.signal(syscall.SIGTERM)
	select {
	case <-p.done:
		return p.err
	case <-time.After(grace):
		p.Kill()
		return fmt.Errorf("still running %s after SIGTERM", grace)
	}
}

// Output is what this child has written so far.
func (p *Process) Output() string {
	data, _ := os.ReadFile(p.log)
	return string(data[min(p.logStart, int64(len(data))):])
}

// Tail returns the last lines of a log.
func Tail(path string, lines int) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimRight(string(data), "\n"), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
