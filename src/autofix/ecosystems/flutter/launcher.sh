#!/bin/sh
# Flutter writes into its own SDK on every run. Where that is read-only, run it from a throwaway copy,
# which is cheap: the SDK beside this script is mostly links.
set -e
sdk=$(cd "$(dirname "$0")/../flutter" && pwd)
if touch "$sdk/bin/cache/lockfile" 2>/dev/null; then
  exec "$sdk/bin/flutter" "$@"
fi
scratch=$(mktemp -d "${TMPDIR:-/tmp}/flutter.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cp -RPp "$sdk" "$scratch/flutter"
"$scratch/flutter/bin/flutter" "$@"
