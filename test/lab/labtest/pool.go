package labtest

import (
	"context"
	"flag"
	"os"
	"strconv"
	"sync"
	"testing"

	"k8s.io/klog/v2"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
)

// poolSize is how many tests run at once, unless -parallel says otherwise.
const poolSize = 3

var (
	programs  = sync.OnceValues(func() (lab.Programs, error) { return lab.Build(context.Background()) })
	manifests = sync.OnceValues(func() (string, error) {
		built, err := programs()
		if err != nil {
			return "", err
		}
		return built.Manifests(context.Background(), "")
	})
)

// pool holds the control planes that no test is using. It grows to the number
// of tests that run at once.
var pool struct {
	sync.Mutex
	idle []*controlplane.ControlPlane
}

// Main is the TestMain of a package that uses New.
func Main(m *testing.M) {
	// The default is the number of cores, but a test spends much of its time waiting.
	_ = flag.Set("test.parallel", strconv.Itoa(poolSize))
	// Informers log each watch that ends with a test.
	klog.SetLogger(klog.Logger{})
	code := m.Run()
	for _, plane := range pool.idle {
		plane.Stop()
	}
	os.Exit(code)
}

func acquire(ctx context.Context) (*controlplane.ControlPlane, error) {
	pool.Lock()
	var plane *controlplane.ControlPlane
	if len(pool.idle) > 0 {
		plane, pool.idle = pool.idle[0], pool.idle[1:]
	}
	pool.Unlock()
	if plane != nil {
		if err := plane.Reset(ctx); err != nil {
			plane.Stop()
			return nil, err
		}
		return plane, nil
	}
	rendered, err := manifests()
	if err != nil {
		return nil, err
	}
	return controlplane.Start(ctx, controlplane.Options{Manifests: rendered})
}

func release(plane *controlplane.ControlPlane) {
	pool.Lock()
	defer pool.Unlock()
	pool.idle = append(pool.idle, plane)
}
