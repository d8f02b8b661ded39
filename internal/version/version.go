// Package version compares the versions of hosts, and says which release of Refit a binary is. It does no I/O.
package version

import "runtime/debug"

// release is set by the linker:
// -X github.com/refit-operator/refit/internal/version.release=v1.2.3
var release string

// Version returns the version set by the linker, else the module version that
// Go recorded in the binary, else "dev".
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
