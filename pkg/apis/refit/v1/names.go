package v1

const (
	// IgnoreLabel, with any value but "false", keeps a Node out of every policy
	// and out of every budget.
	IgnoreLabel = "refit.dev/ignore"
	// GrantAnnotation is on a Node while Refit has it cordoned. It holds the
	// whole Grant as JSON, so that a lost ledger can be rebuilt.
	GrantAnnotation = "refit.dev/grant"
	// LedgerName is the name of the cluster's one UpdateLedger.
	LedgerName = "cluster"
)
