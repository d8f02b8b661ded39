package drainer

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/nodestate"
	"github.com/refit-operator/refit/services/tasks"
)

// mark updates a Node that has no grant: it sets or removes Refit's taints, and removes leftover
// annotations. It needs no uncached read: the patch names the cached Node's resourceVersion, so it
// fails on a Node that has since gained a grant or another taint.
func (d *Drainer) mark(ctx context.Context, ref bus.Node, want *bus.MarkTask) error {
	if want == nil {
		want = &bus.MarkTask{}
	}
	node := d.cached.Node(ref.Name)
	if node == nil || string(node.UID) != ref.UID || d.written.after(node) {
		return tasks.ErrNotYet
	}
	next := nodestate.Idle(node, *want)
	if equality.Semantic.DeepEqual(node, next) {
		return nil
	}
	if err := d.runtime.ThrottleMark(ctx); err != nil {
		return fmt.Errorf("cannot wait for the rate limit on Node writes: %w", err)
	}
	if err := d.patchNode(ctx, node, next); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// writeLog has the version of this replica's last write to each Node. A task
// that answers such a write can arrive before the cache shows it.
type writeLog struct {
	mu       sync.Mutex
	versions map[types.UID]string
}

func newWriteLog() *writeLog { return &writeLog{versions: map[types.UID]string{}} }

func (l *writeLog) record(node *corev1.Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.versions[node.UID] = node.ResourceVersion
}

func (l *writeLog) forget(node types.UID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.versions, node)
}

// after reports whether there was a write after this version of the Node.
func (l *writeLog) after(cached *corev1.Node) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	order, err := resourceversion.CompareResourceVersion(l.versions[cached.UID], cached.ResourceVersion)
	return err == nil && order > 0
}
