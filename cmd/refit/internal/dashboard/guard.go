package dashboard

import (
	"net/http"
	"net/url"
	"slices"
)

// contentPolicy allows only the dashboard's own files. With Trusted Types, the browser refuses to parse any string as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guard keeps other websites from reading the dashboard through the user's browser.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		switch {
		// A website can point its own name at 127.0.0.1. Any port will do, since a tunnel may change it.
		case !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "The dashboard answers only under the names 127.0.0.1, [::1] and localhost. Use one of those.", http.StatusForbidden)
		case fromAnotherOrigin(r):
			http.Error(w, "The dashboard refuses requests from other websites. Enter its address in the browser's address bar.", http.StatusForbidden)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			header.Set("Allow", "GET, HEAD")
			http.Error(w, "The dashboard is read-only. Run the commands that it shows.", http.StatusMethodNotAllowed)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// fromAnotherOrigin covers GET too, which http.CrossOriginProtection lets pass.
func fromAnotherOrigin(r *http.Request) bool {
	return !slices.Contains([]string{"", "http://" + r.Host}, r.Header.Get("Origin")) ||
		!slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
}
