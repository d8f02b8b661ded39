package kured

import (
	"encoding/csv"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// kind is how kured reads a flag's value.
type kind int

const (
	freeText kind = iota
	boolean
	number
	duration
	// list is separated by commas, and grows with each use.
	list
	// repeated grows by one whole value with each use.
	repeated
)

type flag struct {
	kind kind
	// defaultValue is the value when the flag is not given.
	defaultValue string
	// optional is set for a flag that affects neither when nor how a node is disrupted, so an import can
	// do without its value.
	optional bool
}

// flags are those of kured 1.23.
var flags = map[string]flag{
	"alert-filter-match-only":      {kind: boolean},
	"alert-filter-regexp":          {},
	"alert-firing-only":            {kind: boolean},
	"annotate-nodes":               {kind: boolean, optional: true},
	"blocking-pod-selector":        {kind: repeated},
	"concurrency":                  {kind: number, defaultValue: "1"},
	"drain-delay":                  {kind: duration},
	"drain-grace-period":           {kind: number, defaultValue: "-1"},
	"drain-pod-selector":           {},
	"drain-timeout":                {kind: duration},
	"ds-name":                      {optional: true},
	"ds-namespace":                 {optional: true},
	"end-time":                     {defaultValue: "23:59:59"},
	"force-reboot":                 {kind: boolean},
	"lock-annotation":              {defaultValue: "weave.works/kured-node-lock", optional: true},
	"lock-release-delay":           {kind: duration},
	"lock-ttl":                     {kind: duration, optional: true},
	"log-format":                   {defaultValue: "text", optional: true},
	"message-template-drain":       {optional: true},
	"message-template-reboot":      {optional: true},
	"message-template-uncordon":    {optional: true},
	"metrics-host":                 {optional: true},
	"metrics-port":                 {kind: number, optional: true},
	"node-id":                      {optional: true},
	"notify-url":                   {optional: true},
	"period":                       {kind: duration, optional: true},
	"post-reboot-node-labels":      {kind: list},
	"pre-reboot-node-labels":       {kind: list},
	"prefer-no-schedule-taint":     {optional: true},
	"prometheus-url":               {},
	"reboot-command":               {defaultValue: systemctlReboot},
	"reboot-days":                  {kind: list},
	"reboot-delay":                 {kind: duration},
	"reboot-method":                {defaultValue: "command"},
	"reboot-sentinel":              {defaultValue: defaultSentinel},
	"reboot-sentinel-command":      {},
	"reboot-signal":                {kind: number, defaultValue: "39"},
	"skip-wait-for-delete-timeout": {kind: number},
	"slack-channel":                {optional: true},
	"slack-hook-url":               {optional: true},
	"slack-username":               {optional: true},
	"start-time":                   {defaultValue: "0:00"},
	"time-zone":                    {defaultValue: "UTC"},
}

var flagNames = slices.Sorted(maps.Keys(flags))

// settings holds the flags that were given. Their values are checked, so reading one cannot fail.
type settings struct {
	values map[string][]string
	// hidden says, for a flag whose value is not in the input, where it comes from.
	hidden map[string]string
}

func (s settings) set(name, value string) error {
	f := flags[name]
	var err error
	var want string
	values := []string{value}
	switch f.kind {
	case boolean:
		_, err = strconv.ParseBool(value)
		want = "true or false"
	case number:
		_, err = strconv.ParseInt(value, 0, 32)
		want = "a whole number"
	case duration:
		_, err = time.ParseDuration(value)
		want = "a duration such as 90s or 1h"
	case list:
		if values = nil; value != "" {
			values, err = csv.NewReader(strings.NewReader(value)).Read()
		}
		want = "a list with commas"
	}
	if err != nil {
		return fmt.Errorf("--%s is %s: use %s", name, quote(value), want)
	}
	if f.kind == list || f.kind == repeated {
		values = append(s.values[name], values...)
	} else {
		delete(s.hidden, name)
	}
	s.values[name] = values
	return nil
}

func (s settings) hide(name, source string) {
	delete(s.values, name)
	s.hidden[name] = source
}

func (s settings) given(name string) bool {
	_, found := s.values[name]
	return found
}

// used reports whether a flag has a value that is not empty, including one that the input does not show.
func (s settings) used(name string) bool {
	return s.hidden[name] != "" || s.given(name) && s.text(name) != ""
}

func (s settings) text(name string) string {
	if !s.given(name) {
		return flags[name].defaultValue
	}
	return strings.Join(s.values[name], ",")
}

func (s settings) on(name string) bool {
	on, _ := strconv.ParseBool(s.text(name))
	return on
}

func (s settings) number(name string) int {
	n, _ := strconv.ParseInt(s.text(name), 0, 32)
	return int(n)
}

func (s settings) duration(name string) time.Duration {
	d, _ := time.ParseDuration(s.text(name))
	return d
}

// quote formats an invalid value for an error. It hides URLs, which may hold a secret.
func quote(value string) string {
	if strings.Contains(value, ":/") {
		return "a URL"
	}
	return fmt.Sprintf("%.80q", value)
}

// flagWord is the part of an argument that is safe to show.
var flagWord = regexp.MustCompile(`^-*[\w-]{0,63}`)
