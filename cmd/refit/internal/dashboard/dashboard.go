// Package dashboard serves the live page of refit dashboard on loopback. It turns what the packages
// status, audit and history know into JSON, for which the page asks twice a second. It changes nothing.
package dashboard

import (
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/look"
	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

//go:embed page
var files embed.FS

// Reader calls a function with the present state of the cluster, as status.Mirror.Read does.
type Reader func(func(status.Mirrored))

// Handler serves the page and its data.
func Handler(cluster Cluster, read Reader, history History) http.Handler {
	mux, changes := http.NewServeMux(), newJournal()
	page, _ := fs.Sub(files, "page")
	mux.Handle("/", withOwnTypes(http.FileServerFS(page)))
	mux.Handle("/look.css", withOwnTypes(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, string(look.CSS)) })))

	mux.HandleFunc("/api/fleet", func(w http.ResponseWriter, r *http.Request) {
		revision, _ := strconv.Atoi(r.FormValue("revision"))
		var answer update
		// The reader's lock covers the journal too.
		read(func(m status.Mirrored) {
			now := time.Now()
			if changes.due(now) {
				changes.record(cluster.overviewOf(m, m.Time(now)), rowsOf(m.Snapshot, m.Time(now)), now)
			}
			answer = changes.since(r.FormValue("run"), revision)
			if answer.Time = m.Time(now); m.Lost != nil {
				answer.Lost = explained(m.Lost)
			}
		})
		writeJSON(w, answer)
	})
	mux.Handle("/api/why", aboutANode(func(w http.ResponseWriter, _ *http.Request, node string) {
		var answer explanation
		read(func(m status.Mirrored) { answer = cluster.explain(m.Snapshot, node, m.Time(time.Now())) })
		writeJSON(w, answer)
	}))
	mux.Handle("/api/timeline", aboutANode(func(w http.ResponseWriter, r *http.Request, node string) {
		if past, err := history(r.Context(), node); err != nil {
			http.Error(w, explained(err), http.StatusBadGateway)
		} else {
			writeJSON(w, timelineOf(past))
		}
	}))
	return guard(mux)
}

// contentTypes does not go by the system's table, which on some machines has a type for .js that browsers refuse to run.
var contentTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

func withOwnTypes(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if contentType, known := contentTypes[path.Ext(r.URL.Path)]; known {
			w.Header().Set("Content-Type", contentType)
		}
		next.ServeHTTP(w, r)
	})
}

// aboutANode checks the name, since the bus would take an empty one, or a wildcard, to mean every node.
func aboutANode(serve func(w http.ResponseWriter, r *http.Request, node string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if node := r.FormValue("node"); len(validation.IsDNS1123Subdomain(node)) == 0 {
			serve(w, r, node)
		} else {
			http.Error(w, "That is not the name of a node. Choose one from the list.", http.StatusBadRequest)
		}
	}
}

func explained(err error) string { return term.Text(kubeclient.Explain(err).Error()) }

func writeJSON[T any](w http.ResponseWriter, answer T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}
