package endpoint

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Whoever writes a policy chooses its URLs, and must not get a Secret that way. So the Secret says where each of its credentials may go.

// Recipients lists who would see the credentials of a request to the server. A proxy sees those of a request without TLS.
func Recipients(server gates.Server) []*url.URL {
	if server.Proxy != nil && server.URL.Scheme != "https" {
		return []*url.URL{server.URL, server.Proxy}
	}
	return []*url.URL{server.URL}
}

// ReadURLs takes URLs with white space or commas between them. A line that begins with # is a comment.
func ReadURLs(list string) (urls []*url.URL, _ error) {
	for line := range strings.Lines(strings.TrimPrefix(list, "\ufeff")) {
		for _, entry := range strings.Fields(strings.ReplaceAll(line, ",", " ")) {
			if strings.HasPrefix(entry, "#") {
				break
			}
			server, err := gates.ReadServer(v1.GateServer{URL: entry})
			if err != nil {
				return nil, err
			}
			urls = append(urls, server.URL)
		}
	}
	return urls, nil
}

// Stranger is a recipient of the server's credentials that is not at or below one of the allowed URLs, or nil.
func Stranger(server gates.Server, allowed []*url.URL) *url.URL {
	for _, recipient := range Recipients(server) {
		if !slices.ContainsFunc(allowed, func(base *url.URL) bool { return within(recipient, base) }) {
			return recipient
		}
	}
	return nil
}

func within(address, base *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	path, prefix := strings.TrimSuffix(address.EscapedPath(), "/")+"/", strings.TrimSuffix(base.EscapedPath(), "/")+"/"
	rest, below := strings.CutPrefix(path, prefix)
	// Servers differ in how they read these, so a path with any of them could lead out of the prefix.
	escapes := prefix != "/" && (strings.Contains(rest, "..") || strings.ContainsAny(rest, `%;\`))
	return address.Scheme == base.Scheme && strings.EqualFold(address.Hostname(), base.Hostname()) && port(address) == port(base) && below && !escapes
}

// MayGoTo returns an error unless the login has nothing secret, or its key NAME.url lists the server.
func (l Login) MayGoTo(server gates.Server) error {
	if stranger := Stranger(server, l.URLs); l.HasSecret() && stranger != nil {
		return fmt.Errorf("the credentials %s may not go to %s. To allow that, list it in the key %[1]s.url of Secret %[3]s", server.Credentials, stranger, v1.GateSecret)
	}
	return nil
}
