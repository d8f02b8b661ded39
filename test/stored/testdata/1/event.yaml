time: "2026-03-02T12:00:00.25Z"
reason: UpdateUndone
message: The update did not complete
warning: true
source: scheduler
grant: nh7lkibhagoe
policy: stored
failed: true
