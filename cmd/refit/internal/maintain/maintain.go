// Package maintain borrows a drained node for one command. It creates and deletes one
// MaintenanceRequest, and writes nothing else.
package maintain

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The exit codes that are not the command's own.
const (
	codeNotRun         = 1
	codeNeedsAttention = 2
)

// Options say what to run, and when to give the node back.
type Options struct {
	// Request gets its requester from the API server.
	Request v1.MaintenanceRequestSpec
	Command *exec.Cmd
	// Timeout limits the wait for the node, unless it is 0. ReturnTimeout limits each wait after the command.
	Timeout, ReturnTimeout time.Duration
	WaitForReboot          bool
	GiveBackOnFailure      bool
	// OnTerminal is set if the command gets Ctrl-C from the same terminal as this program.
	OnTerminal bool
	// Kubectl begins a kubectl command for the same cluster.
	Kubectl  string
	Progress term.Screen
}

// Run returns the exit code. It returns an error only if it has created no request, and prints all else.
func Run(ctx context.Context, client *kubeclient.Client, o Options) (code int, _ error) {
	// A lost terminal must not leave a request that drains a node for nobody.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	l, err := ask(ctx, client, o)
	if err != nil {
		return 0, err
	}
	node := o.Request.NodeName
	o.Progress.Line("Created MaintenanceRequest %s for node %s.", l.request.Name, node)
	ready, err := l.await(ctx, o.Timeout, l.isLent)
	if err != nil {
		return l.withdraw(ctx, err), nil
	}
	o.Progress.Line("%s. Running %s.", ready.message, o.Command.Args[0])

	stopWatching := l.watchWhileItRuns(ctx)
	ended, err := runCommand(ctx, o.Command, o.OnTerminal)
	lost := stopWatching()
	if err == nil && ended.code != 0 && !ended.interrupted && o.GiveBackOnFailure {
		o.Progress.Line("The command %s.", ended)
	}
	switch {
	case err != nil:
		return l.withdraw(ctx, fmt.Errorf("%s could not be started: %w", o.Command.Args[0], err)), nil
	case ended.interrupted, ended.code != 0 && !o.GiveBackOnFailure:
		l.keep(fmt.Sprintf("The command %s", ended), lost)
		return cmp.Or(ended.code, codeNeedsAttention), nil
	case !l.giveBack(ctx, lost):
		return cmp.Or(ended.code, codeNeedsAttention), nil
	case lost:
		o.Progress.Line("Warning: node %s was not kept drained for the whole of the command. Check the pods that ran on it.", node)
		return cmp.Or(ended.code, codeNeedsAttention), nil
	default:
		return ended.code, nil
	}
}

func (l *loan) giveBackCommand() string {
	return l.Kubectl + " delete maintenancerequest " + l.request.Name
}

// withdraw is for a command that never ran, so that the node is as it was.
func (l *loan) withdraw(ctx context.Context, cause error) (code int) {
	if _, err := probe(l.deleteRequest).once(context.WithoutCancel(ctx)); err != nil {
		l.Progress.Line("%v. The command was not run, and the request could not be withdrawn: %v. To withdraw it, run:", cause, kubeclient.Explain(err))
		l.Progress.Line("%s", l.giveBackCommand())
	} else {
		l.Progress.Line("%v. The command was not run, and MaintenanceRequest %s is withdrawn.", cause, l.request.Name)
	}
	return codeNotRun
}

// keep leaves the request, since a node whose work has not ended well should get no pods.
func (l *loan) keep(cause string, lost bool) {
	if lost {
		l.Progress.Line("%s. Node %s may have pods again: cordon it if it is not fit for them. To end the request, if it still exists, run:", cause, l.Request.NodeName)
	} else {
		l.Progress.Line("%s. Node %s stays cordoned, and counts against the budgets. When it is fit for pods, give it back with:", cause, l.Request.NodeName)
	}
	l.Progress.Line("%s", l.giveBackCommand())
}

// giveBack reports whether the node is back in service.
func (l *loan) giveBack(ctx context.Context, lost bool) bool {
	node := l.Request.NodeName
	if l.WaitForReboot {
		if _, err := l.await(ctx, l.ReturnTimeout, l.hasRebooted); err != nil {
			l.keep("No reboot was seen. "+err.Error(), lost)
			return false
		}
	}
	if _, err := l.await(ctx, l.ReturnTimeout, l.deleteRequest); err != nil {
		l.keep("The request could not be deleted. "+err.Error(), lost)
		return false
	}
	l.Progress.Line("Gave node %s back. Refit checks its health, and then uncordons it.", node)
	if _, err := l.await(ctx, l.ReturnTimeout, l.isInService); err != nil {
		l.Progress.Line(`Node %s is not back in service. %v. Run "refit why %[1]s" to see what to do.`, node, err)
		return false
	}
	l.Progress.Line("Node %s is back in service.", node)
	return true
}

// watchWhileItRuns warns once if the node stops being lent. The function that it returns ends the watch, and says whether that happened.
func (l *loan) watchWhileItRuns(ctx context.Context) (stop func() (lost bool)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	result := make(chan bool, 1)
	go func() {
		for ctx.Err() == nil {
			// A failed read says nothing about the node.
			if p, err := probe(l.isLent).once(ctx); err == nil && p.state != reached {
				l.Progress.Line("Warning: node %s is no longer safe to work on. %s. The command was not stopped: press Ctrl-C if it should be.", l.Request.NodeName, p.message)
				result <- true
				return
			}
			select {
			case <-ctx.Done():
			case <-time.After(pollEvery):
			}
		}
		result <- false
	}()
	return func() bool {
		cancel()
		return <-result
	}
}
