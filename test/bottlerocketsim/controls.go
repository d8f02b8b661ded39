package bottlerocketsim

// BootID returns the ID of the current or last boot.
func (h *Host) BootID() (id string) {
	h.locked(func() { id = h.bootID })
	return id
}

// Version returns the version of the current or last boot.
func (h *Host) Version() (version string) {
	h.locked(func() { version = h.version })
	return version
}

// Settings returns the update settings that the API shows.
func (h *Host) Settings() (lock string, ignoreWaves bool) {
	h.locked(func() { lock, ignoreWaves = h.committed.VersionLock, h.committed.IgnoreWaves })
	return lock, ignoreWaves
}

// Armed reports whether the next boot takes the other partition.
func (h *Host) Armed() (armed bool) {
	h.locked(func() { armed = h.inactive.armed })
	return armed
}

// Prepared returns the version that the other partition really holds, whatever
// the status calls it, or "" if it could not be booted.
func (h *Host) Prepared() (version string) {
	h.locked(func() {
		if h.inactive.bootable {
			version = h.inactive.version
		}
	})
	return version
}

// RebootRequests counts the calls to reboot, over all boots.
func (h *Host) RebootRequests() (count int) {
	h.locked(func() { count = h.rebootRequests })
	return count
}

// Downloads counts the images that the host began to write, over all boots.
func (h *Host) Downloads() (count int) {
	h.locked(func() { count = h.downloads })
	return count
}

// FallBack makes a boot of the version end on the old partition.
func (h *Host) FallBack(version string) { h.locked(func() { h.fallsBack[version] = true }) }

// IgnoreReboots makes the host accept reboots and stay up.
func (h *Host) IgnoreReboots(ignore bool) { h.locked(func() { h.ignoreReboots = ignore }) }

// Fail makes every run of the command fail with stderr, until that is "".
func (h *Host) Fail(command Command, stderr string) {
	h.locked(func() { h.failing[command] = stderr })
}

// CloseWave hides the version from this host, unless it ignores waves.
func (h *Host) CloseWave(version string) { h.locked(func() { h.closedWaves[version] = true }) }

// SetVersionLock sets the lock as the host's owner would, with immediate effect.
func (h *Host) SetVersionLock(lock string) {
	h.locked(func() { h.committed.VersionLock, h.applied.VersionLock = lock, lock })
}

// Preload leaves the host as if someone else had prepared the version, and
// perhaps activated it.
func (h *Host) Preload(version string, activated bool) {
	h.PreloadMislabelled(version, version, activated)
}

// PreloadMislabelled is Preload after a prepare that picked another version
// than the refresh before it: the status says label, the partition holds version.
func (h *Host) PreloadMislabelled(label, version string, activated bool) {
	h.locked(func() {
		h.inactive = partition{version: version, bootable: true}
		h.status = h.freshStatus()
		h.status.State = stateStaged
		h.status.Available = []string{label, h.version}
		h.status.Chosen = h.image(label)
		h.status.Staging = &slot{Image: h.image(label)}
		h.record(Prepare, true, "Starting update to "+version+"\n")
		if activated {
			h.arm(true)
			h.record(Activate, true, "")
		}
	})
}
