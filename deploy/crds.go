package deploy

import "io/fs"

// CRDs has one YAML file for each of this release's CustomResourceDefinitions.
func CRDs() (fs.FS, error) { return fs.Sub(sources, "crds") }
