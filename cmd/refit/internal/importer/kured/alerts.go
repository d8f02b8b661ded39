package kured

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"regexp/syntax"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxGateText is the schema's limit on a gate's URL and on each of its patterns.
const maxGateText = 1024

func (conv *conversion) alerts() error {
	if !conv.used("prometheus-url") {
		for _, name := range []string{"alert-filter-regexp", "alert-filter-match-only", "alert-firing-only"} {
			if conv.on(name) || flags[name].kind == freeText && conv.used(name) {
				conv.Note(importer.NoEquivalent, "--"+name, "It has no effect without --prometheus-url.")
			}
		}
		return nil
	}
	// No error shows the URL, which may hold a password.
	address, err := url.Parse(conv.text("prometheus-url"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" ||
		address.RawQuery != "" || address.ForceQuery || address.Fragment != "" || len(address.String()) > maxGateText {
		return errors.New("--prometheus-url must be a URL such as http://prometheus.monitoring.svc:9090, with no query")
	}
	gate := &v1.AlertsGate{IncludePending: !conv.on("alert-firing-only")}
	if address.User != nil {
		address.User, gate.Credentials = nil, "prometheus"
		conv.Note(importer.ToDo, "--prometheus-url", "Its user and password are left out. Put them in the keys prometheus.username and prometheus.password of the Secret %s, in Refit's namespace.", v1.GateSecret)
	}
	gate.URL = address.String()
	if conv.given("alert-filter-regexp") {
		pattern, err := wholeName(conv.text("alert-filter-regexp"))
		if err != nil {
			return err
		}
		if conv.on("alert-filter-match-only") {
			gate.Include = []string{pattern}
		} else {
			gate.Exclude = []string{pattern}
		}
	} else if conv.on("alert-filter-match-only") {
		conv.Note(importer.NoEquivalent, "--alert-filter-match-only", "It has no effect without --alert-filter-regexp.")
	}
	conv.Policy.Gates = []v1.Gate{{Name: "alerts", Before: []v1.GateMoment{v1.GateBeforeDrain}, PrometheusAlerts: gate}}
	conv.Note(importer.Differs, "--prometheus-url", "Refit asks from its own namespace, so the server's name must resolve from there. If you load Refit's own alerts, add Refit.* to the gate's exclude.")
	return nil
}

// letterStar matches a letter before a star. A gate refuses such a pattern, since it looks like a
// shell's wildcard.
var letterStar = regexp.MustCompile(`(\w)\*`)

// wholeName converts kured's pattern, which may match any part of an alert's name, into a gate's,
// which must match the whole name and by default ignores case.
func wholeName(expression string) (string, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return "", fmt.Errorf("--alert-filter-regexp is %s: use a regular expression such as ^(Watchdog|RebootRequired)$", quote(expression))
	}
	if _, err := syntax.Parse("(?:"+expression+")", syntax.Perl); err != nil || letterStar.MatchString(expression) {
		// In the printed form no \Q is left open, and a star after a letter always repeats it.
		expression = letterStar.ReplaceAllString(parsed.String(), "${1}{0,}")
	}
	pattern := "(?-i).*(?:" + expression + ").*"
	if parts := parsed.Sub; parsed.Op == syntax.OpConcat && parts[0].Op == syntax.OpBeginText && parts[len(parts)-1].Op == syntax.OpEndText {
		pattern = "(?-i)" + expression
	}
	if len(pattern) > maxGateText {
		return "", fmt.Errorf("--alert-filter-regexp needs %d characters, and a gate's pattern takes %d: import a copy with a part of it, and add the rest as further patterns", len(pattern), maxGateText)
	}
	return pattern, nil
}
