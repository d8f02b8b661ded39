package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/manifest"
	"github.com/refit-operator/refit/cmd/refit/internal/preview"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// readPlanFile returns what a file has for a preview, and which of its policies to preview: the named one, or else all.
func readPlanFile(data []byte, name string) (s preview.Supposed, chosen []*v1.UpdatePolicy, _ error) {
	documents, err := manifest.Read(data)
	if err != nil {
		return s, nil, err
	}
	for _, d := range documents {
		meta := metav1.ObjectMeta{Name: cmp.Or(nameOf(d), "unnamed")}
		switch d["kind"] {
		case "UpdateBudget":
			budget := &v1.UpdateBudget{ObjectMeta: meta}
			if budget.Spec, err = decodeSpec[v1.UpdateBudgetSpec](d); err == nil {
				_, err = policy.ReadBudget(budget.Spec)
			}
			s.UpdateBudgets = append(s.UpdateBudgets, budget)
		case "PromotionRecord":
			record := &v1.PromotionRecord{ObjectMeta: meta}
			record.Spec, err = decodeSpec[v1.PromotionRecordSpec](d)
			s.Records = append(s.Records, record)
		case "PatchSet":
			set := &v1.PatchSet{ObjectMeta: meta}
			set.Spec, err = decodeSpec[v1.PatchSetSpec](d)
			s.PatchSets = append(s.PatchSets, set)
		}
		if err != nil {
			return s, nil, fmt.Errorf("%s %.100s: %w", d["kind"], meta.Name, err)
		}
	}
	documents = slices.DeleteFunc(documents, func(d manifest.Object) bool { return d["kind"] != policyKind })
	if name != "" || len(documents) == 0 && len(s.UpdateBudgets)+len(s.Records) == 0 {
		found, err := findPolicy(data, name)
		if err != nil {
			return s, nil, err
		}
		// Unless the file ties its policies together, they may be alternatives for the same nodes.
		if after := found.Spec.Version.After; len(s.UpdateBudgets) == 0 && (after == nil || after.Policy == "") {
			documents = slices.DeleteFunc(documents, func(d manifest.Object) bool { return nameOf(d) != name })
		}
	}
	if s.Policies, err = decodePolicies(documents); err != nil {
		return s, nil, err
	}
	return s, slices.DeleteFunc(slices.Clone(s.Policies), func(p *v1.UpdatePolicy) bool { return name != "" && p.Name != name }), nil
}

// holdsPolicy is false for a file that cannot be read.
func holdsPolicy(data []byte) bool {
	documents, _ := manifest.Read(data)
	return slices.ContainsFunc(documents, func(d manifest.Object) bool { return d["kind"] == policyKind })
}

func decodePolicies(documents []manifest.Object) (policies []*v1.UpdatePolicy, err error) {
	for _, d := range documents {
		found := &v1.UpdatePolicy{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(nameOf(d), "unnamed")}}
		if found.Spec, err = decodeSpec[v1.UpdatePolicySpec](d); err == nil {
			_, err = policy.Read(found.Spec)
		}
		if slices.ContainsFunc(policies, func(other *v1.UpdatePolicy) bool { return other.Name == found.Name }) {
			err = errors.New("another policy has the same name")
		}
		if err != nil && len(documents) > 1 {
			err = fmt.Errorf("policy %.100s: %w", found.Name, err)
		}
		if err != nil {
			return nil, err
		}
		policies = append(policies, found)
	}
	return policies, nil
}
