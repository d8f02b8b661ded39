package server

import (
	"encoding/json"
	"fmt"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"k8s.io/utils/lru"

	"github.com/refit-operator/refit/bus"
)

// searchEvery limits how often the servers are searched for one flooding agent's connections.
const searchEvery = time.Second

// kicker closes agents' connections to an external cluster. It waits for no answer: an agent that is
// still connected will exceed its limit again.
type kicker struct {
	// agents may list its own account's connections, and callout imports the kick.
	agents, callout *nats.Conn
	found           string
	searched        *lru.Cache
}

func startKicker(agents, callout *nats.Conn) (*kicker, error) {
	k := &kicker{agents: agents, callout: callout, found: agents.NewInbox(), searched: lru.New(trackedNodes)}
	if _, err := agents.Subscribe(k.found, k.kickFound); err != nil {
		return nil, fmt.Errorf("cannot list the agents' connections: %w", err)
	}
	return k, nil
}

func (k *kicker) kick(c connection) {
	request, _ := json.Marshal(natsserver.KickClientReq{CID: c.id})
	// The server ignores a request that has no reply subject.
	_ = k.callout.PublishRequest("$SYS.REQ.SERVER."+c.serverID+".KICK", ownInboxPrefix+".unread", request)
}

// disconnect asks the servers for the node's connections, since another replica,
// or one that has ended, may have admitted them.
func (k *kicker) disconnect(node bus.Node) {
	if last, ok := k.searched.Get(node); ok && time.Since(last.(time.Time)) < searchEvery {
		return
	}
	k.searched.Add(node, time.Now())
	request, _ := json.Marshal(natsserver.ConnzOptions{User: userName(bus.RoleAgent, node), Username: true})
	_ = k.agents.PublishRequest("$SYS.REQ.ACCOUNT.PING.CONNZ", k.found, request)
}

func (k *kicker) kickFound(msg *nats.Msg) {
	var answer struct{ Data natsserver.Connz }
	if json.Unmarshal(msg.Data, &answer) != nil {
		return
	}
	for _, found := range answer.Data.Conns {
		k.kick(connection{answer.Data.ID, found.Cid})
	}
}
