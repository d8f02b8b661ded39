//go:build faults

// Package faults breaks Refit's own infrastructure mid-rollout. Its tests are
// too long for make test. The lab's observer checks the promises in each.
package faults

import (
	"testing"

	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestMain(m *testing.M) { labtest.Main(m) }
