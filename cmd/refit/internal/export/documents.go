package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/internal/promotion"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxSpecBytes is for a client-side "kubectl apply", which copies the whole object into an annotation of at most 256 KiB.
const maxSpecBytes = 254 << 10

// document has nothing that belongs to the exporting cluster, such as a UID.
type document[Spec any] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec Spec `json:"spec"`
}

func appendDocument[Spec any](out *bytes.Buffer, kind, name string, spec Spec) error {
	d := document[Spec]{TypeMeta: metav1.TypeMeta{APIVersion: v1.SchemeGroupVersion.String(), Kind: kind}, Spec: spec}
	d.Metadata.Name = name
	encoded, err := yaml.Marshal(d)
	if err != nil {
		return fmt.Errorf("cannot encode %s %s: %w", kind, name, err)
	}
	out.WriteString("---\n")
	out.Write(encoded)
	return nil
}

// YAML returns the PromotionRecord, and then the PatchSets that it can promote. The record comes
// first, since a following cluster may delete a set that no record names.
func (s Source) YAML(name string, validFor time.Duration) (_ []byte, warnings []string, _ error) {
	var out bytes.Buffer
	record := promotion.Export(s.Policy, s.Time, validFor)
	if err := appendDocument(&out, "PromotionRecord", name, record); err != nil {
		return nil, nil, err
	}
	for _, run := range record.Versions {
		if run.Digest == "" || run.Withheld != "" || run.Seconds == 0 {
			continue
		}
		i := slices.IndexFunc(s.Sets, func(set *v1.PatchSet) bool {
			return set.Spec.Group == run.Group && set.Spec.Version == run.Version && promotion.Digest(&set.Spec) == run.Digest
		})
		if i < 0 {
			warnings = append(warnings, fmt.Sprintf("Patch set %s for %s hosts is left out, since this cluster no longer has it.", run.Version, run.Group))
			continue
		}
		spec := abridged(s.Sets[i].Spec)
		if sizeOf(spec) > maxSpecBytes {
			warnings = append(warnings, fmt.Sprintf(`Warning: PatchSet %s is too large for a client-side apply. Use "kubectl apply --server-side".`, s.Sets[i].Name))
		}
		if err := appendDocument(&out, "PatchSet", s.Sets[i].Name, spec); err != nil {
			return nil, nil, err
		}
	}
	return out.Bytes(), warnings, nil
}

// abridged keeps the newest advisories, which come last, as far as they fit. It always gives the same result, since a PatchSet cannot be changed.
func abridged(spec v1.PatchSetSpec) v1.PatchSetSpec {
	all := spec.Advisories
	if len(all) == 0 || sizeOf(spec) <= maxSpecBytes {
		return spec
	}
	spec.AdvisoriesAbridged = true
	fitting := sort.Search(len(all), func(i int) bool {
		spec.Advisories = all[len(all)-1-i:]
		return sizeOf(spec) > maxSpecBytes
	})
	spec.Advisories = all[len(all)-fitting:]
	return spec
}

func sizeOf(spec v1.PatchSetSpec) int {
	// Plain data, which always encodes.
	encoded, _ := json.Marshal(spec)
	return len(encoded)
}
