// Package brupop reads brupop's settings.
package brupop

import (
	"errors"

	"github.com/refit-operator/refit/internal/migrate"
)

// Import gives the policy and the values that do what brupop did.
func Import(migrate.Input) (migrate.Result, error) { return migrate.Result{}, errors.ErrUnsupported }
