package simulation

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/integrator"
)

// alertmanager keeps silences as the real one does. Each node has one alert, which fires while its host is down and for a little longer.
type alertmanager struct {
	// server has the settings that every request must bring.
	server   v1.GateServer
	silences []*silence
}

// alertLags is how long Prometheus takes to notice that a host is back.
const alertLags = 30 * time.Second

type silence struct {
	ID       string `json:"id"`
	Matchers []struct {
		Name    string `json:"name"`
		Value   string `json:"value"`
		IsRegex bool   `json:"isRegex"`
		IsEqual bool   `json:"isEqual"`
	} `json:"matchers"`
	StartsAt  time.Time `json:"startsAt"`
	EndsAt    time.Time `json:"endsAt"`
	CreatedBy string    `json:"createdBy"`
	Comment   string    `json:"comment"`
	Status    struct {
		State string `json:"state"`
	} `json:"status"`

	// nodes are those whose alert it matches.
	nodes []string
}

func (s *silence) grant() string { return s.Comment[strings.LastIndex(s.Comment, " ")+1:] }

func (s *silence) matches(alert map[string]string) bool {
	for _, m := range s.Matchers {
		pattern := m.Value
		if !m.IsRegex {
			pattern = regexp.QuoteMeta(pattern)
		}
		if regexp.MustCompile("^(?:"+pattern+")$").MatchString(alert[m.Name]) != m.IsEqual {
			return false
		}
	}
	return true
}

func (w *world) silencesInForce() []*silence {
	return filter(w.alertmanager.silences, func(s *silence) bool { return s.EndsAt.After(w.now) })
}

func (w *world) serveAlertmanager(server gates.Server, r integrator.Request) (code int, answer []byte) {
	am := &w.alertmanager
	if server.Tenant != am.server.Tenant {
		w.fail("silences: the request to %s is for another tenant", r.URL)
	}
	for _, s := range am.silences {
		if s.Status.State = "active"; !s.EndsAt.After(w.now) {
			s.Status.State = "expired"
		}
	}
	path, id, _ := strings.Cut(strings.TrimPrefix(r.URL.String(), am.server.URL+"/api/v2/"), "/")
	switch route, stored := r.Method+" "+path, am.silence(id); {
	case route == "GET silences":
		return http.StatusOK, encode(am.silences)
	case route == "POST silences":
		return w.putSilence(decode[*silence](r.Body))
	case route == "GET alerts?active=false":
		return http.StatusOK, encode(w.silencedAlerts())
	case route == "GET silence" && stored != nil:
		return http.StatusOK, encode(stored)
	case route == "DELETE silence" && stored != nil:
		if stored.EndsAt.After(w.now) {
			w.logf("silence %s is ended", id)
			w.countEndedSilence(stored)
			stored.EndsAt = w.now
		}
		return http.StatusOK, nil
	default:
		return http.StatusNotFound, nil
	}
}

func (am *alertmanager) silence(id string) *silence {
	if i := slices.IndexFunc(am.silences, func(s *silence) bool { return s.ID == id }); i >= 0 {
		return am.silences[i]
	}
	return nil
}

// putSilence extends a silence only if that is in force and keeps its start. Otherwise it ends that one and makes another.
func (w *world) putSilence(next *silence) (code int, answer []byte) {
	old := w.alertmanager.silence(next.ID)
	switch {
	case next.ID != "" && old == nil:
		return http.StatusNotFound, nil
	case !next.EndsAt.After(w.now):
		return http.StatusBadRequest, nil
	case old != nil && old.EndsAt.After(w.now) && old.StartsAt.Equal(next.StartsAt):
		w.reachIf(silenceRenewed, next.EndsAt.After(old.EndsAt))
		old.EndsAt = next.EndsAt
	default:
		if old != nil && old.EndsAt.After(w.now) {
			old.EndsAt = w.now
		}
		next.ID, next.StartsAt = w.newID("sil"), later(next.StartsAt, w.now)
		for _, m := range w.machines {
			if name := m.node.Name; next.matches(map[string]string{"alertname": "NodeDown", "cluster": "prod", "node": name, "instance": name + ":9100"}) {
				next.nodes = append(next.nodes, name)
			}
		}
		w.checkNewSilence(next)
		w.alertmanager.silences = append(w.alertmanager.silences, next)
	}
	w.logf("silence %s of %s lasts for %s", next.ID, next.grant(), next.EndsAt.Sub(w.now))
	return http.StatusOK, encode(document{"silenceID": next.ID})
}

func (w *world) silencesOf(node string) (ids []string) {
	for _, s := range w.silencesInForce() {
		if slices.Contains(s.nodes, node) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

func (w *world) silencedAlerts() (alerts []document) {
	for _, m := range w.living() {
		if ids := w.silencesOf(m.node.Name); len(ids) > 0 && (!m.up || len(m.boots) > 1 && m.Uptime() < alertLags) {
			alerts = append(alerts, document{"status": document{"silencedBy": ids}})
		}
	}
	return alerts
}
