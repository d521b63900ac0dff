#!/usr/bin/env bash
# The project check: every script must parse.
set -euo pipefail
shopt -s nullglob
for script in ./*.sh stats/*.sh; do
  bash -n "$script"
done
