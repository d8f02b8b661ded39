package simulation

import "github.com/refit-operator/refit/internal/cluster"

// PeerAgentsOn finds none, since no other updater is simulated.
func (podIndex) PeerAgentsOn(string) []*cluster.Pod { return nil }
