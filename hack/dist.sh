#!/usr/bin/env bash
# Builds a release into dist/: the CLI's archives, the chart's package, the
# rendered manifests, and their checksums.
# Usage: hack/dist.sh HELM VERSION [OS/ARCH,...]
set -euo pipefail
helm=$1 version=v${2#v} platforms=${3:-linux/amd64,linux/arm64,darwin/amd64,darwin/arm64}
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || { echo "VERSION is $version: use one such as v1.2.3" >&2; exit 1; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/out
mkdir -p dist "$out"
# The same commit gives the same archives.
changed=$(git log -1 --format=%cI 2>/dev/null || echo 1970-01-01)

for platform in ${platforms//,/ }; do
  echo "Building refit for $platform"
  dir=$work/$platform
  GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -o "$dir/refit" \
    -ldflags "-s -w -X github.com/refit-operator/refit/internal/version.release=$version" ./cmd/refit
  ln -s refit "$dir/kubectl-refit"
  cp LICENSE "$dir"
  tar -C "$dir" --owner=0 --group=0 --numeric-owner --mtime="$changed" -c LICENSE kubectl-refit refit |
    gzip -n > "$out/refit_${version}_${platform/\//_}.tar.gz"
done

"$helm" package charts/refit --version "${version#v}" --app-version "$version" --destination "$out" > /dev/null
go run ./cmd/refit manifests > "$out/refit_${version}_manifests.yaml"

(cd "$out" && sha256sum -- * > "$work/checksums.txt")
mv "$out"/* "$work/checksums.txt" dist/
cat dist/checksums.txt
