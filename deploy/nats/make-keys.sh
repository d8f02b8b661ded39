#!/bin/sh
# Makes the bus's keys with the nats CLI, and prints refit-keys.conf for the servers.
# A key that DIR already holds is kept.
# Usage: make-keys.sh DIR > refit-keys.conf
set -eu
dir=${1:?name a directory for the keys}
nats=${NATS:-nats}
umask 077
mkdir -p "$dir"
for key in services:user agents:user viewers:user callout:user issuer:account xkey:curve; do
  name=${key%:*}
  [ -e "$dir/$name.nk" ] || "$nats" auth nkey gen "${key#*:}" --output "$dir/$name.nk" >/dev/null
  public=$("$nats" auth nkey show "$dir/$name.nk")
  echo "REFIT_$(echo "$name" | tr '[:lower:]' '[:upper:]')_KEY: $public"
done
