// Package simulation runs the scheduler's reconcile loop, and the decision code of
// the drainer, the verifier and the agent, in a seeded cluster with a fake clock.
// It has only tests, which touch no network and no file.
// docs/internals/simulation.md describes them.
package simulation
