package gates

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	// updatedNodesVariable has the updated nodes' names in a CEL expression.
	updatedNodesVariable = "updatedNodes"
	// updatedNodesPlaceholder stands for a regular expression that matches those names.
	updatedNodesPlaceholder = "$" + updatedNodesVariable
)

var errMisplacedPlaceholder = errors.New(`has $updatedNodes outside a regular expression: use it as in node=~"$updatedNodes" or node!~"$updatedNodes"`)

// promQLText finds each comment and string of a query. Its group has the operator of a regular expression's string.
var promQLText = regexp.MustCompile(`(?s)#[^\n]*|([=!]~\s*)?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`)")

// placeholderIn reports whether a query uses the updated nodes' names, which it may only in a label matcher's regular expression.
func placeholderIn(query string) (used bool, _ error) {
	misplaced := strings.Count(query, updatedNodesPlaceholder)
	for _, found := range promQLText.FindAllStringSubmatch(query, -1) {
		count, inRegexp := strings.Count(found[0], updatedNodesPlaceholder), found[1] != ""
		if inRegexp || found[0][0] == '#' {
			misplaced -= count
		}
		used = used || inRegexp && count > 0
	}
	if misplaced > 0 {
		return false, errMisplacedPlaceholder
	}
	return used, nil
}

// anyOf returns a regular expression that matches exactly these node names. It has no quote or
// backslash, so it means the same in each of PromQL's three kinds of string.
func anyOf(nodes []string) (string, error) {
	if len(nodes) == 0 {
		// Nothing matches this. An empty group would match each series that lacks the label.
		return "(?:.^$.)", nil
	}
	for _, name := range nodes {
		// That leaves letters, digits, hyphens and dots.
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return "", fmt.Errorf("%q is not the name of a node", name)
		}
	}
	return "(?:" + strings.ReplaceAll(strings.Join(nodes, "|"), ".", "[.]") + ")", nil
}

func (g Gate) usesUpdatedNodes() bool {
	return g.PrometheusQuery != nil && g.PrometheusQuery.HasNodeNames || g.Objects != nil && g.Objects.usesUpdatedNodes ||
		g.PrometheusAlerts.usesUpdatedNodes() || g.AlertmanagerAlerts.usesUpdatedNodes()
}

func (a *Alerts) usesUpdatedNodes() bool {
	return a != nil && slices.ContainsFunc(a.matchers, func(m matcher) bool { return m.template != "" })
}

// withUpdatedNodes fills in the names. It changes only copies, since parsed gates are shared.
func (g Gate) withUpdatedNodes(nodes []string) (Gate, error) {
	if !g.usesUpdatedNodes() {
		return g, nil
	}
	pattern, err := anyOf(nodes)
	switch {
	case err != nil:
	case g.PrometheusQuery != nil:
		g.PrometheusQuery = new(*g.PrometheusQuery)
		g.PrometheusQuery.Text = strings.ReplaceAll(g.PrometheusQuery.Text, updatedNodesPlaceholder, pattern)
	case g.PrometheusAlerts != nil:
		g.PrometheusAlerts, err = g.PrometheusAlerts.withNodePattern(pattern)
	case g.AlertmanagerAlerts != nil:
		g.AlertmanagerAlerts, err = g.AlertmanagerAlerts.withNodePattern(pattern)
	default:
		g.Objects = new(*g.Objects)
		g.Objects.updatedNodes = nodes
	}
	return g, err
}

func (a *Alerts) withNodePattern(pattern string) (_ *Alerts, err error) {
	a = new(*a)
	a.matchers = slices.Clone(a.matchers)
	for i, m := range a.matchers {
		if m.template == "" {
			continue
		}
		if a.matchers[i].pattern, err = wholeText("(?s)", strings.ReplaceAll(m.template, updatedNodesPlaceholder, pattern)); err != nil {
			return nil, fmt.Errorf("the matcher for label %s is not a regular expression once it has the nodes' names", m.label)
		}
	}
	return a, nil
}
