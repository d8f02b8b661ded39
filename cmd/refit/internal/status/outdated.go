package status

import (
	"context"
	"maps"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

// briefOutage allows for Refit draining its own pods. Hosts check for updates far less often.
const briefOutage = 5 * time.Minute

// Outdated says why the statuses can no longer show that a node is compliant, or is empty. Unlike Faults, it
// passes over a Deployment that has only just lost its pods.
func (s Services) Outdated(now time.Time) string {
	s.Ready = maps.Clone(s.Ready)
	for name, since := range s.downSince {
		if s.Ready != nil && (since.IsZero() || now.Sub(since) < briefOutage) {
			s.Ready[name] = 1
		}
	}
	return strings.Join(s.Faults(now), "; ")
}

// noteDowntime goes by the Deployment's condition Available. One that is scaled to zero will not come back.
func (s *Services) noteDowntime(deployment *appsv1.Deployment, deleted bool) {
	if s.downSince == nil {
		s.downSince = map[string]time.Time{}
	}
	var since time.Time
	for _, c := range deployment.Status.Conditions {
		if c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse {
			since = c.LastTransitionTime.Time
		}
	}
	scaledToZero := deployment.Spec.Replicas != nil && *deployment.Spec.Replicas == 0
	put(s.downSince, deployment.Name, since, deleted || scaledToZero)
}

// Outdated is Services.Outdated for a cluster. It also returns warnings of what is not enough for that, or could not be read.
func Outdated(ctx context.Context, client *kubeclient.Client, now time.Time) (outdated string, warnings []string) {
	s := readServices(ctx, client)
	if outdated = s.Outdated(now); outdated == "" {
		for _, cause := range s.doubts(now) {
			warnings = append(warnings, "The statuses may be out of date: "+cause)
		}
	}
	return outdated, warnings
}
