// Package v1 holds the types of the refit.dev API group. It does no I/O.
//
// There is no conversion webhook, so this version only grows: a new field is
// optional, and no field changes its meaning.
//
// +k8s:deepcopy-gen=package
// +groupName=refit.dev
// +groupGoName=Refit
package v1
