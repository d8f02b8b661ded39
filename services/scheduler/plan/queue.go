package plan

// Turn is a node's place in the queue.
type Turn struct {
	Node string
	// Domain is its value of its policy's topology key.
	Domain string
	// Alone is set for a control-plane node.
	Alone bool
	// Last is set for a node that goes when no other can.
	Last bool
}

// Queue lists the nodes that wait for a turn, in the order in which Plan considers them.
func Queue(in Input) []Turn {
	p := newPass(in)
	for _, pol := range p.policies {
		p.chooseTargets(pol)
		pol.takeStock()
	}
	var turns, last []Turn
	for _, n := range p.queue() {
		turn := Turn{Node: n.Name, Domain: n.domain, Alone: n.controlPlane, Last: p.awkward(n) && !n.requested()}
		if turn.Last {
			last = append(last, turn)
		} else {
			turns = append(turns, turn)
		}
	}
	return append(turns, last...)
}
