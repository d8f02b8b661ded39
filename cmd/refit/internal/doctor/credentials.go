package doctor

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// credentialUse is a gate, a hook or a silence that names credentials.
type credentialUse struct {
	credentials, url string
	// user is "gate", "hook" or "silence".
	user string
}

func (f *Facts) credentialUses() (uses []credentialUse) {
	for _, pol := range f.policies.got {
		for _, server := range gates.Servers(pol.Spec.Gates) {
			uses = append(uses, credentialUse{server.Credentials, server.URL.String(), "gate"})
		}
		for _, hook := range pol.Spec.Hooks {
			if hook.HTTP != nil {
				uses = append(uses, credentialUse{hook.HTTP.Credentials, hook.HTTP.URL, "hook"})
			}
		}
		for _, silence := range pol.Spec.Silences {
			uses = append(uses, credentialUse{silence.Credentials, silence.URL, "silence"})
		}
	}
	return slices.DeleteFunc(uses, func(use credentialUse) bool { return use.credentials == "" })
}

// checkCredentials goes only by which keys the Secret has.
func checkCredentials(f *Facts, found *findings) string {
	if found.cannotRead(f.policies.err, f.secretKeys.err) {
		return ""
	}
	uses := f.credentialUses()
	for _, use := range uses {
		has := func(key string) bool { return slices.Contains(f.secretKeys.got, use.credentials+"."+key) }
		finding := Finding{
			Status: Failed, Kind: "URL",
			Fix: fmt.Sprintf("Check that the credentials are meant for these URLs, and list them in the key %s.url of Secret %s.", use.credentials, v1.GateSecret),
		}
		switch secret := has("token") || has("username") || has("password"); {
		case !secret && !has("ca.crt"):
			finding.Cause = fmt.Sprintf("A %s names the credentials %s, which Secret %s does not have.", use.user, use.credentials, v1.GateSecret)
			finding.Fix = fmt.Sprintf("Add the key %s.token, or %[1]s.username and %[1]s.password, and list their URLs in %[1]s.url.", use.credentials)
		case !secret || has("url"):
			continue
		case use.user == "gate":
			finding.Status = Warning
			finding.Cause = fmt.Sprintf("A gate's credentials %s list no URL, so they go only to the URLs with which they were first used.", use.credentials)
		default:
			finding.Cause = fmt.Sprintf("A %s's credentials %s list no URL, so Refit does not send them.", use.user, use.credentials)
		}
		found.add(finding, use.url)
	}
	if len(uses) == 0 {
		return "No policy uses credentials."
	}
	return "Secret " + v1.GateSecret + " has the keys that the policies need."
}
