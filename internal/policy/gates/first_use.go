package gates

import (
	"slices"
	"strings"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// FirstUseRecord is the ConfigMap in which the verifier binds credentials without a key NAME.url to the URLs of their first use.
const FirstUseRecord = "refit-gate-urls"

// WhyNoFirstUse says why credentials without a key NAME.url may not be bound to the URLs of their gates, or is empty if they may.
// Binding trusts whoever wrote those gates, so it is only for setups that are older than that key, hooks and silences.
// secretKeys are the keys of the Secret that have a value.
func WhyNoFirstUse(name string, secretKeys []string, policies []*v1.UpdatePolicy) string {
	for _, policy := range policies {
		if slices.ContainsFunc(policy.Spec.Hooks, func(h v1.Hook) bool { return h.HTTP != nil && h.HTTP.Credentials == name }) ||
			slices.ContainsFunc(policy.Spec.Silences, func(s v1.Silence) bool { return s.Credentials == name }) {
			return "a hook or a silence uses them"
		}
	}
	if slices.ContainsFunc(secretKeys, func(key string) bool { return strings.HasSuffix(key, ".url") }) {
		return "the Secret lists the URLs of other credentials"
	}
	return ""
}
