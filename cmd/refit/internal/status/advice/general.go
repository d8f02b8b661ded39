package advice

import v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"

// ForRollout returns what a person can do to a rollout that needs nobody.
func ForRollout(policy string, rollingBack bool) []Action {
	s := Subject{Policy: policy}
	actions := []Action{s.fill(Action{"To keep further nodes from starting", "refit pause POLICY"})}
	if rollingBack {
		return actions
	}
	return append(actions, s.fill(Action{"To go back to the previous version", "refit rollback POLICY"}))
}

// LiftBar returns the command that lets policies install a barred release again.
func LiftBar(bar v1.Bar) string {
	return "refit resume " + word(bar.Policy, "POLICY") + " --lift-bar --version " + word(bar.Version, "VERSION")
}

// DeleteOverride returns the command that ends an override whose policy does not exist.
func DeleteOverride(o v1.OverrideRecord) string {
	return "kubectl delete updateoverride " + word(o.Name, "NAME")
}
