package gates

import (
	"fmt"
	"regexp"
	"strings"
)

// matcher is one of Alertmanager's label matchers. A label that is absent is empty.
type matcher struct {
	label   string
	pattern *regexp.Regexp
	negated bool
	// template is the pattern's text if that has the placeholder for the updated nodes, and otherwise empty.
	template string
	written  Matcher
}

var (
	// matcherForm takes a value in double quotes, or a bare one with nothing that looks like a list or another kind of quote.
	matcherForm = regexp.MustCompile(`(?s)^\s*([a-zA-Z_:][\w:.]*)\s*(=~|!~|!=|=)\s*(?:"((?:[^"\\]|\\.)*)"|((?:[^"',~=\s][^"',]*?)?))\s*$`)
	// Other backslashes stay, so that a regular expression needs no doubled ones.
	matcherEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n")
)

// Matcher is a label matcher as Alertmanager's API has it.
type Matcher struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	IsRegex bool   `json:"isRegex"`
	IsEqual bool   `json:"isEqual"`
}

// ReadPlainMatchers is for matchers that an Alertmanager applies itself. Its error begins with the field's name.
func ReadPlainMatchers(texts []string) ([]Matcher, error) {
	read, err := readMatchers(texts)
	var plain []Matcher
	for i, m := range read {
		if m.template != "" {
			return nil, fmt.Errorf("matchers[%d] uses %s, which only a gate knows", i, updatedNodesPlaceholder)
		}
		plain = append(plain, m.written)
	}
	return plain, err
}

func readMatchers(texts []string) ([]matcher, error) {
	var matchers []matcher
	for i, text := range texts {
		inner := strings.TrimSpace(text)
		if strings.HasPrefix(inner, "{") {
			inner = strings.TrimSuffix(inner[1:], "}")
		}
		parts := matcherForm.FindStringSubmatch(inner)
		if parts == nil {
			return nil, fmt.Errorf(`matchers[%d] is %q: use one matcher in each entry, such as severity=~"warning|critical" or namespace!="test"`, i, text)
		}
		operator, value := parts[2], matcherEscapes.Replace(parts[3]+parts[4])
		written := Matcher{Name: parts[1], Value: value, IsRegex: strings.HasSuffix(operator, "~"), IsEqual: operator[0] != '!'}
		var template string
		if strings.Contains(value, updatedNodesPlaceholder) {
			template = value
		}
		if !written.IsRegex {
			if template != "" {
				return nil, fmt.Errorf("matchers[%d] %w", i, errMisplacedPlaceholder)
			}
			value = regexp.QuoteMeta(value)
		}
		pattern, err := wholeText("(?s)", value)
		if err != nil {
			return nil, fmt.Errorf("matchers[%d] is %q, whose value is not a regular expression: %w", i, text, err)
		}
		matchers = append(matchers, matcher{parts[1], pattern, !written.IsEqual, template, written})
	}
	return matchers, nil
}

func (m matcher) rejects(labels alertLabels) bool {
	return m.pattern.MatchString(labels[m.label]) == m.negated
}

// wholeText compiles an expression that must match all of a text.
func wholeText(flags, expression string) (*regexp.Regexp, error) {
	// Alone first, since a stray parenthesis would pair with those below.
	if _, err := regexp.Compile(expression); err != nil {
		return nil, err
	}
	return regexp.Compile(flags + `^(?:` + expression + `)$`)
}
