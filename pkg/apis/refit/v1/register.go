package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// SchemeGroupVersion is the group and version of these types.
var SchemeGroupVersion = schema.GroupVersion{Group: "refit.dev", Version: "v1"}

// Resource qualifies a resource name with this group.
func Resource(resource string) schema.GroupResource {
	return SchemeGroupVersion.WithResource(resource).GroupResource()
}

// AddToScheme registers these types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion,
		&UpdatePolicy{}, &UpdatePolicyList{},
		&NodeUpdate{}, &NodeUpdateList{},
		&UpdateOverride{}, &UpdateOverrideList{},
		&PatchSet{}, &PatchSetList{},
		&UpdateBudget{}, &UpdateBudgetList{},
		&MaintenanceRequest{}, &MaintenanceRequestList{},
		&PromotionRecord{}, &PromotionRecordList{},
		&UpdateCatalog{}, &UpdateCatalogList{},
		&NodeHistory{}, &NodeHistoryList{},
		&UpdateLedger{}, &UpdateLedgerList{},
	)
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
