package bottlerocketsim

import (
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"
)

// Repository is an update repository that any number of hosts may share.
// Versions must be semver; anything else is a mistake in the test, and panics.
type Repository struct {
	mu          sync.Mutex
	listed      []string // newest first
	withdrawn   map[string]bool
	unreachable bool
}

// NewRepository returns a reachable repository that lists the versions.
func NewRepository(versions ...string) *Repository {
	r := &Repository{withdrawn: map[string]bool{}}
	for _, version := range versions {
		r.Publish(version)
	}
	return r
}

// Publish lists a release.
func (r *Repository) Publish(version string) {
	version = semver.MustParse(version).String()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.withdrawn, version)
	if !slices.Contains(r.listed, version) {
		r.listed = append(r.listed, version)
		slices.SortFunc(r.listed, func(a, b string) int { return compare(b, a) })
	}
}

// Withdraw takes a release back. To hosts that run it, "latest" becomes a
// downgrade unless a newer release is listed.
func (r *Repository) Withdraw(version string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.withdrawn[version] = true
	r.listed = slices.DeleteFunc(r.listed, func(v string) bool { return v == version })
}

// SetReachable starts or ends an outage, in which every update command fails.
func (r *Repository) SetReachable(reachable bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unreachable = !reachable
}

// manifest is the repository as one host sees it.
type manifest struct {
	listed []string
	// mustLeave is set if the host's version lies above every max_version.
	mustLeave bool
}

func (r *Repository) load(running string) (m manifest, reachable bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return manifest{
		listed:    slices.Clone(r.listed),
		mustLeave: r.withdrawn[running] && len(r.listed) > 0 && compare(r.listed[0], running) < 0,
	}, !r.unreachable
}

func compare(a, b string) int { return semver.MustParse(a).Compare(semver.MustParse(b)) }
