package server

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
)

// BenchmarkLoginsWithAnUnlistedKey has 1,000 agents and a scheduler arrive at once, each in need of a TokenReview.
func BenchmarkLoginsWithAnUnlistedKey(b *testing.B) {
	for b.Loop() {
		f, key := newStoppedFixture(b), newKey(b)
		f.start(b.TempDir())
		login := func(role bus.Role, name string) bus.Options {
			token := f.token(b, role, bus.Node{UID: name, Name: name}, func(d *draft) { d.key = key })
			f.locked(func() { f.reviewed[token] = "system:serviceaccount:" + namespace + ":refit-" + string(role) })
			return bus.Options{Dir: f.dir, TokenFile: f.write(rand.Text(), token), Role: role, Log: quiet}
		}
		var logins []bus.Options
		for i := range 1000 {
			logins = append(logins, login(bus.RoleAgent, fmt.Sprint("n", i)))
		}
		logins = append(logins, login(bus.RoleScheduler, "n0"))

		began := time.Now()
		var clients []*bus.Client
		for _, options := range logins {
			client, err := bus.Connect(b.Context(), options)
			check(b, err)
			b.Cleanup(client.Close)
			clients = append(clients, client)
		}
		await := func(metric string, clients []*bus.Client) {
			for tick := time.Tick(50 * time.Millisecond); slices.ContainsFunc(clients, func(c *bus.Client) bool { return !c.Session().Connected }); {
				<-tick
			}
			b.ReportMetric(time.Since(began).Seconds(), metric)
		}
		await("scheduler-s", clients[len(clients)-1:])
		await("agents-s", clients)
	}
}
