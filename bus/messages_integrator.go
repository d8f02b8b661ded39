package bus

// HookTask asks for one run of a hook. The integrator takes the hook itself from the
// ledger, and starts it only while the ledger says that it is running.
type HookTask struct {
	Name string `json:"name"`
	// At is the hook's point, such as BeforeDrain.
	At string `json:"at"`
	// Run counts from 1.
	Run int32 `json:"run"`
}

// SilenceTask asks for a node's silences. They are renewed for as long as the task is repeated.
type SilenceTask struct {
	Policy PolicyRef `json:"policy"`
}

// RoomTask asks for a placeholder pod for each of some of the node's pods.
type RoomTask struct {
	// Namespace is where the placeholders go.
	Namespace string `json:"namespace"`
	// Pods has the real pods' UIDs.
	Pods []string `json:"pods"`
}

// SurgeTask asks for replacements of some of the node's pods, while those keep running.
type SurgeTask struct {
	// Pods has their UIDs.
	Pods []string `json:"pods"`
}
