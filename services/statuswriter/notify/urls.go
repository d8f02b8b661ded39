package notify

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refit-operator/refit/bus"
)

const (
	maxReceivers  = 16
	maxErrorBytes = 300
)

// address is one shoutrrr URL. It holds credentials, so only its name is ever shown.
type address struct {
	url  string
	line int
}

func (a address) name() string { return fmt.Sprintf("line %d", a.line) }

// readAddresses takes one URL from each line that is neither blank nor a comment.
func readAddresses(path string) ([]address, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, err
	}
	var addresses []address
	for i, line := range strings.Split(string(data), "\n") {
		line, _, _ = strings.Cut(" "+strings.TrimSpace(line), " #")
		line = strings.Trim(strings.TrimSpace(line), `"'`)
		if line != "" && !slices.ContainsFunc(addresses, func(a address) bool { return a.url == line }) {
			addresses = append(addresses, address{line, i + 1})
		}
	}
	switch {
	case len(addresses) == 0:
		return nil, errors.New("the file has no URL")
	case len(addresses) > maxReceivers:
		return nil, fmt.Errorf("the file has %d URLs, and the limit is %d", len(addresses), maxReceivers)
	}
	return addresses, nil
}

var (
	anyURL = regexp.MustCompile(`[\w+]+://\S+`)
	// secretPart matches what in a URL is long enough to be a token, or a piece of one.
	secretPart = regexp.MustCompile(`[\pL\pN]{6,}`)
)

// describe words an error without the address's secrets, which shoutrrr quotes whole and in pieces.
func (a address) describe(err error) string {
	_, rest, found := strings.Cut(a.url, "://")
	if !found {
		return "it is not a URL"
	}
	decoded, _ := url.QueryUnescape(rest)
	secrets := secretPart.FindAllString(rest+" "+decoded, -1)
	if parsed, err := url.Parse(a.url); err == nil {
		if password, _ := parsed.User.Password(); password != "" {
			secrets = append(secrets, password)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	text := anyURL.ReplaceAllString(strings.ReplaceAll(err.Error(), a.url, "[URL]"), "[URL]")
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return bus.CleanText(text, maxErrorBytes)
}
