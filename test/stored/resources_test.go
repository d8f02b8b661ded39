package stored

import (
	"encoding/json"
	"testing"

	"github.com/refit-operator/refit/internal/rules"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func unmarshal[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	return value, err
}

func TestStoredResourcesAreReadWhole(t *testing.T) {
	Check(t, "nodeupdate.yaml", unmarshal[v1.NodeUpdate])
	Check(t, "updateledger.yaml", unmarshal[v1.UpdateLedger])
	Check(t, "updatepolicy*.yaml", func(data []byte) (v1.UpdatePolicy, error) {
		policy, err := unmarshal[v1.UpdatePolicy](data)
		if err == nil {
			spec := policy.Spec.DeepCopy()
			_, err = rules.Read(*spec)
		}
		return policy, err
	})
}
