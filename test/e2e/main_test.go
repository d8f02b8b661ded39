// Package e2e tests Refit's real processes together, on a real control plane.
// The lab's observer checks the promises in every test.
package e2e

import (
	"testing"

	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestMain(m *testing.M) { labtest.Main(m) }
