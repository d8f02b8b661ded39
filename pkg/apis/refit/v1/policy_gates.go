package v1

// Gate is a condition outside Refit that must hold before a node is disrupted.
type Gate struct {
	// name shows in the status of the nodes that wait for the gate.
	Name string `json:"name"`
}
