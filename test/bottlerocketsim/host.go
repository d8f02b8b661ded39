// Package bottlerocketsim simulates the update API of a Bottlerocket host on a Unix socket, with its
// two partitions, its lock and its asynchronous commands. It writes only below the root directory that
// it is given. It follows Bottlerocket's source and has not been compared with a real host.
package bottlerocketsim

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/google/uuid"
)

// Config describes one host.
type Config struct {
	// Root is the directory that stands for the host's root file system.
	Root string
	// Version is required. Variant and Arch have defaults.
	Version, Variant, Arch string
	Repository             *Repository
	// CommandTime is how long an update command holds the lock. Default 20ms.
	CommandTime time.Duration
	// SettingsTime is how long applied settings take to reach the updater.
	// The default is one and a half times CommandTime, which outlasts a refresh.
	SettingsTime time.Duration
	// OnReboot is called on its own goroutine, once per boot, when the host
	// accepts a reboot. The host stays up until PowerOff is called.
	OnReboot func()
	// OnRequest is called after each API call is handled, before the reply.
	OnRequest func(method, path string)
}

// partition is the set of partitions that the host is not running from.
type partition struct {
	version string
	// bootable is set by a complete prepare, and spent by one boot.
	bootable bool
	armed    bool
}

// Host is a simulated host. Its methods are safe for concurrent use.
type Host struct {
	config Config

	mu       sync.Mutex
	server   *http.Server // nil while the power is off
	closed   bool
	bootID   string
	version  string
	inactive partition

	status    *status // nil until the first command of a boot
	busy      bool
	goingDown bool

	// The API shows committed settings at once. The updater sees applied ones.
	committed, applied settings
	pending            map[string]settingsPatch

	closedWaves    map[string]bool
	fallsBack      map[string]bool
	failing        map[Command]string
	ignoreReboots  bool
	rebootRequests int
	downloads      int
}

// New returns a host that is powered on.
func New(config Config) (*Host, error) {
	if config.Root == "" || config.Repository == nil {
		return nil, errors.New("cannot simulate a host without a Root and a Repository")
	}
	if _, err := semver.StrictNewVersion(config.Version); err != nil {
		return nil, fmt.Errorf("cannot simulate a host of version %q: %w", config.Version, err)
	}
	config.Variant = cmp.Or(config.Variant, "aws-k8s-1.34")
	config.Arch = cmp.Or(config.Arch, "x86_64")
	config.CommandTime = cmp.Or(config.CommandTime, 20*time.Millisecond)
	config.SettingsTime = cmp.Or(config.SettingsTime, config.CommandTime*3/2)
	h := &Host{
		config:      config,
		version:     config.Version,
		committed:   settings{VersionLock: latest},
		closedWaves: map[string]bool{},
		fallsBack:   map[string]bool{},
		failing:     map[Command]string{},
	}
	if err := h.PowerOn(); err != nil {
		return nil, err
	}
	return h, nil
}

// PowerOn boots the partition that is next to boot, under a new boot ID.
func (h *Host) PowerOn() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed || h.server != nil {
		return errors.New("cannot power on a host that is running or closed")
	}
	if h.inactive.armed {
		if h.inactive.bootable && !h.fallsBack[h.inactive.version] {
			h.version, h.inactive.version = h.inactive.version, h.version
		}
		h.inactive.armed, h.inactive.bootable = false, false
	}
	h.bootID = uuid.NewString()
	h.status, h.busy, h.goingDown = nil, false, false
	h.applied, h.pending = h.committed, map[string]settingsPatch{}

	release := fmt.Sprintf("NAME=Bottlerocket\nID=bottlerocket\nPRETTY_NAME=%q\nVARIANT_ID=%s\nVERSION_ID=%s\n",
		h.prettyName(), h.config.Variant, h.version)
	if err := h.writeFile("etc/os-release", release); err != nil {
		return fmt.Errorf("cannot write os-release: %w", err)
	}
	listener, err := h.listen()
	if err != nil {
		return fmt.Errorf("cannot listen on the API socket: %w", err)
	}
	if err := h.writeFile("proc/sys/kernel/random/boot_id", h.bootID+"\n"); err != nil {
		return errors.Join(fmt.Errorf("cannot write the boot ID: %w", err), listener.Close())
	}
	server := &http.Server{Handler: h.handler(h.bootID), ReadHeaderTimeout: time.Minute}
	h.server = server
	go func() { _ = server.Serve(listener) }()
	return nil
}

// listen binds through a descriptor, since Root may be longer than a socket
// address can be.
func (h *Host) listen() (net.Listener, error) {
	if err := os.MkdirAll(filepath.Dir(h.socket()), 0o755); err != nil {
		return nil, err
	}
	dir, err := os.Open(filepath.Dir(h.socket()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	_ = os.Remove(h.socket())
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/api.sock", dir.Fd())})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

func (h *Host) socket() string { return filepath.Join(h.config.Root, "run/api.sock") }

func (h *Host) writeFile(name, content string) error {
	path := filepath.Join(h.config.Root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", []byte(content), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (h *Host) prettyName() string {
	return fmt.Sprintf("Bottlerocket OS %s (%s)", h.version, h.config.Variant)
}

// PowerOff drops every connection and cuts a running command short.
func (h *Host) PowerOff() {
	h.mu.Lock()
	server := h.server
	if server != nil {
		h.server = nil
		_ = os.Remove(h.socket())
	}
	h.mu.Unlock()
	if server != nil {
		_ = server.Close()
	}
}

// Close powers the host off for good.
func (h *Host) Close() {
	h.locked(func() { h.closed = true })
	h.PowerOff()
}

func (h *Host) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *Host) isUp(bootID string) bool { return h.server != nil && h.bootID == bootID }

// later runs do under the lock after a delay, unless this boot ends first.
func (h *Host) later(delay time.Duration, do func()) {
	bootID := h.bootID
	time.AfterFunc(delay, func() {
		h.locked(func() {
			if h.isUp(bootID) {
				do()
			}
		})
	})
}
