#!/usr/bin/env bash
# Unpacks Debian's promtool, which saves building it. Installing the package would start a server.
# Usage: hack/debian-promtool.sh TOOLS_DIR
set -euo pipefail
mkdir -p "$1"
tools=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Up to Debian 12 it is part of the package prometheus.
apt-get download promtool 2>/dev/null || apt-get download prometheus
dpkg-deb --extract ./*.deb .
cp usr/bin/promtool "$tools"
