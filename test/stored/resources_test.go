package stored

import (
	"encoding/json"
	"testing"

	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func unmarshal[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	return value, err
}

func TestStoredResourcesAreReadWhole(t *testing.T) {
	Check(t, "nodeupdate*.yaml", unmarshal[v1.NodeUpdate])
	Check(t, "patchset.yaml", unmarshal[v1.PatchSet])
	Check(t, "updateledger*.yaml", unmarshal[v1.UpdateLedger])
	Check(t, "updatebudget.yaml", unmarshal[v1.UpdateBudget])
	Check(t, "maintenancerequest.yaml", unmarshal[v1.MaintenanceRequest])
	Check(t, "promotionrecord.yaml", unmarshal[v1.PromotionRecord])
	Check(t, "updatecatalog.yaml", unmarshal[v1.UpdateCatalog])
	Check(t, "nodehistory.yaml", unmarshal[v1.NodeHistory])
	Check(t, "updateoverride*.yaml", unmarshal[v1.UpdateOverride])
	Check(t, "updatepolicy*.yaml", func(data []byte) (v1.UpdatePolicy, error) {
		pol, err := unmarshal[v1.UpdatePolicy](data)
		if err == nil {
			spec := pol.Spec.DeepCopy()
			_, err = policy.Read(*spec)
		}
		return pol, err
	})
}
