package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Schedule says when nodes may be drained and rebooted. Preview it with refit windows.
type Schedule struct {
	// timeZone is the IANA zone of the windows, such as Europe/Berlin. Omit it
	// for UTC. A start that the clocks skip opens when they jump, and one that
	// they repeat opens only the first time.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// clockChange says which of its two readings a window's start or end takes
	// when the clocks skip or repeat it. Omit it for the rule of timeZone.
	// +optional
	ClockChange ClockChange `json:"clockChange,omitempty"`

	// runToEnd lets a rollout that is under way in a window go on past the
	// window's end, until no node is waiting. A freeze still stops it.
	// +optional
	RunToEnd bool `json:"runToEnd,omitempty"`

	// windows are the times in which nodes may be drained and rebooted. Those
	// that overlap or touch count as one. Omit them for any time.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// freezes are times in which no node is drained or rebooted, even in a window.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Freezes []Freeze `json:"freezes,omitempty"`
}

// ClockChange picks one of the two instants that a time of day can mean when the clocks change.
// +kubebuilder:validation:Enum=Earlier;Later
type ClockChange string

// The readings of a time that the clocks skip or repeat.
const (
	ClockChangeEarlier ClockChange = "Earlier"
	ClockChangeLater   ClockChange = "Later"
)

// Window opens at a start or by a cron, and stays open for its duration or until its end.
// +kubebuilder:validation:XValidation:rule=`has(self.duration) || has(self.end)`,message=`a window needs a duration, such as {cron: "0 3 1 * *", duration: 2h}, or an end, such as {days: [Sat], start: "22:00", end: "04:00"}`
// +kubebuilder:validation:XValidation:rule=`!has(self.end) || has(self.start) && !has(self.duration)`,message=`an end needs a start and no duration, such as {days: [Sat], start: "22:00", end: "04:00"}`
// +kubebuilder:validation:XValidation:rule=`has(self.start) != has(self.cron)`,message=`a window needs either a start or a cron, such as {days: [Sat], start: "22:00", duration: 6h} or {cron: "0 3 1 * *", duration: 2h}`
// +kubebuilder:validation:XValidation:rule=`!has(self.weeksOfMonth) || has(self.days)`,message=`weeksOfMonth needs days, such as {days: [Tue], weeksOfMonth: [2], start: "01:30", duration: 3h}`
type Window struct {
	// days are the weekdays on which the window opens; it may run on past
	// midnight. Omit them for every day. With a cron, both must match.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=14
	// +listType=atomic
	// +optional
	Days []Weekday `json:"days,omitempty"`

	// weeksOfMonth keeps only the nth of each of those days in a month: 2 with
	// Tue is the second Tuesday, and -1 the last. Omit it for every week.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=6
	// +kubebuilder:validation:XValidation:rule=`self.all(w, w in [1, 2, 3, 4, 5, -1])`,message="a week must be 1 to 5, or -1 for the last, such as [2] or [1, -1]"
	// +listType=atomic
	// +optional
	WeeksOfMonth []int32 `json:"weeksOfMonth,omitempty"`

	// start is the time of day at which the window opens, such as "22:00" or "22:00:30".
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$')`,message=`must be a time of day from "00:00" to "23:59:59", such as "22:00"`
	// +optional
	Start string `json:"start,omitempty"`

	// end is the time of day at which the window closes, such as "04:00" or
	// "24:00". One at or before the start is on the next day. It needs start,
	// and takes the place of duration.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?|24:00(:00)?)$')`,message=`must be a time of day from "00:00" to "24:00", such as "04:00"`
	// +optional
	End string `json:"end,omitempty"`

	// cron says when the window opens, in the five fields of a CronJob's
	// schedule, such as "0 3 1 * *". It takes the place of start.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Cron string `json:"cron,omitempty"`

	// duration is how long the window stays open, in elapsed time, such as 6h.
	// A window without an end needs one, of at most 8784h (a year).
	// +optional
	Duration Duration `json:"duration,omitempty"`
}

// Weekday is an English day's name or its first letters, in any case: Sat, sat, Saturday.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule=`size(self) >= 2 && ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'].exists(d, d.startsWith(self.lowerAscii()))`,message="must be one weekday, such as Sat or Saturday"
type Weekday string

// Freeze is a time in which nothing is disrupted.
type Freeze struct {
	// from is its first instant, such as "2026-12-20T00:00:00Z".
	From Instant `json:"from"`
	// until is the first instant after it, such as "2027-01-04T00:00:00+01:00".
	Until Instant `json:"until"`
	// reason is shown on the nodes that wait.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`
}

// Instant is a time in RFC 3339. Like a Duration, it is kept as text.
// +kubebuilder:validation:MaxLength=40
// +kubebuilder:validation:XValidation:rule=`self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$')`,message=`must be a date, a time and an offset, such as "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"`
type Instant string

// Opening is a time in which a schedule is open.
type Opening struct {
	// start is its first instant. It is absent if the schedule was always open before.
	// +optional
	Start metav1.Time `json:"start,omitzero"`
	// end is the first instant after it. It is absent if the schedule stays open.
	// +optional
	End metav1.Time `json:"end,omitzero"`
}
