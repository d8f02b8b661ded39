package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/internal/text"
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

// checkCredentials goes by which keys the Secret has, and not by their values.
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
			finding.Status, finding.Cause = f.judgeFirstUse(use.credentials)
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

// judgeFirstUse says what the verifier does with a gate's credentials that have no key NAME.url.
func (f *Facts) judgeFirstUse(name string) (Status, string) {
	cause := "A gate's credentials " + name + " list no URL"
	switch bound, whyNot := strings.Fields(f.firstUses.got[name]), gates.WhyNoFirstUse(name, f.secretKeys.got, f.policies.got); {
	case len(bound) > 0:
		return Warning, cause + ", so they go only to the URLs with which they were first used: " + text.List(bound) + "."
	case whyNot == "":
		return Warning, cause + ", so they go only to the URLs with which they are first used."
	case f.firstUses.err != nil:
		return Warning, cause + ", and " + whyNot + ". Refit sends them only if ConfigMap " + gates.FirstUseRecord + ", which could not be read, has their URLs."
	default:
		return Failed, cause + ", and " + whyNot + ", so Refit does not send them."
	}
}
