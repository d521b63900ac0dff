#!/usr/bin/env bash
# Builds the release archive for this machine in target/dist, and runs the demo from it.
# Usage: scripts/release.sh [CARGO_PROFILE]
set -euo pipefail
cd "$(dirname "$0")/.."

profile=${1:-release}
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
cargo build --locked --profile "$profile" --bin forge
forge=$target/${profile/#dev/debug}/forge
name=forge-$("$forge" --version | cut -d ' ' -f 2)-$(rustc --print host-tuple)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
share=$work/$name/share
install -D -s "$forge" "$work/$name/bin/forge"
mkdir -p "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,doc/forge}
"$forge" completions bash >"$share/bash-completion/completions/forge"
"$forge" completions zsh >"$share/zsh/site-functions/_forge"
"$forge" completions fish >"$share/fish/vendor_completions.d/forge.fish"
"$forge" man "$share/man/man1" >/dev/null
cp -R --parents README.md ARCHITECTURE.md LICENSE-* docs examples schemas crates/forge-gates/schemas "$share/doc/forge"

archive=$target/dist/$name.tar.gz
mkdir -p "$target/dist"
tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf "$archive" "$name"
(cd "$target/dist" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")

# As a user would: unpacked into a new home, away from this checkout.
mkdir -p "$work/home/.local"
cd "$work/home"
tar -xzf "$archive" -C .local --strip-components=1
bash -n .local/share/bash-completion/completions/forge
test -s .local/share/man/man1/forge-run.1
env -i HOME="$PWD" PATH="$PWD/.local/bin:$PATH" forge demo demo >demo.log 2>&1 || { cat demo.log >&2 && exit 1; }
echo "$archive"
