#!/usr/bin/env bash
# Generates into a copy and compares, which also finds missing and stray files.
# Usage: hack/verify-generated.sh TOOLS_DIR
set -euo pipefail
tools=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
mkdir "$copy/hack"
cp -R go.mod go.sum pkg "$copy"
cp hack/generate.sh "$copy/hack"
"$copy/hack/generate.sh" "$tools"

status=0
for dir in pkg deploy/crds; do
  diff -ruN "$dir" "$copy/$dir" || status=1
done
((status == 0)) || echo "Generated files are out of date. Run make generate." >&2
exit "$status"
