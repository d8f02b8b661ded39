package agent

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
)

// nonceReuse is how long one nonce goes into every state. It bounds the number
// of live nonces, however often the agent publishes.
const nonceReuse = 5 * time.Second

type nonce struct {
	value  string
	issued time.Duration
}

func (n nonce) live(uptime time.Duration) bool { return uptime-n.issued < bus.NonceLifetime }

// nonces are those published by this process in this boot, oldest first.
type nonces []nonce

// renewed returns the nonces with one at the end that is recent enough to publish.
func (ns nonces) renewed(uptime time.Duration, random func() string) nonces {
	if len(ns) > 0 && uptime-ns[len(ns)-1].issued < nonceReuse {
		return ns
	}
	live := slices.DeleteFunc(slices.Clone(ns), func(n nonce) bool { return !n.live(uptime) })
	return append(live, nonce{value: random(), issued: uptime})
}

func (ns nonces) accepts(value string, uptime time.Duration) bool {
	return slices.ContainsFunc(ns, func(n nonce) bool { return n.value == value && n.live(uptime) })
}
