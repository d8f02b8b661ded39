#!/usr/bin/env bash
# Writes the deep copies, the clients and the CRDs from pkg/apis, then the chart from deploy/.
# Usage: hack/generate.sh TOOLS_DIR
set -euo pipefail
tools=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

module=github.com/refit-operator/refit
api=$module/pkg/apis/refit/v1
out=pkg/generated
header=(--go-header-file /dev/null)

rm -rf "$out" deploy/crds charts/refit/templates/generated
"$tools/deepcopy-gen" "${header[@]}" --output-file zz_generated.deepcopy.go "$api"
"$tools/applyconfiguration-gen" "${header[@]}" \
  --output-dir "$out/applyconfiguration" --output-pkg "$module/$out/applyconfiguration" "$api"
"$tools/client-gen" "${header[@]}" --input-base "$module/pkg/apis" --input refit/v1 \
  --clientset-name versioned --apply-configuration-package "$module/$out/applyconfiguration" \
  --output-dir "$out/clientset" --output-pkg "$module/$out/clientset"
"$tools/lister-gen" "${header[@]}" \
  --output-dir "$out/listers" --output-pkg "$module/$out/listers" "$api"
"$tools/informer-gen" "${header[@]}" \
  --versioned-clientset-package "$module/$out/clientset/versioned" --listers-package "$module/$out/listers" \
  --output-dir "$out/informers" --output-pkg "$module/$out/informers" "$api"
"$tools/controller-gen" crd paths=./pkg/apis/... output:crd:dir=deploy/crds
go run ./hack/chartgen "$tools/ytt"
