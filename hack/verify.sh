#!/usr/bin/env bash
# Runs every static check, even after one fails. Changes nothing in the tree.
# Usage: hack/verify.sh TOOLS_DIR
set -euo pipefail
tools=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

formatted() {
  local changes
  changes=$(find . \( -path ./.git -o -path ./bin -o -path ./dist \) -prune -o -name '*.go' -print0 |
    xargs -0 "$(go env GOROOT)/bin/gofmt" -l) || return
  [[ -z $changes ]] || { printf '%s\n' "$changes" "Run gofmt -w on these files." >&2 && false; }
}

tidy() {
  local module status=0
  for module in . hack/tools hack/tools/golangci-lint hack/tools/helm; do
    go -C "$module" mod tidy -diff || { echo "Run go -C $module mod tidy." >&2 && status=1; }
  done
  return "$status"
}

failed=()
check() {
  echo "Checking $1"
  "${@:2}" || failed+=("$1")
}

check gofmt formatted
check go.mod tidy
check generated-files hack/verify-generated.sh "$tools"
check vet go vet -tags vm,faults,real ./...
check lint "$tools/golangci-lint" run ./...

if ((${#failed[@]})); then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
