package cluster

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SpecManagers lists who the API server says has set a field directly under an object's spec.
func SpecManagers(entries []metav1.ManagedFieldsEntry, field string) (managers []string) {
	key := "f:" + field
	for _, entry := range entries {
		raw := entry.FieldsV1.GetRawBytes()
		// Few entries get past this search, so few are decoded.
		if !bytes.Contains(raw, []byte(key)) {
			continue
		}
		var fields struct {
			Spec map[string]*struct{} `json:"f:spec"`
		}
		if json.Unmarshal(raw, &fields) == nil && fields.Spec[key] != nil {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}
