package lab

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-operator/refit/test/lab/process"
)

var dashboardURL = regexp.MustCompile(`(?m)^http://(\S+)/$`)

// Dashboard is a running refit dashboard.
type Dashboard struct {
	*process.Process
	URL, Address string
}

// StartDashboard returns once the command has printed its URL. The caller ends it.
func (p Programs) StartDashboard(ctx context.Context, kubeconfig, address, log string) (Dashboard, error) {
	started, err := process.Start(process.Spec{
		Path: p.Path("refit"), Args: []string{"dashboard", "--kubeconfig", kubeconfig, "--listen", address}, Log: log, OnExit: func(error) {},
	})
	if err != nil {
		return Dashboard{}, err
	}
	var printed []string
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		printed = dashboardURL.FindStringSubmatch(started.Output())
		return printed != nil || !started.Running(), nil
	})
	if printed == nil {
		started.Kill()
		return Dashboard{}, fmt.Errorf("refit dashboard printed no URL:\n%s", started.Output())
	}
	return Dashboard{started, printed[0], printed[1]}, nil
}
