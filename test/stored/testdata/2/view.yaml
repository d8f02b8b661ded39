# The last view of a Node that has been deleted.
term: 0
sequence: 0
deleted: "2026-03-02T12:00:00Z"
status: {phase: Draining, reason: Evicting, stamp: {term: 1772452800000, sequence: 43}}
