// Package kured reads kured's settings.
package kured

import (
	"errors"

	"github.com/refit-operator/refit/internal/migrate"
)

// Import gives the policy and the values that do what kured did.
func Import(migrate.Input) (migrate.Result, error) { return migrate.Result{}, errors.ErrUnsupported }
