package bus

import (
	"regexp"
	"strings"
	"unicode"
)

const ellipsis = "…"

// terminalSequence matches colours, cursor movements and window titles, which
// would leave debris if only their escape character were removed.
var terminalSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))`)

// urlLogin matches the user and password of a URL, such as a package manager prints with an error.
var urlLogin = regexp.MustCompile(`://[^/\s]+@`)

// HideLogins removes the user and password from every URL in a text.
func HideLogins(s string) string { return urlLogin.ReplaceAllString(s, "://[hidden]@") }

// CleanText makes text from a host or a user safe to show: one line of valid
// UTF-8 without control or escape characters, or logins in URLs. Text longer than
// limit bytes is cut, and then ends in an ellipsis that counts toward the limit.
func CleanText(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, terminalSequence.ReplaceAllString(s, ""))
	s = HideLogins(strings.Join(strings.Fields(s), " "))
	if len(s) <= limit {
		return s
	}
	if limit < len(ellipsis) {
		return ""
	}
	return strings.ToValidUTF8(s[:limit-len(ellipsis)], "") + ellipsis
}
