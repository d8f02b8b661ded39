// Package control decides what commands such as pause, retry and rollback write, and writes it. It
// changes only the spec of UpdatePolicies and NodeUpdates, always by a merge patch that kubectl could
// send too.
package control

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Facts is what a command has read from the cluster.
type Facts struct {
	Now time.Time
	// Ledger is zero if the scheduler has never run. It is read before Policies and Nodes, so a request
	// that looks pending here has at worst just been handled.
	Ledger   v1.UpdateLedgerSpec
	Policies []v1.UpdatePolicy
	Nodes    []v1.NodeUpdate
}

// Decision is what a command writes and says.
type Decision struct {
	Writes []Write
	Notes  []string
	// NeedsAttention is set if the command cannot have its full effect until a person fixes something else.
	NeedsAttention bool
}

// The kinds that are written, as kubectl takes them.
const (
	kindPolicy = "updatepolicy"
	kindNode   = "nodeupdate"
)

// Write changes the spec of one object.
type Write struct {
	kind, name string
	spec       patch
	// resourceVersion, if set, makes the patch fail on a changed object. A merge patch replaces whole
	// lists, so it could otherwise undo someone else's edit.
	resourceVersion string
	// Done is the lines to print once the write has succeeded.
	Done []string
}

// patch has the fields that these commands set, of both UpdatePolicySpec and NodeUpdateSpec.
type patch struct {
	Paused         *bool            `json:"paused,omitempty"`
	Resume         v1.Token         `json:"resume,omitempty"`
	Approve        v1.Token         `json:"approve,omitempty"`
	Version        v1.VersionPolicy `json:"version,omitzero"`
	Hold           *bool            `json:"hold,omitempty"`
	Retry          v1.Token         `json:"retry,omitempty"`
	Reboot         *v1.Token        `json:"reboot,omitempty"`
	IgnoreSchedule *bool            `json:"ignoreSchedule,omitempty"`
}

func (w Write) body(resourceVersion string) []byte {
	var body struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata,omitzero"`
		Spec patch `json:"spec"`
	}
	body.Metadata.ResourceVersion, body.Spec = resourceVersion, w.spec
	encoded, _ := json.Marshal(body) // Strings and booleans always encode.
	return encoded
}

// Kubectl returns the arguments, quoted for a shell, that make kubectl send the same patch.
func (w Write) Kubectl() string {
	return fmt.Sprintf("patch %s %s --type merge -p '%s'", w.kind, w.name, strings.ReplaceAll(string(w.body("")), "'", `'\''`))
}

func (w *Write) did(format string, args ...any) {
	w.Done = append(w.Done, fmt.Sprintf(format, args...))
}

func (d *Decision) write(kind, name string, spec patch, format string, args ...any) {
	d.add(Write{kind: kind, name: name, spec: spec, Done: []string{fmt.Sprintf(format, args...)}})
}

// add leaves out a write that does nothing.
func (d *Decision) add(w Write) {
	if len(w.Done) > 0 {
		d.Writes = append(d.Writes, w)
	}
}

func (d *Decision) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *Decision) needsAttention(format string, args ...any) {
	d.note(format, args...)
	d.NeedsAttention = true
}

// newRequestID returns a value for spec.resume, approve, retry or reboot. The time makes it unique,
// and shows when it was written.
func (f Facts) newRequestID() v1.Token { return v1.Token(f.Now.UTC().Format(time.RFC3339Nano)) }

func find[T any](list []T, matches func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i], true
	}
	return found, false
}

func (f Facts) policy(name string) (v1.UpdatePolicy, bool) {
	return find(f.Policies, func(p v1.UpdatePolicy) bool { return p.Name == name })
}

func (f Facts) record(policy string) v1.PolicyRecord {
	record, _ := find(f.Ledger.Policies, func(r v1.PolicyRecord) bool { return r.Name == policy })
	return record
}

func (f Facts) grant(node string) (v1.Grant, bool) {
	return find(f.Ledger.Grants, func(g v1.Grant) bool { return g.Node == node })
}

// handledRequests returns the IDs of the node's last retry and reboot requests that the scheduler has handled.
func (f Facts) handledRequests(node *v1.NodeUpdate) v1.NodeRequests {
	var uid types.UID
	for _, owner := range node.OwnerReferences {
		if owner.Kind == "Node" {
			uid = owner.UID
		}
	}
	return planner.ReadHandledRequests(&f.Ledger).Of(uid)
}

// failed lists the grants that halt a policy until their nodes recover or are retried.
func (f Facts) failed(policy string) []v1.Grant {
	return slices.DeleteFunc(slices.Clone(f.Ledger.Grants), func(g v1.Grant) bool {
		return g.Policy != policy || g.Failure == nil || g.Purpose == v1.PurposeQuarantine
	})
}

// bars lists what a new spec.resume lifts: the policy's own bars, and those of deleted policies.
func (f Facts) bars(policy string) []v1.Bar {
	return slices.DeleteFunc(slices.Clone(f.Ledger.Bars), func(bar v1.Bar) bool {
		_, exists := f.policy(bar.Policy)
		return bar.Policy != policy && exists
	})
}

func each[T any](list []T, text func(T) string) []string {
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = text(item)
	}
	return texts
}

func nodeOf(g v1.Grant) string { return g.Node }

func versionOf(bar v1.Bar) string { return bar.Version }
