package integrator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
	"github.com/refit-operator/refit/services/tasks"
)

const (
	reasonSilenced, reasonSilenceFailed v1.Reason = "Silenced", "SilenceFailed"
	silenceAgainAfter                             = 10 * time.Second
	// resolveWithin is how long the silence of a node that is back in service waits for its alerts to resolve.
	resolveWithin = 2 * time.Minute
	// grantPrefix is followed by the grant's ID, at the end of a silence's comment.
	grantPrefix = " Grant: "
)

// errAlertsFire is for a silence that must last a little longer.
var errAlertsFire = errors.New("its alerts have yet to resolve")

// keepSilences is never done: the silences are renewed for as long as the scheduler repeats the task.
func (i *Integrator) keepSilences(ctx context.Context, ref bus.Node, task bus.Task, p *progress) (_ bus.Result, pause time.Duration, _ error) {
	if err := i.confirmGrant(ctx, ref, task, func(g *v1.Grant) bool { return g.Silence == v1.SilenceOn }); err != nil {
		return bus.Result{}, 0, err
	}
	object, err := i.api.Policy(ctx, task.Silence.Policy.Name)
	if err != nil {
		return bus.Result{}, 0, fmt.Errorf("cannot read the policy: %w", err)
	}
	node, err := i.api.Node(ctx, ref.Name)
	if err != nil {
		return bus.Result{}, 0, fmt.Errorf("cannot read the Node: %w", err)
	}
	// An error in another field must not end the silences of a node that is rebooting.
	rules, _ := policy.Read(object.Spec)
	if len(rules.Silences) == 0 {
		return bus.Result{}, 0, tasks.ErrObsolete
	}
	if p.silences == nil {
		p.silences = map[string]string{}
	}
	var failure error
	pause = time.Hour
	for _, settings := range rules.Silences {
		pause = min(pause, settings.LapsesAfter/3)
		failure = cmp.Or(failure, i.renewSilences(ctx, settings, node, task, p.silences))
	}
	result := worker.Waiting(reasonSilenced, "Silenced the node's alerts")
	if failure != nil {
		result, pause = worker.Waiting(reasonSilenceFailed, "The update goes on, but the node's alerts may not be silenced: "+failure.Error()), min(pause, silenceAgainAfter)
	}
	if result != p.result {
		i.runtime.Announce(bus.Topic{Node: ref}, bus.Event{Reason: result.Reason, Message: result.Message, Grant: task.Grant, Warning: failure != nil})
	}
	return result, pause, nil
}

// renewSilences makes one silence for each label, since an alert must meet all the matchers of one. A process
// that has lost their IDs makes new ones. The earlier ones then lapse, if they are not swept first.
func (i *Integrator) renewSilences(ctx context.Context, settings policy.Silence, node *corev1.Node, task bus.Task, ids map[string]string) error {
	am, where := alertmanager{i.api, settings.Server}, placeOf(settings.Server)
	return i.writeIn(ctx, where, func() error {
		for _, label := range settings.NodeLabels {
			now := i.runtime.Now()
			next := silence{
				Matchers: matchersFor(node, label, settings.Matchers), StartsAt: now, EndsAt: now.Add(settings.LapsesAfter), CreatedBy: i.places.author(),
				Comment: fmt.Sprintf("Refit has node %s out of service, under policy %s.%s%s", node.Name, task.Silence.Policy.Name, grantPrefix, task.Grant),
			}
			key, _ := json.Marshal([]string{where.key(), fmt.Sprint(next.Matchers)}) // Plain data, which always encodes.
			if id := ids[string(key)]; id != "" {
				// With any other start, Alertmanager would end the silence and make another.
				if stored, err := am.silence(ctx, id); err == nil && stored.inForce() {
					next.ID, next.StartsAt = id, stored.StartsAt
				}
			}
			id, err := am.put(ctx, next)
			if err != nil {
				return err
			}
			ids[string(key)] = id
		}
		return nil
	})
}

// matchersFor picks the alerts in which a label names the node. Refit's own alerts are never among them.
func matchersFor(node *corev1.Node, label string, further []gates.Matcher) []gates.Matcher {
	names := []string{node.Name}
	for _, address := range node.Status.Addresses {
		if ip := net.ParseIP(address.Address); ip != nil && ip.To4() == nil {
			names = append(names, "["+address.Address+"]")
		}
		names = append(names, address.Address)
	}
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
	for i := range names {
		names[i] = regexp.QuoteMeta(names[i])
	}
	return append([]gates.Matcher{
		{Name: label, Value: "(" + strings.Join(names, "|") + ")(:[0-9]+)?", IsRegex: true, IsEqual: true},
		{Name: "alertname", Value: "Refit.*", IsRegex: true},
	}, further...)
}

func (i *Integrator) silenceLeftovers(ctx context.Context, spec v1.GateServer) (found []leftover, _ error) {
	server, err := gates.ReadServer(spec)
	if err != nil {
		return nil, err
	}
	am := alertmanager{i.api, server}
	all, err := am.silences(ctx)
	var firing []string
	asked := false
	for _, s := range all {
		// Several clusters may share one Alertmanager.
		_, grant, marked := strings.Cut(s.Comment, grantPrefix)
		if s.CreatedBy != i.places.author() || !marked || !s.inForce() {
			continue
		}
		found = append(found, leftover{
			wanted: func(ledger *v1.UpdateLedgerSpec) bool {
				g := grantOf(ledger, grant)
				return g != nil && g.Silence == v1.SilenceOn
			},
			undo: func(ctx context.Context, ledger *v1.UpdateLedgerSpec) (err error) {
				// The grant may want its silences again, as once its pods have finished.
				i.forget(bus.Ticket{Grant: grant, Step: bus.StepSilence})
				if g := grantOf(ledger, grant); g != nil && (g.Silence == v1.SilenceEnded || g.Step != v1.StepSettle) {
					return am.expire(ctx, s.ID)
				}
				if !asked {
					if firing, err = am.silencesAtWork(ctx); err != nil {
						return err
					}
					asked = true
				}
				return i.endSilence(ctx, am, s, slices.Contains(firing, s.ID))
			},
		})
	}
	return found, err
}

// endSilence is for a node that is back in service. Prometheus takes a scrape and an evaluation to notice that.
func (i *Integrator) endSilence(ctx context.Context, am alertmanager, s silence, alertsFire bool) error {
	if !alertsFire {
		return am.expire(ctx, s.ID)
	}
	if end := i.runtime.Now().Add(resolveWithin); s.EndsAt.After(end) {
		s.EndsAt = end
		if _, err := am.put(ctx, s); err != nil {
			return err
		}
	}
	return errAlertsFire
}
