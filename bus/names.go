package bus

import "strings"

// Role is what a client is to the bus. Its ServiceAccount decides it.
type Role string

// The roles. The ServiceAccount of each is "refit-" and the role.
const (
	RoleAgent        Role = "agent"
	RoleScheduler    Role = "scheduler"
	RoleDrainer      Role = "drainer"
	RoleVerifier     Role = "verifier"
	RoleStatusWriter Role = "status-writer"
	RoleViewer       Role = "viewer"
	RoleIntegrator   Role = "integrator"
)

// Roles lists every role.
var Roles = []Role{RoleAgent, RoleScheduler, RoleDrainer, RoleVerifier, RoleStatusWriter, RoleViewer, RoleIntegrator}

const (
	// Audience is the audience of the tokens that the bus accepts.
	Audience = "refit-bus"
	// ServerName is the name that clients require of the embedded server's
	// certificate. It is never looked up.
	ServerName = "refit-bus"
	// CAFile and AddressesFile are the keys of the bus's ConfigMap, and so the
	// files in Options.Dir.
	CAFile        = "ca.crt"
	AddressesFile = "addresses"
	// ServerNameFile is a further key on an external cluster, and replaces ServerName.
	ServerNameFile = "server-name"
	// UnlistedKeyAnnotation is on that ConfigMap while tokens are signed with a key that the API server does not list.
	UnlistedKeyAnnotation = "refit.dev/unlisted-signing-key"
)

// Steps returns the steps whose tasks the role carries out.
func (r Role) Steps() []Step {
	switch r {
	case RoleDrainer:
		return DrainerSteps
	case RoleVerifier:
		return VerifierSteps
	case RoleIntegrator:
		return IntegratorSteps
	default:
		return nil
	}
}

// Durable names the consumer that the role's replicas share on a stream.
func (r Role) Durable() string { return string(r) }

// NoticesDurable is the status writers' second consumer of events, which feeds notifications.
const NoticesDurable = string(RoleStatusWriter) + "-notices"

// InboxPrefix starts the subjects on which the role gets answers. No role may
// read another's. The viewer's is the default of the nats CLI.
func (r Role) InboxPrefix() string {
	if r == RoleViewer {
		return "_INBOX"
	}
	return "_REFIT_INBOX." + string(r)
}

// Stream names the stream that holds messages of this kind.
func (k Kind) Stream() string {
	switch k {
	case KindState:
		return "STATE"
	case KindCommand:
		return "COMMANDS"
	default:
		return strings.ToUpper(string(k)) + "S"
	}
}

// Wildcard matches every subject of this kind.
func (k Kind) Wildcard() string { return Prefix + "." + string(k) + ".>" }

// StepWildcard matches the tasks or the results of one step.
func (k Kind) StepWildcard(step Step) string {
	return Prefix + "." + string(k) + "." + string(step) + ".>"
}
