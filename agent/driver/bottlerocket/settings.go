package bottlerocket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// transaction is named, so that we commit nothing that others left pending.
const transaction = "?tx=refit"

// restoreTimeout bounds a restore that outlives its caller's context.
const restoreTimeout = 5 * time.Second

// settings are some of settings.updates. A zero field is left alone.
type settings struct {
	VersionLock string `json:"version-lock,omitempty"`
	IgnoreWaves *bool  `json:"ignore-waves,omitempty"`
}

type settingsBody struct {
	Updates settings `json:"updates"`
}

// lock returns the locked version, or "" if the host follows the latest.
func (s settings) lock() string {
	if s.VersionLock == "latest" {
		return ""
	}
	return strings.TrimPrefix(s.VersionLock, "v")
}

func (s settings) ignoresWaves() bool { return s.IgnoreWaves != nil && *s.IgnoreWaves }

// override is a change of ours to the host's settings.
type override struct {
	Ours   settings `json:"ours"`
	Owners settings `json:"owners"`
}

// undo returns the patch that takes back our change, and no later one.
func (o override) undo(current settings) settings {
	var patch settings
	if o.Ours.VersionLock != "" && current.VersionLock == o.Ours.VersionLock {
		patch.VersionLock = o.Owners.VersionLock
	}
	if o.Ours.ignoresWaves() && current.ignoresWaves() {
		patch.IgnoreWaves = new(o.Owners.ignoresWaves())
	}
	return patch
}

func (d *Driver) settings(ctx context.Context) (settings, error) {
	body, err := get[settingsBody](ctx, d, "/settings?prefix=updates")
	if body.Updates.VersionLock == "" {
		body.Updates.VersionLock = "latest"
	}
	return body.Updates, err
}

// ownersSettings reads the settings, once nothing of ours is left in them.
func (d *Driver) ownersSettings(ctx context.Context) (settings, error) {
	if err := d.restore(ctx); err != nil {
		return settings{}, err
	}
	return d.settings(ctx)
}

// overrideFor returns what must change for the host to choose the target. An
// empty target leaves the lock alone.
func (d *Driver) overrideFor(owners settings, target string) override {
	change := override{Owners: owners}
	if target != owners.lock() {
		change.Ours.VersionLock = target
	}
	if d.config.IgnoreWaves && !owners.ignoresWaves() {
		change.Ours.IgnoreWaves = new(true)
	}
	return change
}

// withOverride runs do under changed settings. It saves the owner's settings first, so that a
// restarted agent can restore them if this one cannot.
func (d *Driver) withOverride(ctx context.Context, change override, do func() error) error {
	if change.Ours == (settings{}) {
		return do()
	}
	if err := d.save(storedState{Override: &change, Written: d.storedState.Written}); err != nil {
		return err
	}
	err := d.apply(ctx, change.Ours)
	if err == nil {
		err = do()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
	defer cancel()
	return errors.Join(err, d.restore(ctx))
}

func (d *Driver) restore(ctx context.Context) error {
	if d.storedState.Override == nil {
		return nil
	}
	current, err := d.settings(ctx)
	if err == nil {
		err = d.apply(ctx, d.storedState.Override.undo(current))
	}
	if err != nil {
		return fmt.Errorf("cannot restore the host's update settings: %w", err)
	}
	return d.save(storedState{Written: d.storedState.Written})
}

// apply commits the patch. The updater sees it some time after this returns.
func (d *Driver) apply(ctx context.Context, patch settings) error {
	// A process that died may have left keys pending.
	if _, err := d.call(ctx, http.MethodDelete, "/tx"+transaction, nil); err != nil || patch == (settings{}) {
		return err
	}
	body, err := json.Marshal(settingsBody{Updates: patch})
	if err != nil {
		return err
	}
	if _, err := d.call(ctx, http.MethodPatch, "/settings"+transaction, body); err != nil {
		return err
	}
	_, err = d.call(ctx, http.MethodPost, "/tx/commit_and_apply"+transaction, nil)
	return err
}
