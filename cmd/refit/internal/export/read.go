// Package export writes what one policy has run, for a policy in another cluster to follow. It only reads.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/patches"
	"github.com/refit-operator/refit/cmd/refit/internal/status"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A healthy status follows the ledger within a second or two.
const catchUpWithin, askEvery = 5 * time.Second, 250 * time.Millisecond

// Source is a policy whose status was current at Time, and the cluster's patch sets.
type Source struct {
	Policy *v1.UpdatePolicy
	Time   time.Time
	Sets   []*v1.PatchSet
}

var errBehind = errors.New("it does not show what the ledger has yet")

// Read fails unless the policy's status is current. A stale one would count time in which a version did not run, or miss a bar.
func Read(ctx context.Context, client *kubeclient.Client, name string) (s Source, err error) {
	for deadline := time.Now().Add(catchUpWithin); ; {
		if s, err = readCurrent(ctx, client, name); !errors.Is(err, errBehind) || time.Now().After(deadline) {
			break
		}
		select {
		case <-ctx.Done():
			return s, ctx.Err()
		case <-time.After(askEvery):
		}
	}
	if err != nil || !slices.ContainsFunc(s.Policy.Status.VersionsRun, func(run v1.VersionRun) bool { return run.Digest != "" }) {
		return s, err
	}
	sets, err := patches.List(ctx, client)
	s.Sets = sets.Items
	return s, cmp.Or(err, sets.Unreadable)
}

func readCurrent(ctx context.Context, client *kubeclient.Client, name string) (s Source, err error) {
	// The time comes first, so that nothing after the reads is counted.
	s.Time = time.Now().Truncate(time.Second)
	if s.Policy, err = client.Policy(ctx, name); err != nil {
		return s, err
	}
	stale := func(cause error) error {
		return fmt.Errorf(`the status of policy %s may be out of date, so nothing was exported: %w: run "refit doctor", and then this again`, s.Policy.Name, cause)
	}
	if causes := status.WhyNotCurrent(ctx, client, s.Policy); len(causes) > 0 {
		return s, stale(errors.New(strings.Join(causes, "; ")))
	}
	ledger, err := client.Refit.RefitV1().UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
	if err != nil {
		return s, fmt.Errorf("cannot read the ledger, to check that the status is current: %w", err)
	}
	if err := agrees(s.Policy, ledger.Spec); err != nil {
		return s, stale(err)
	}
	return s, nil
}

// notTracking lists the reasons for which the scheduler does not keep status.versionsRun current.
var notTracking = []v1.Reason{v1.ReasonInvalidPolicy, v1.ReasonLedgerUnusable, v1.ReasonCacheStale, v1.ReasonCRDOutdated}

// agrees also finds a status writer that is ready, and writes nothing.
func agrees(policy *v1.UpdatePolicy, ledger v1.UpdateLedgerSpec) error {
	ready := meta.FindStatusCondition(policy.Status.Conditions, v1.PolicyReady)
	if ready != nil && slices.Contains(notTracking, v1.Reason(ready.Reason)) {
		return fmt.Errorf("the policy shows %s (%s)", ready.Reason, ready.Message)
	}
	var stored []v1.VersionRun
	if i := slices.IndexFunc(ledger.Policies, func(r v1.PolicyRecord) bool { return r.Name == policy.Name }); i >= 0 {
		stored = ledger.Policies[i].VersionsRun
	}
	if ready == nil || !equality.Semantic.DeepEqual(stored, policy.Status.VersionsRun) {
		return errBehind
	}
	return nil
}
