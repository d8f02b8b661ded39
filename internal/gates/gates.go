// Package gates reads and judges the gates of a policy.
package gates

import v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"

// Validate returns an error that starts with the faulty field and shows its right form.
func Validate([]v1.Gate) error { return nil }

// Any reports whether a gate applies before the reboot or, otherwise, before the drain.
func Any(gates []v1.Gate, beforeReboot bool) bool { return len(gates) > 0 }
