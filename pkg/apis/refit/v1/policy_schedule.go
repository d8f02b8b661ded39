package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Schedule says when nodes may be drained and rebooted. Preview it with refit windows.
type Schedule struct {
	// timeZone is the IANA time zone of the windows, such as Europe/Berlin. It
	// defaults to UTC. If daylight saving skips a window's start time, the window
	// opens when the clocks jump. If it repeats the start time, the window opens only
	// the first time.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// clockChange decides what a window's start or end means when daylight saving
	// skips or repeats that time. Such a time can be read with the UTC offset from
	// before or after the change: Earlier takes the earlier of the two instants, and
	// Later the later. Omit it for the rule described under timeZone.
	// +optional
	ClockChange ClockChange `json:"clockChange,omitempty"`

	// runToEnd lets a rollout that is in progress during a window continue after the
	// window closes, until no node is waiting. A freeze still stops it.
	// +optional
	RunToEnd bool `json:"runToEnd,omitempty"`

	// windows are the maintenance windows in which nodes may be drained and rebooted.
	// Windows that overlap or touch count as one. Omit them to allow any time.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// freezes are periods in which no node is drained or rebooted, even during a
	// window.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Freezes []Freeze `json:"freezes,omitempty"`
}

// ClockChange picks one of the two instants that a time of day can mean when the clocks change.
// +kubebuilder:validation:Enum=Earlier;Later
type ClockChange string

// The values of ClockChange.
const (
	ClockChangeEarlier ClockChange = "Earlier"
	ClockChangeLater   ClockChange = "Later"
)

// Window is a recurring maintenance window. Either start or cron says when it
// opens, and either duration or end says when it closes.
// +kubebuilder:validation:XValidation:rule=`has(self.duration) || has(self.end)`,message=`a window needs a duration, such as {cron: "0 3 1 * *", duration: 2h}, or an end, such as {days: [Sat], start: "22:00", end: "04:00"}`
// +kubebuilder:validation:XValidation:rule=`!has(self.end) || has(self.start) && !has(self.duration)`,message=`an end needs a start and no duration, such as {days: [Sat], start: "22:00", end: "04:00"}`
// +kubebuilder:validation:XValidation:rule=`has(self.start) != has(self.cron)`,message=`a window needs either a start or a cron, such as {days: [Sat], start: "22:00", duration: 6h} or {cron: "0 3 1 * *", duration: 2h}`
// +kubebuilder:validation:XValidation:rule=`!has(self.weeksOfMonth) || has(self.days)`,message=`weeksOfMonth needs days, such as {days: [Tue], weeksOfMonth: [2], start: "01:30", duration: 3h}`
type Window struct {
	// days are the weekdays on which the window opens. It may stay open past midnight.
	// Omit them for every day. If cron is set too, both must match.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=14
	// +listType=atomic
	// +optional
	Days []Weekday `json:"days,omitempty"`

	// weeksOfMonth limits days to certain occurrences in each month. With days [Tue],
	// 2 means the second Tuesday and -1 the last. Omit it for every week.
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

	// end is the time of day at which the window closes, such as "04:00" or "24:00".
	// If it is not later than start, it falls on the next day. Use it with start, in
	// place of duration.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?|24:00(:00)?)$')`,message=`must be a time of day from "00:00" to "24:00", such as "04:00"`
	// +optional
	End string `json:"end,omitempty"`

	// cron says when the window opens, in the five-field format of a CronJob's
	// schedule, such as "0 3 1 * *". Use it in place of start.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Cron string `json:"cron,omitempty"`

	// duration is how long the window stays open, in elapsed time, such as 6h. It is
	// required unless end is set. The maximum is 8784h (a year).
	// +optional
	Duration Duration `json:"duration,omitempty"`
}

// Weekday is the English name of a day, or at least its first two letters, in any
// case: Sat, sat, Saturday.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule=`size(self) >= 2 && ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'].exists(d, d.startsWith(self.lowerAscii()))`,message="must be one weekday, such as Sat or Saturday"
type Weekday string

// Freeze is a period in which no node is drained or rebooted.
type Freeze struct {
	// from is when the freeze begins, such as "2026-12-20T00:00:00Z".
	From Instant `json:"from"`
	// until is when the freeze ends, such as "2027-01-04T00:00:00+01:00". That instant
	// is not part of it.
	Until Instant `json:"until"`
	// reason is shown in the status of the nodes that wait for the freeze to end.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`
}

// Instant is a time in RFC 3339 format. Like a Duration, it is stored as text.
// +kubebuilder:validation:MaxLength=40
// +kubebuilder:validation:XValidation:rule=`self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$')`,message=`must be a date, a time and an offset, such as "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"`
type Instant string

// Opening is a period in which a schedule allows updates.
type Opening struct {
	// start is when the period begins. It is absent if the schedule was never closed
	// before it.
	// +optional
	Start metav1.Time `json:"start,omitzero"`
	// end is when the period ends. It is absent if the schedule does not close again.
	// +optional
	End metav1.Time `json:"end,omitzero"`
}
