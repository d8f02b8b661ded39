// Package simulation runs the decision code of the scheduler, the drainer, the
// verifier and the agent in a seeded world with a fake clock. It has only tests,
// which docs/internals/simulation.md describes.
package simulation
