# The status is that of a NodeUpdate or an UpdatePolicy.
term: 1772452800000
sequence: 42
status: {phase: Draining, reason: Evicting}
