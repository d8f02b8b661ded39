package brupop

import (
	"slices"
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

// levels are Refit's, the most talkative first.
var levels = []string{"debug", "info", "warn", "error"}

// setLog makes one format and one level of those of brupop's programs.
func setLog(r *importer.Result, formats, filters []setting) {
	log := &r.Values.Log
	log.Format = "text"
	if slices.ContainsFunc(formats, func(s setting) bool { return s.value == "json" }) {
		log.Format = "json"
	}
	for _, s := range slices.Compact(formats) {
		if s.value != "" && s.value != log.Format {
			r.Note(importer.Differs, s.name, "%.100q becomes Refit's format %s", s.value, log.Format)
		}
	}
	var asked []int
	for _, s := range filters {
		asked = append(asked, slices.Index(levels, levelOf(s.value)))
	}
	if asked != nil {
		log.Level = levels[slices.Min(asked)]
	}
	for _, s := range slices.Compact(filters) {
		if s.value != "" && !strings.EqualFold(s.value, log.Level) {
			r.Note(importer.Differs, s.name, "%.100q becomes %s: Refit has one level for all its programs and modules", s.value, log.Level)
		}
	}
}

// levelOf finds the directive that names no module.
func levelOf(filter string) string {
	level := "info"
	for directive := range strings.SplitSeq(strings.ToLower(filter), ",") {
		switch directive = strings.TrimSpace(directive); {
		case directive == "trace":
			level = "debug"
		case directive == "off":
			level = "error"
		case slices.Contains(levels, directive):
			level = directive
		}
	}
	return level
}
