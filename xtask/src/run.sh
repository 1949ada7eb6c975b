#!/usr/bin/env bash
# Runs the bundle beside this script on a machine with a GPU and no Rust.
#   run.sh              every test and example
#   run.sh COMMAND...   one command in the unpacked bundle, such as `xtask bench build one`
set -uo pipefail

declare -r here=$(cd "$(dirname "$0")" && pwd)
declare -r dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
tar -xf "$here/bundle.tar.xz" -C "$dir" && cd "$dir" || exit
export PATH="$dir/bin:$PATH" CORPUS_DIR="$dir/corpus"

if (($#)); then
  "$@"
  exit
fi

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
shopt -s nullglob
declare -a programs=(tests/* examples/*) failed=()
for program in "${programs[@]}"; do
  echo "== $program"
  declare -a args=()
  [[ $program == tests/* ]] && args=(--show-output)
  "$program" "${args[@]}" || failed+=("$program")
done
echo "${#programs[@]} programs ran, ${#failed[@]} failed ${failed[*]}"
((${#programs[@]} > 0 && ${#failed[@]} == 0))
