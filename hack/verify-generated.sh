#!/usr/bin/env bash
# Generates into a copy and compares, which also finds missing and stray files.
# Usage: hack/verify-generated.sh TOOLS_DIR
set -euo pipefail
tools=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
mkdir "$copy/hack"
cp -R go.mod go.sum pkg deploy charts "$copy"
cp -R hack/generate.sh hack/chartgen "$copy/hack"
"$copy/hack/generate.sh" "$tools"

status=0
for path in pkg deploy/crds charts docs/reference/values.md; do
  diff -ruN "$path" "$copy/$path" || status=1
done
((status == 0)) || echo "Generated files are out of date. Run make generate." >&2
exit "$status"
